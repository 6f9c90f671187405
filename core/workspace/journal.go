package workspace

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"goal/core/event"
)

// Limits on what is kept of runs, in bytes.
const (
	largestJournal    = 1 << 20
	largestTranscript = 8 << 20
	allTranscripts    = 100 << 20
	allCheckLogs      = 200 << 20
)

// Log is a file of events, one to a line. Failing to write it fails no turn.
type Log struct {
	mu    sync.Mutex
	file  *os.File
	size  int64
	limit int64
	// wraps makes a full log start again, where otherwise it would stop.
	wraps bool
}

// Write adds an event.
func (l *Log) Write(e event.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.size > l.limit {
		if !l.wraps || l.file.Truncate(0) != nil {
			return
		}
		l.size = 0
	}
	if line, err := json.Marshal(e); err == nil {
		written, _ := l.file.Write(append(line, '\n'))
		l.size += int64(written)
	}
}

// Close closes the file and returns how much was written.
func (l *Log) Close() int64 {
	_ = l.file.Close()
	return l.size
}

// OpenJournal starts the log from which other terminals follow this run.
func (s *Store) OpenJournal() (*Log, error) {
	file, err := os.OpenFile(s.path("journal.jsonl"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	return &Log{file: file, limit: largestJournal, wraps: true}, err
}

// Journal returns the run's events from an offset, and the offset after them.
// A negative offset counts from the end.
func (s *Store) Journal(offset int64) ([]event.Event, int64) {
	return readEvents(s.path("journal.jsonl"), offset)
}

func (s *Store) transcriptPath(id string, turn int) string {
	return s.path("transcripts", fmt.Sprintf("%s-%d.jsonl", id, turn))
}

// LogDir is where a long diff is kept whole, and pruned with the transcripts.
func (s *Store) LogDir() string { return s.path("transcripts") }

// CheckLogDir is apart from the transcripts, so that a few large logs do not push those out.
func (s *Store) CheckLogDir() string { return s.path("checks") }

// OpenTranscript adds to the record of one turn.
func (s *Store) OpenTranscript(id string, turn int) (*Log, error) {
	if err := os.MkdirAll(s.path("transcripts"), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(s.transcriptPath(id, turn), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	return &Log{file: file, limit: largestTranscript}, err
}

// Transcript returns the events of one turn, or none if it ran elsewhere or was pruned.
func (s *Store) Transcript(id string, turn int) []event.Event {
	events, _ := readEvents(s.transcriptPath(id, turn), 0)
	for i, e := range events {
		if whole, err := os.ReadFile(filepath.Join(s.CheckLogDir(), filepath.Base(e.Log))); err == nil {
			events[i].Text = string(whole)
		}
	}
	return events
}

// PruneTranscripts deletes the oldest transcripts until the rest fit their limit.
func (s *Store) PruneTranscripts() { prune(s.LogDir(), allTranscripts) }

// PruneCheckLogs deletes the oldest logs of checks until the rest fit their limit.
func (s *Store) PruneCheckLogs() { prune(s.CheckLogDir(), allCheckLogs) }

func prune(dir string, limit int64) {
	entries, _ := os.ReadDir(dir) // No directory means nothing to prune.
	var files []os.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b os.FileInfo) int {
		return cmp.Compare(b.ModTime().UnixNano(), a.ModTime().UnixNano())
	})
	var total int64
	for _, file := range files {
		if total += file.Size(); total > limit {
			_ = os.Remove(filepath.Join(dir, file.Name()))
		}
	}
}

func readEvents(path string, offset int64) (events []event.Event, next int64) {
	file, err := os.Open(path)
	if err != nil {
		return nil, 0
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	switch {
	case err != nil:
		return nil, 0
	case offset < 0:
		offset = max(0, size+offset)
	case offset > size:
		offset = 0
	}
	for lines := bufio.NewReader(io.NewSectionReader(file, offset, size-offset)); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return events, offset
		}
		offset += int64(len(line))
		// The first line may have been entered halfway.
		if e := (event.Event{}); json.Unmarshal(line, &e) == nil {
			events = append(events, e)
		}
	}
}

// JournalStart returns the journal's first line, by which a reader can tell that
// it was started again. It is empty until there is one.
func (s *Store) JournalStart() string {
	file, err := os.Open(s.path("journal.jsonl"))
	if err != nil {
		return ""
	}
	defer file.Close()
	line, err := bufio.NewReader(file).ReadString('\n')
	if err != nil {
		return ""
	}
	return line
}

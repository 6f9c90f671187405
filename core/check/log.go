package check

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"goal/core/proc"
)

// Limits on a command's output, in bytes.
const (
	largestExcerpt = 8 << 10
	// largestLog keeps a command that prints without end from filling the disk.
	// Beyond it, the log has the failures and the end.
	largestLog     = 64 << 20
	longestLogLine = 1 << 20
	blockSize      = 64 << 10
)

// Logs is where output goes that is too long to show whole.
type Logs interface {
	CheckLogDir() string
	PruneCheckLogs()
}

// runLogged runs a goal's command. The outcome has an excerpt of its output and, if that is not all, a log.
func (s Site) runLogged(ctx context.Context, command proc.Command) (Outcome, error) {
	log := &logWriter{site: s, sieve: newSieve()}
	command.Copy = log
	outcome, err := s.runCode(ctx, command)
	outcome.Output, outcome.Log = log.finish(outcome.Digest)
	return outcome, err
}

// A logWriter passes output to a file and a sieve in blocks of whole lines, so that no secret is cut in two.
type logWriter struct {
	site  Site
	sieve *sieve
	// pending is not yet a block. held is the last block, which is read only if a failure or the end follows it.
	pending []byte
	held    string
	file    *os.File
	// size and logged count the bytes and the lines in the file.
	size, logged int
	// err is why there is no log. As with a transcript, that fails no turn.
	err error
}

func (w *logWriter) Write(data []byte) (int, error) {
	end := bytes.LastIndexByte(data, '\n') + 1
	w.pending = append(w.pending, data[:end]...)
	if end > 0 && len(w.pending) >= blockSize {
		w.take(string(w.pending), false)
		w.pending = w.pending[:0]
	}
	w.pending = append(w.pending, data[end:]...)
	if len(w.pending) > longestLogLine {
		w.pending = append(w.pending[:longestLogLine], "…"...)
	}
	return len(data), nil
}

func (w *logWriter) take(block string, isLast bool) {
	if w.size < largestLog {
		w.logged += strings.Count(block, "\n")
		w.log(w.site.Redact(block))
	}
	if isLast || w.sieve.isKeeping() || mayFail(block) {
		w.sieve.add(w.site.Redact(w.held + block))
		w.held = ""
		return
	}
	w.sieve.skip(strings.Count(w.held, "\n"))
	w.held = block
}

func (w *logWriter) log(output string) {
	w.size += len(output)
	if w.site.Logs == nil || w.err != nil {
		return
	}
	if w.file == nil {
		dir := w.site.Logs.CheckLogDir()
		_ = os.MkdirAll(dir, 0o700) // If that fails, so does the next step.
		w.file, w.err = os.CreateTemp(dir, "running-")
	}
	if w.err == nil {
		_, w.err = w.file.WriteString(output)
	}
}

// finish names the log by the digest of the output, so that a check which fails alike turn after turn has one.
func (w *logWriter) finish(digest string) (excerpt, log string) {
	if w.size == 0 {
		if whole := w.site.Redact(string(w.pending)); len(whole) <= largestExcerpt {
			return whole, ""
		}
	}
	isCut := w.size >= largestLog
	w.take(string(w.pending), true)
	if isCut {
		rest := slices.DeleteFunc(w.sieve.lines(), func(l line) bool { return l.number < w.logged })
		w.log(render(rest, w.logged))
	}
	excerpt = w.sieve.excerpt(largestExcerpt)
	if w.file == nil {
		return excerpt, ""
	}
	defer w.site.Logs.PruneCheckLogs()
	log = filepath.Join(w.site.Logs.CheckLogDir(), "check-"+digest[:min(len(digest), 12)]+".log")
	if errors.Join(w.err, w.file.Close(), os.Rename(w.file.Name(), log)) != nil {
		return excerpt, ""
	}
	return excerpt, log
}

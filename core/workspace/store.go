package workspace

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/rogpeppe/go-internal/robustio"

	"github.com/gofrs/flock"
)

// format is the format of every JSON file here.
const format = 1

// Store is the directory goal/ in a work tree's git directory. It keeps what belongs
// to one checkout and never goes into git: locks, records, conversations, transcripts
// and the turn in flight. Files are replaced whole, so reading takes no lock.
type Store struct {
	dir string
	// mu does for goroutines what the flock does for processes.
	mu             sync.Mutex
	flightUnsynced atomic.Bool
}

// NewStore returns the store of a git directory. It creates nothing until it is written to.
func NewStore(gitDir string) *Store { return &Store{dir: filepath.Join(gitDir, "goal")} }

func (s *Store) path(parts ...string) string {
	return filepath.Join(append([]string{s.dir}, parts...)...)
}

// Locked runs change while no other process or goroutine changes the store.
func (s *Store) Locked(change func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(s.path("state.lock"))
	if err := lock.Lock(); err != nil {
		return fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	defer lock.Close()
	return change()
}

type envelope[T any] struct {
	Version int `json:"version"`
	Data    T   `json:"data"`
}

// read returns the zero value for a file that is missing. One that is empty, as after a power cut, is damaged.
func read[T any](path string) (T, error) {
	var file envelope[T]
	data, err := robustio.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return file.Data, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &file)
	}
	if file.Version > format {
		return file.Data, fmt.Errorf("%s was written by a newer goal: upgrade this one", path)
	}
	if err != nil {
		return file.Data, fmt.Errorf("read %s: %w. If it is damaged, %s", path, err, repair(path))
	}
	return file.Data, nil
}

// repair says how to go on without a file, since some guard a promise that deleting them would break.
func repair(path string) string {
	switch filepath.Base(path) {
	case "flight.json":
		return "a turn was cut short: commit its work, undo any edit of its to .goal/, and then delete the file"
	case "ledger.json":
		return "undo any edit to .goal/ and .goal.toml that is not yours, and then delete the file"
	case "checkout.json":
		return "make sure that the branch is fit to be pushed, and then delete the file"
	}
	return "delete it"
}

// writeDurably is for what guards a promise, and so must outlast a power cut.
func writeDurably[T any](path string, value T) error {
	if err := write(path, value); err != nil {
		return err
	}
	return flush(path)
}

func flush(path string) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	_ = dir.Sync() // Not every system can sync a directory.
	return dir.Close()
}

func write[T any](path string, value T) error {
	data, err := json.Marshal(envelope[T]{format, value})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return Replace(path, data, 0o600)
}

// Replace writes a file so that a crash or a full disk leaves the old one whole.
// It does not sync, which would be a large part of a turn's cost.
func Replace(path string, data []byte, mode fs.FileMode) error {
	temporary := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".tmp")
	if err := remove(temporary); err != nil {
		return err
	}
	if err := os.WriteFile(temporary, data, mode); err != nil {
		return errors.Join(err, remove(temporary))
	}
	return robustio.Rename(temporary, path)
}

func remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (s *Store) names(dir string) (names []string) {
	entries, _ := os.ReadDir(s.path(dir)) // No directory means no names.
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".json"); ok {
			names = append(names, name)
		}
	}
	return names
}

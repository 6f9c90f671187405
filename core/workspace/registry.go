package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"goal/core/rules"
)

// forgetAfter is how long a checkout that is missing stays registered, since its disk may come back.
const forgetAfter = 30 * 24 * time.Hour

// Registry is a directory that names the checkouts in which goal has worked. Each has
// a file of its own, so nothing needs a lock. The empty registry keeps nothing.
type Registry string

// UserRegistry is the user's registry on this machine. With no home directory it is empty.
func UserRegistry() Registry {
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		home, err := os.UserHomeDir()
		if err != nil {
			return ""
		}
		state = filepath.Join(home, ".local", "state")
	}
	return Registry(filepath.Join(state, "goal", "checkouts"))
}

// Add registers the checkout whose top is root.
func (r Registry) Add(root string) error {
	if r == "" {
		return nil
	}
	file, now := filepath.Join(string(r), rules.Digest(root)+".json"), time.Now()
	if known, _ := read[string](file); known == root { // A damaged one is written again.
		return os.Chtimes(file, now, now)
	}
	return errors.Join(write(file, root), r.prune(now.Add(-forgetAfter)))
}

// Roots lists the registered checkouts that are still there.
func (r Registry) Roots() (roots []string) {
	for _, file := range r.files() {
		if root, there := registered(file); there {
			roots = append(roots, root)
		}
	}
	slices.Sort(roots)
	return roots
}

func (r Registry) prune(before time.Time) (err error) {
	for _, file := range r.files() {
		info, unknown := os.Stat(file)
		if unknown != nil || info.ModTime().After(before) {
			continue
		}
		if _, there := registered(file); !there {
			err = errors.Join(err, remove(file))
		}
	}
	return err
}

func (r Registry) files() (files []string) {
	entries, _ := os.ReadDir(string(r)) // No directory means no checkouts.
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".json" {
			files = append(files, filepath.Join(string(r), entry.Name()))
		}
	}
	return files
}

// registered reads a file of the registry. A checkout that cannot be entered counts as there.
func registered(file string) (root string, there bool) {
	root, err := read[string](file)
	if err != nil || root == "" {
		return "", false
	}
	_, err = os.Lstat(filepath.Join(root, ".git"))
	return root, !errors.Is(err, fs.ErrNotExist)
}

// RecordNames lists every goal and loop that this checkout has a record of, also those that have ended.
func (s *Store) RecordNames() []string { return s.names("records") }

// Package workspace answers what is in force in a checkout: the user's files as
// far as they are accepted, joined with their progress. It is the only code that
// reads or writes .goal/.
package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"time"

	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/event"
	"goal/core/git"
	"goal/core/lifecycle"
	"goal/core/state"
)

// InsideVariable is set, to the repository's git directory, for all that a run starts.
const InsideVariable = "GOAL_INSIDE"

// Workspace is one checkout, as one session sees it.
type Workspace struct {
	Repo    *git.Repo
	Store   *state.Store
	Session string
	Clock   Clock

	// personal is read once, so that no turn can change it under a runner.
	personal config.File
	// inherited is the main work tree's .goal.toml, in a goal's own work tree.
	inherited *config.File
	files     fileCache

	// cached and cachedAs spare reading a ledger that nobody has changed.
	cached   state.Ledger
	cachedAs os.FileInfo
	// scannedAs is the ledger that the files were last compared with.
	scannedAs os.FileInfo

	// flying is the name whose flight this process began last, at flyingSince.
	flying      string
	flyingSince time.Time

	ignoredMu sync.Mutex
	ignored   map[string]bool
}

// Open finds the checkout that holds dir.
func Open(dir, session string, clock Clock) (*Workspace, error) {
	repo, err := git.Open(dir)
	if errors.Is(err, git.ErrNoRepository) {
		return nil, lifecycle.Stopf(lifecycle.Invalid, "%v", err)
	} else if err != nil {
		return nil, err
	}
	if os.Getenv(InsideVariable) == repo.CommonDir {
		return nil, lifecycle.Stopf(lifecycle.Invalid, "goal does not run from inside one of its own turns: use another terminal")
	}
	w := &Workspace{Repo: repo, Store: state.New(repo.Dir), Session: session, Clock: clock, ignored: map[string]bool{}}
	// With no home directory there are no personal defaults.
	if w.personal.Path, err = config.PersonalPath(); err == nil {
		if w.personal.Data, err = readBounded(w.personal.Path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("read your defaults: %w", err)
		}
	}
	return w, nil
}

// Linked opens a goal's own work tree, under the defaults in force in this one.
func (v *View) Linked(dir string) (*Workspace, error) {
	repo, err := git.Open(dir)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be opened (%w); if the repository was moved, run `git worktree repair %[1]s`", dir, err)
	}
	if repo.Dir == v.w.Repo.Dir {
		return nil, lifecycle.Stopf(lifecycle.Invalid, "%s is not a work tree of its own: unset GIT_DIR if it is set, or else remove that directory", dir)
	}
	w, defaults := v.w, v.accepted(checkpoint.ConfigFile)
	return &Workspace{
		Repo: repo, Store: state.New(repo.Dir), Session: w.Session, Clock: w.Clock,
		personal: w.personal, inherited: &defaults, ignored: map[string]bool{},
	}, nil
}

// Widen makes .goal part of a sparse checkout, where git would otherwise hide it.
func (w *Workspace) Widen(emit event.Sink) error {
	added, err := w.Repo.AddToCone(checkpoint.Dir)
	if added && err == nil {
		emit.Notice("Added %s to this sparse checkout.", checkpoint.Dir)
	}
	return err
}

// Look returns what is in force without changing anything.
func (w *Workspace) Look() (*View, error) {
	ledger, err := w.Store.Ledger()
	if err != nil {
		return nil, err
	}
	return w.view(ledger, w.scan)
}

// Refresh takes in any edits by hand, and returns what is then in force.
func (w *Workspace) Refresh() (view *View, err error) {
	err = w.Update(func(v *View) error {
		view = v
		return nil
	})
	return view, err
}

// Update takes in any edits by hand and then runs change, with the store locked.
func (w *Workspace) Update(change func(*View) error) error { return w.UpdateOne("", change) }

// UpdateOne is [Workspace.Update] at a cost that other goals do not add to: it may
// leave edits of their files to the next one. An empty name stands for all.
func (w *Workspace) UpdateOne(name string, change func(*View) error) error {
	return w.Store.Locked(func() error {
		info := w.Store.LedgerInfo()
		if !sameFile(info, w.cachedAs) {
			ledger, err := w.Store.Ledger()
			if err != nil {
				return err
			}
			w.cached, w.cachedAs = ledger, info
		}
		scan := w.scan
		// Files that are older than the ledger would look like edits that undo it.
		if name != "" && sameFile(info, w.scannedAs) {
			scan = func() (map[string]onDisk, error) { return w.rescan(name) }
		}
		v, err := w.view(w.cached, scan)
		if err != nil {
			return err
		}
		w.scannedAs = info
		return errors.Join(change(v), v.save())
	})
}

func sameFile(a, b os.FileInfo) bool {
	return a != nil && b != nil && os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// ignores reports whether the project keeps one of goal's own files out of git.
func (w *Workspace) ignores(path string) (bool, error) {
	w.ignoredMu.Lock()
	defer w.ignoredMu.Unlock()
	ignored, known := w.ignored[path]
	if !known {
		var err error
		if ignored, err = w.Repo.Ignores(path); err != nil {
			return false, err
		}
		w.ignored[path] = ignored
	}
	return ignored, nil
}

// IsUncommitted reports whether git status lists a file, or cannot say.
func (w *Workspace) IsUncommitted(file string) bool {
	status, err := w.Repo.Status(file)
	return err != nil || len(status.Entries) > 0
}

// isCommitted reports whether a file is known to be as HEAD has it.
func (w *Workspace) isCommitted(file string) bool {
	ignored, err := w.ignores(file)
	return err == nil && !ignored && !w.IsUncommitted(file)
}

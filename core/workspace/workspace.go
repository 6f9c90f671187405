// Package workspace holds what is in force in a checkout: the user's files as far as
// they are accepted, joined with the stored state. A [View] reads that, and a [Tx]
// changes it. No other code touches .goal/, or goal/ in the git directory.
package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/event"
	"goal/core/git"
	"goal/core/rules"
)

// InsideVariable is set, to the repository's git directory, for all that a run starts.
const InsideVariable = "GOAL_INSIDE"

// Workspace is one checkout, as one session sees it.
type Workspace struct {
	Repo    *git.Repo
	Store   *Store
	Session string
	Clock   Clock
	// Emit takes what must be said where the caller has no sink to give.
	Emit event.Sink

	// opened is when this process first looked at the checkout.
	opened time.Time
	// personal is read once, so that no turn can change it under a runner.
	personal config.File
	// inherited is the main work tree's .goal.toml, in a goal's own work tree.
	inherited *config.File
	// main is the work tree that such a one was made from, and resident its goal while that runs there.
	main     *Workspace
	resident string
	files    fileCache
	endings  endings

	// cached and cachedAs spare reading a ledger that nobody has changed.
	cached   Ledger
	cachedAs os.FileInfo
	// scannedAs is the ledger that the files were last compared with.
	scannedAs os.FileInfo

	// flying is the name whose flight this process began last, at flyingSince.
	flying      string
	flyingSince time.Time

	ignoredMu sync.Mutex
	ignored   map[string]bool
	// doubts counts the commands that run beside other work.
	doubts atomic.Int32
}

// Open finds the checkout that holds dir.
func Open(dir, session string, clock Clock) (*Workspace, error) {
	repo, err := git.Open(dir)
	if errors.Is(err, git.ErrNoRepository) {
		return nil, rules.Stopf(rules.Invalid, "%v", err)
	} else if err != nil {
		return nil, err
	}
	if os.Getenv(InsideVariable) == repo.CommonDir {
		return nil, rules.Stopf(rules.Invalid, "goal does not run from inside one of its own turns: use another terminal")
	}
	personal, err := personalFile()
	if err != nil {
		return nil, err
	}
	return newWorkspace(repo, session, clock, personal), nil
}

func newWorkspace(repo *git.Repo, session string, clock Clock, personal config.File) *Workspace {
	return &Workspace{
		Repo: repo, Store: NewStore(repo.Dir), Session: session, Clock: clock, Emit: func(event.Event) {},
		opened: time.Now(), personal: personal, ignored: map[string]bool{},
	}
}

// PersonalDefaults leaves .goal.toml out, since its engine settings are commands.
func PersonalDefaults() (config.Defaults, error) {
	file, err := personalFile()
	if err != nil {
		return config.Defaults{}, err
	}
	return config.ParseDefaults(file, config.File{})
}

// personalFile reads the user's personal defaults. With no home directory there are none.
func personalFile() (config.File, error) {
	path, err := config.PersonalPath()
	if err != nil {
		return config.File{}, nil
	}
	content, err := readBounded(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return config.File{}, fmt.Errorf("read your defaults: %w", err)
	}
	return config.File{Path: path, Data: content}, nil
}

// Linked opens a goal's own work tree, under the defaults in force in this one.
func (v *View) Linked(dir string) (*Workspace, error) {
	repo, err := git.Open(dir)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be opened (%w); if the repository was moved, run `git worktree repair %[1]s`",
			dir, err)
	}
	if repo.Dir == v.w.Repo.Dir {
		return nil, rules.Stopf(rules.Invalid,
			"%s is not a work tree of its own: unset GIT_DIR if it is set, or else remove that directory", dir)
	}
	linked := newWorkspace(repo, v.w.Session, v.w.Clock, v.w.personal)
	linked.Emit, linked.Repo.Unattended = v.w.Emit, true
	linked.main = v.w
	linked.inherited = new(v.accepted(checkpoint.ConfigFile))
	return linked, nil
}

// Linked reports whether this is a goal's own work tree, opened from the main one.
func (w *Workspace) Linked() bool { return w.inherited != nil }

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
	ledger, err := w.Store.ledger()
	if err != nil {
		return nil, err
	}
	return w.view(ledger, w.scan)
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

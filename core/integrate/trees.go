package integrate

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"goal/core/git"
	"goal/core/workspace"
)

// innerTrees is where, inside the checkout, format 1 had the work trees. Those that are there stay in use.
const innerTrees = ".goal/worktrees"

// trees is the work trees of one checkout's goals. They lie outside it, where no
// test runner collects their files and no module resolver reaches back. Each has
// an entry in the checkout's git directory, which says where it is and what was
// being done to it, so that the next run can mend what a kill has left.
type trees struct{ Main *git.Repo }

type treeStage string

const (
	treeMaking   treeStage = "making"
	treeReady    treeStage = "ready"
	treeRemoving treeStage = "removing"
)

type treeEntry struct {
	Dir   string    `json:"dir"`
	Stage treeStage `json:"stage"`
	// Tip is the branch's commit when removal began. Keep is the ignored files that go to KeptIn.
	Tip    string   `json:"tip,omitempty"`
	Keep   [][]byte `json:"keep,omitempty"`
	KeptIn string   `json:"kept_in,omitempty"`
}

func (t trees) entriesDir() string { return filepath.Join(t.Main.Dir, "goal", "worktrees") }

func (t trees) entryFile(name string) string { return filepath.Join(t.entriesDir(), name+".json") }

func (t trees) entry(name string) treeEntry {
	var entry treeEntry
	if data, err := os.ReadFile(t.entryFile(name)); err != nil || json.Unmarshal(data, &entry) != nil {
		return treeEntry{Dir: t.Main.Abs(innerTrees + "/" + name), Stage: treeReady}
	}
	return entry
}

func (t trees) save(name string, entry treeEntry) error {
	data, err := json.Marshal(entry)
	if err != nil {
		return err
	}
	return workspace.Replace(t.entryFile(name), data, 0o600)
}

// locked runs change while no other process makes or removes a work tree, so an
// entry that is halfway under this lock has been left by a kill.
func (t trees) locked(change func() error) error {
	if err := os.MkdirAll(t.entriesDir(), 0o700); err != nil {
		return err
	}
	lock := flock.New(t.entriesDir() + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	return change()
}

// dir returns where a goal's work tree is, or "" if it has none. It starts no process.
func (t trees) dir(name string) string {
	entry := t.entry(name)
	if entry.Stage == treeMaking || !isPresent(filepath.Join(entry.Dir, ".git")) || t.Main.Disowns(entry.Dir) {
		return ""
	}
	return entry.Dir
}

// names lists the goals that may have a work tree.
func (t trees) names() (names []string) {
	entries, _ := os.ReadDir(t.entriesDir()) // No directory means no work trees.
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".json"); ok {
			names = append(names, name)
		}
	}
	inner, _ := os.ReadDir(t.Main.Abs(innerTrees))
	for _, entry := range inner {
		if !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, entry.Name())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// create checks out a goal's branch, which starts from HEAD if it is new, and returns where.
func (t trees) create(name string) (dir string, err error) {
	err = t.locked(func() error {
		if err := t.mend(name); err != nil {
			return err
		}
		if dir = t.dir(name); dir != "" {
			return nil
		}
		// git still knows of one that was deleted by hand.
		if err := t.Main.ForgetWorktree(t.entry(name).Dir); err != nil {
			return err
		}
		if dir, err = t.claimDir(name); err != nil {
			return err
		}
		if err := t.save(name, treeEntry{Dir: dir, Stage: treeMaking}); err != nil {
			return err
		}
		if err := t.Main.AddWorktree(dir, SiteOf(name).Branch); err != nil {
			return errors.Join(err, t.mend(name))
		}
		linked, err := git.Open(dir)
		if err != nil {
			return err
		}
		if err := (treeOrigin{Name: name, Main: t.Main.Root}).mark(linked); err != nil {
			return err
		}
		return t.save(name, treeEntry{Dir: dir, Stage: treeReady})
	})
	return dir, err
}

// claimDir makes an empty directory. One that is taken may be another clone's, so it is left alone.
func (t trees) claimDir(name string) (string, error) {
	data := os.Getenv("XDG_DATA_HOME")
	if !filepath.IsAbs(data) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("%w: set XDG_DATA_HOME to a directory for work trees", err)
		}
		data = filepath.Join(home, ".local", "share")
	}
	parent := filepath.Join(data, "goal", "worktrees", filepath.Base(t.Main.Root))
	if _, inside := within(t.Main.Root, parent); inside {
		return "", fmt.Errorf("%s is inside this checkout: set XDG_DATA_HOME to a directory outside it", data)
	}
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", fmt.Errorf("%w: set XDG_DATA_HOME to a directory for work trees", err)
	}
	// git records the path without links.
	parent, err := filepath.EvalSymlinks(parent)
	if err != nil {
		return "", err
	}
	dir := filepath.Join(parent, name)
	for n := 2; ; n++ {
		if err := os.Mkdir(dir, 0o777); !errors.Is(err, fs.ErrExist) {
			return dir, err
		}
		dir = filepath.Join(parent, fmt.Sprintf("%s.%d", name, n))
	}
}

// treeOrigin is whose work tree a directory is.
type treeOrigin struct {
	// Name is the goal's, and Main the top of the checkout that made the work tree.
	Name string `json:"name"`
	Main string `json:"main"`
}

func originFile(repo *git.Repo) string { return filepath.Join(repo.Dir, "goal-origin.json") }

func (o treeOrigin) mark(linked *git.Repo) error {
	data, err := json.Marshal(o)
	if err != nil {
		return err
	}
	return workspace.Replace(originFile(linked), data, 0o600)
}

// originOf returns the zero value for any but a goal's own work tree.
func originOf(repo *git.Repo) (o treeOrigin) {
	if repo.Dir == repo.CommonDir {
		return o
	}
	if data, err := os.ReadFile(originFile(repo)); err == nil && json.Unmarshal(data, &o) == nil {
		return o
	}
	o = treeOrigin{Name: filepath.Base(repo.Root), Main: filepath.Join(repo.Root, "..", "..", "..")}
	if filepath.Join(o.Main, innerTrees, o.Name) != repo.Root {
		return treeOrigin{}
	}
	return o
}

func isPresent(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// within returns an absolute path as seen from root, and whether it lies there.
func within(root, path string) (string, bool) {
	rel, err := filepath.Rel(root, path)
	return rel, err == nil && filepath.IsLocal(rel)
}

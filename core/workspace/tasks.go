package workspace

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"unicode/utf8"

	"goal/core/config"
	"goal/core/git"
	"goal/core/rules"
	"goal/core/tasks"
)

// largestTaskFile leaves room for a copy in the progress file.
const largestTaskFile = 256 << 10

// ReadTasks returns a task file as the work tree has it.
func (w *Workspace) ReadTasks(file string) (string, error) {
	if err := w.confined(path.Dir(file)); err != nil {
		return "", err
	}
	found := w.read(file, onDisk{})
	var problem string
	switch {
	case found.problem != nil:
		return "", found.problem
	case len(bytes.TrimSpace(found.content)) == 0:
		problem = "it is missing or empty: write the tasks there"
	case len(found.content) > largestTaskFile:
		problem = "a task file may have 256 KiB: move the long text to another file, and name that"
	case !utf8.Valid(found.content), bytes.ContainsRune(found.content, 0):
		problem = "it is not UTF-8 text: save it as that"
	default:
		return string(found.content), nil
	}
	return "", &config.Error{File: file, Message: problem}
}

// VetTasks refuses a task file that cannot be followed, or committed. It takes "" for none.
func (v *View) VetTasks(file string) error {
	if file == "" {
		return nil
	}
	text, err := v.w.ReadTasks(file)
	if err != nil {
		return err
	}
	return v.screen(file, []byte(text))
}

func (w *Workspace) writeTasks(file, text string) error {
	if err := w.confined(path.Dir(file)); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(w.Repo.Abs(file)), 0o777); err != nil {
		return err
	}
	return Replace(w.Repo.Abs(file), []byte(text), 0o666)
}

// withTasks returns the goals that have begun, and follow a task file.
func (v *View) withTasks() (goals []*Goal) {
	for file, version := range v.ledger.Files {
		// This spares parsing every goal at each turn.
		if !bytes.Contains(version.Accepted, []byte(config.KeyTasks)) || path.Dir(file) != GoalDir {
			continue
		}
		g, _ := v.Goal(NameOf(file)) // A broken goal is reported by itself.
		if g != nil && g.Goal.Tasks != "" && g.Underway() {
			goals = append(goals, g)
		}
	}
	return goals
}

// WatchTasks has a watcher report edits of the files that goals follow.
func (v *View) WatchTasks(watcher *Watcher) {
	for _, g := range v.withTasks() {
		watcher.AddFile(v.w.Repo.Abs(g.Goal.Tasks))
	}
}

// FollowTasks takes in the edits of task files between steps.
func (w *Workspace) FollowTasks() error {
	return w.Update(func(tx *Tx) error { return tx.followTasks("") })
}

// TakeTasksOf has a goal's own work tree take in the edits of its task file in the main one.
func (w *Workspace) TakeTasksOf(name string) { w.resident = name }

// followTasks takes in what has become of every task file. It runs before each step
// and as each flight ends, so that an edit is known to be from a turn or from between two.
func (tx *Tx) followTasks(flying string) error {
	for _, g := range tx.withTasks() {
		last, file := g.TaskFile, g.TaskFile
		if file.Path != g.Goal.Tasks {
			file = rules.TaskFile{Path: g.Goal.Tasks}
		}
		inPlace := !g.Goal.Worktree && !tx.w.Linked()
		file.Worked = file.Worked || inPlace || g.Name == flying || g.Name == tx.w.resident
		file.Text, _ = tx.w.ReadTasks(file.Path) // The goal's next step says what is wrong.
		if g.Name == tx.w.resident && file.Text != "" {
			if err := tx.w.relayTasks(&file); err != nil {
				return err
			}
		}
		if file == last {
			continue
		}
		// What a hook has refused of the agent's joins its next checkpoint.
		uncommitted := len(g.Unfinished) == 0 && tx.w.IsUncommitted(file.Path) && tx.VetTasks(file.Path) == nil
		read := rules.TasksRead{File: file, InTurn: tx.InTurn, Uncommitted: uncommitted}
		if err := tx.Do(&g.State, nil, read); err != nil {
			return err
		}
	}
	return nil
}

// tasksToCommit returns the task file that a step of a name takes along, if it is as it was last taken in.
func (v *View) tasksToCommit(name string) (file, text string) {
	g, _ := v.Goal(name) // A broken goal follows nothing.
	if g == nil || g.Goal.Tasks == "" || len(g.Unfinished) > 0 {
		return "", ""
	}
	text, err := v.w.ReadTasks(g.Goal.Tasks)
	if err != nil || text != g.TaskFile.Text || v.screen(g.Goal.Tasks, []byte(text)) != nil {
		return "", ""
	}
	return g.Goal.Tasks, text
}

func (v *View) taskHolds() (holds []Hold) {
	for _, g := range v.withTasks() {
		if held := g.HeldTasks(); held != "" {
			now, err := v.w.ReadTasks(g.Goal.Tasks)
			change := cmp.Or(tasks.Compare(tasks.Parse(held), tasks.Parse(now)).Other, "edited, and put back")
			if unreadable, is := errors.AsType[*config.Error](err); is {
				change = unreadable.Message
			}
			holds = append(holds, Hold{File: g.Goal.Tasks, Change: change, TasksOf: g.Name})
		}
	}
	return holds
}

// SettleTasks accepts or rejects the held edit of a goal's task file. It returns the ref that keeps what it replaced.
func (tx *Tx) SettleTasks(name string, accept bool) (ref string, err error) {
	if err := tx.followTasks(""); err != nil {
		return "", err
	}
	g, err := tx.Goal(name)
	if g == nil || g.HeldTasks() == "" {
		return "", err
	}
	if !accept {
		if _, err := tx.w.Repo.Lstat(g.Goal.Tasks); err == nil {
			if ref, _, err = tx.w.Repo.Save(git.Snapshot{Kind: "rejected", Paths: []string{g.Goal.Tasks}}); err != nil {
				return "", err
			}
		}
		if err := tx.w.writeTasks(g.Goal.Tasks, g.HeldTasks()); err != nil {
			return ref, fmt.Errorf("put back %s: %w", g.Goal.Tasks, err)
		}
	}
	return ref, tx.Do(&g.State, nil, rules.TasksSettled{Accepted: accept})
}

package workspace

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"time"

	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/event"
	"goal/core/git"
	"goal/core/rules"
	"goal/core/text"
)

// What has ended leaves no file. Its outcome is in the record of the checkout that
// ended it, and for every other in its last commit.

// noFile is the basis of a record whose progress file is gone.
var noFile = rules.Digest("")

// endings spares searching a history twice.
type endings struct {
	mu sync.Mutex
	// found is what each search of the history of head gave.
	head  string
	found map[search]rules.Progress
	// met holds, as an id and a name, each goal and one that it comes after which has been seen to be done.
	met sync.Map
}

type search struct {
	name  string
	since time.Time
}

// ending returns the progress with which a name last ended in HEAD's history, or the zero value.
func (w *Workspace) ending(name string, since time.Time) (rules.Progress, error) {
	head, err := w.Repo.Head()
	if err != nil || head.Commit == "" {
		return rules.Progress{}, err
	}
	e := &w.endings
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.head != head.Commit {
		e.head, e.found = head.Commit, map[search]rules.Progress{}
	}
	if ended, searched := e.found[search{name, since}]; searched {
		return ended, nil
	}
	commit, message, err := checkpoint.LastEnding(w.Repo, name, since)
	if err != nil {
		return rules.Progress{}, err
	}
	e.found[search{name, since}] = w.endedBy(commit, message)
	return e.found[search{name, since}], nil
}

func (w *Workspace) endedBy(commit git.Commit, m checkpoint.Message) rules.Progress {
	if commit.ID == "" {
		return rules.Progress{}
	}
	if m.Ended == nil {
		// Format 1 kept the outcome in the progress file.
		if ended, _ := rules.DecodeProgress(w.Repo.FileIn(commit.ID, ProgressPath(m.Name))); ended.Outcome != nil {
			return ended
		}
		return rules.Progress{}
	}
	ended := *m.Ended
	ended.Outcome.At = commit.Time
	// The commit before has what no trailer holds, such as a metric's course.
	last, _ := rules.DecodeProgress(w.Repo.FileIn(commit.ID+"^", ProgressPath(m.Name))) // It may lie beyond this clone.
	if last.ID != ended.ID {
		return ended
	}
	last.Counters, last.Base, last.Loop = ended.Counters, ended.Base, ended.Loop
	return last.Ended(*ended.Outcome)
}

// clockSkew is how much earlier than a goal's start another machine may date a later commit.
const clockSkew = 24 * time.Hour

// withEnding gives the record of a name that has no progress file the outcome that the history has.
func (v *View) withEnding(name string, record rules.Record) (rules.Record, error) {
	local := record.Progress
	vanished := record.Underway() && record.Basis != "" && record.Basis != noFile
	there := v.OnDisk(GoalPath(name)) != nil || v.OnDisk(LoopPath(name)) != nil
	onlyThread := local.ID == "" && slices.Contains(v.w.Store.Threads(), name)
	if (there && !vanished) || onlyThread || config.ValidName(name) != nil {
		return record, nil
	}
	var since time.Time
	if local.Outcome != nil {
		since = local.Started.Add(-clockSkew)
	}
	ended, err := v.w.ending(name, since)
	if ended.ID == "" {
		return record, err
	}
	endedHere := ended.ID == local.ID && local.Outcome != nil && ended.Turns <= local.Turns
	switch {
	case ended.ID != local.ID && ended.Started.Before(local.Started):
		return record, nil // That was an earlier goal of this name.
	case endedHere && (local.Outcome.Result == ended.Outcome.Result || v.Waits(name)):
		return record, nil
	}
	record = record.Joined(ended)
	record.Basis = noFile
	return record, nil
}

// removeFiles takes away what a name leaves once its own file has gone.
func (tx *Tx) removeFiles(name string, ended rules.Record) error {
	ended.Basis = noFile
	tx.keep(name, ended)
	if plan := PlanPath(name); tx.OnDisk(plan) != nil {
		if !tx.w.isCommitted(plan) {
			if _, _, err := tx.w.Repo.Save(git.Snapshot{Kind: "removed", Paths: []string{plan}}); err != nil {
				return err
			}
		}
		tx.setVersion(plan, Version{Removing: true})
	}
	// After a crash, the record must show what the files no longer do.
	if err := tx.save(); err != nil {
		return err
	}
	return tx.w.remove(name, append(tx.w.list(SaidPath(name)), ProgressPath(name)))
}

func (w *Workspace) remove(name string, files []string) (err error) {
	for _, file := range files {
		err = errors.Join(err, w.write(file, nil))
	}
	for _, dir := range []string{SaidPath(name), SaidDir} {
		if w.confined(dir) == nil {
			_ = os.Remove(w.Repo.Abs(dir)) // It stays while it holds anything.
		}
	}
	return err
}

// Tidy commits the removal of the files that outlast a goal whose last commit has
// its outcome: all that format 1 kept, and words that a merge brought too late.
// Only the owner of the work tree may call it.
func (w *Workspace) Tidy(ctx context.Context, emit event.Sink) error {
	v, err := w.Refresh()
	if err != nil {
		return err
	}
	draft := git.Draft{
		Message:   checkpoint.OwnSubject("remove the files of what has ended"),
		Blobs:     map[string]git.Blob{},
		SkipHooks: !v.Defaults.Goal.CommitHooks,
	}
	leftovers := v.leftovers()
	for _, files := range leftovers {
		for _, file := range files {
			draft.Blobs[file] = git.Blob{}
		}
	}
	if len(draft.Blobs) == 0 || w.Repo.Operation() != "" {
		return nil
	}
	draft.Staged, err = w.Repo.Staged()
	if err == nil {
		err = w.Repo.Commit(context.WithoutCancel(ctx), draft)
	}
	if _, refused := errors.AsType[*git.Refusal](err); refused {
		return nil // They do no harm, and the next run tries again.
	} else if err != nil {
		return err
	}
	for name, files := range leftovers {
		for _, file := range files {
			if word, whole := w.word(file); whole && word.Kind == rules.WordSay {
				emit.Warn("%s", tooLate(name, word))
			}
		}
		err = errors.Join(err, w.remove(name, files))
	}
	return err
}

func tooLate(name string, word rules.Word) string {
	return name + " ended before it heard this: " + text.Line(string(word.Text), 400)
}

// leftovers lists, by name, the committed files of what has ended.
func (v *View) leftovers() map[string][]string {
	leftovers := map[string][]string{}
	for _, entry := range append(v.w.list(ProgressDir), v.w.list(SaidDir)...) {
		name := ownerOf(entry)
		there := v.OnDisk(GoalPath(name)) != nil || v.OnDisk(LoopPath(name)) != nil
		if name == "" || there || v.Waits(name) {
			continue
		}
		record, _ := v.Record(name) // One that cannot be read has no outcome.
		if record.Progress.Outcome == nil {
			continue
		}
		files := append(v.w.list(SaidPath(name)), ProgressPath(name), PlanPath(name))
		files = slices.DeleteFunc(files, func(file string) bool {
			return v.w.read(file, onDisk{}).content == nil || !v.w.isCommitted(file)
		})
		if len(files) == 0 {
			continue
		}
		if ended, _ := v.w.ending(name, time.Time{}); ended.ID == record.Progress.ID { // Otherwise the file alone knows.
			leftovers[name] = files
		}
	}
	return leftovers
}

// Deepen fetches more of a shallow clone's history, in which to look for outcomes.
func (w *Workspace) Deepen(ctx context.Context, remote string, commits int) error {
	err := w.Repo.Deepen(ctx, remote, commits)
	w.endings.mu.Lock()
	defer w.endings.mu.Unlock()
	w.endings.head = ""
	return err
}

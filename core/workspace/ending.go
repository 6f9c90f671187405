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

// hadFile reports whether a record is of something under way, whose progress file this checkout has seen.
func hadFile(record rules.Record) bool {
	return record.Underway() && record.Basis != "" && record.Basis != noFile
}

// endings spares searching a history twice.
type endings struct {
	mu sync.Mutex
	// found is the ending of each name that the history of head has been searched for.
	head  string
	found map[string]rules.Progress
	// recent is the last message of all that has ended in it since a time. It is nil until that is asked for.
	recent map[string]checkpoint.Message
	since  time.Time
	// met holds, as an id and a name, each goal and one that it comes after which has been seen to be done.
	met sync.Map
}

// searching runs search with what is known of HEAD's history, unless there is none.
func (w *Workspace) searching(search func(*endings) error) error {
	head, err := w.Repo.Head()
	if err != nil || head.Commit == "" {
		return err
	}
	e := &w.endings
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.head != head.Commit {
		e.head, e.found, e.recent = head.Commit, map[string]rules.Progress{}, nil
	}
	return search(e)
}

// ending returns the progress with which a name last ended in HEAD's history, or the zero value.
func (w *Workspace) ending(name string) (ended rules.Progress, err error) {
	err = w.searching(func(e *endings) error {
		if _, searched := e.found[name]; !searched {
			commit, message, err := checkpoint.LastEnding(w.Repo, name)
			if err != nil {
				return err
			}
			e.found[name] = w.endedBy(commit, message)
		}
		ended = e.found[name]
		return nil
	})
	return ended, err
}

// clockSkew is how much earlier than an event another machine may date a later commit.
const clockSkew = 24 * time.Hour

// endedOtherwise reports whether the history has ended a name since, and otherwise than, this checkout
// saw it end. One search answers for all names, so a list of many costs no more than one.
func (w *Workspace) endedOtherwise(name string, known rules.Progress) (otherwise bool, err error) {
	err = w.searching(func(e *endings) (err error) {
		if since := known.Outcome.At.Add(-clockSkew); e.recent == nil || since.Before(e.since) {
			// The margin spares a search for each name that ended a little earlier.
			e.since = since.Add(-7 * clockSkew)
			e.recent, err = checkpoint.EndingsSince(w.Repo, e.since)
		}
		if last := e.recent[name].Ended; last != nil {
			otherwise = last.ID != known.ID || last.Turns > known.Turns || last.Outcome.Result != known.Outcome.Result
		}
		return err
	})
	return otherwise, err
}

func (w *Workspace) endedBy(commit git.Commit, m checkpoint.Message) rules.Progress {
	if commit.ID == "" {
		return rules.Progress{}
	}
	if m.Ended == nil {
		// Format 1 kept the outcome in the progress file.
		if ended, _ := rules.DecodeProgress(w.Repo.FileAt(commit.ID, ProgressPath(m.Name))); ended.Outcome != nil {
			return ended
		}
		return rules.Progress{}
	}
	ended := *m.Ended
	ended.Outcome.At = commit.Time
	// The commit before has what no trailer holds, such as a metric's course.
	last, _ := rules.DecodeProgress(w.Repo.FileAt(commit.ID+"^", ProgressPath(m.Name))) // It may lie beyond this clone.
	if last.ID != ended.ID {
		return ended
	}
	last.Counters, last.Base, last.Loop = ended.Counters, ended.Base, ended.Loop
	return last.Ended(*ended.Outcome)
}

// withEnding gives the record of a name that has no progress file the outcome that the history has.
func (v *View) withEnding(name string, record rules.Record) (rules.Record, error) {
	local := record.Progress
	vanished := hadFile(record)
	there := v.OnDisk(GoalPath(name)) != nil || v.OnDisk(LoopPath(name)) != nil
	if (there && !vanished) || config.ValidName(name) != nil {
		return record, nil
	}
	if onlyThread := local.ID == "" && v.w.Store.hasThread(name); onlyThread {
		return record, nil
	}
	if local.Outcome != nil {
		// An ending that waits for its commit is later than any in the history.
		if otherwise, err := v.w.endedOtherwise(name, local); !otherwise || v.Waits(name) {
			return record, err
		}
	}
	ended, err := v.w.ending(name)
	ofAnEarlierGoal := ended.ID != local.ID && ended.Started.Before(local.Started)
	if ended.ID == "" || ofAnEarlierGoal {
		return record, err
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
	var v *View
	err := w.Update(func(tx *Tx) error {
		v = tx.View
		tx.rememberEndings()
		return nil
	})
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

// rememberEndings saves how the names that other clones have ended did so, which spares every list a search for each.
func (tx *Tx) rememberEndings() {
	for _, name := range tx.w.Store.RecordNames() {
		if tx.HasFile(name) {
			continue
		}
		if saved, _ := tx.stored(name); saved.Underway() { // One that is damaged stays so.
			_ = tx.Remember(name)
		}
	}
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
		if ended, _ := v.w.ending(name); ended.ID == record.Progress.ID { // Otherwise the file alone knows.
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

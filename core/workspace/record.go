package workspace

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"time"

	"goal/core/config"
	"goal/core/lifecycle"
	"goal/core/progress"
	"goal/core/state"
)

// Digest is a short stand-in for some text, to see later whether it has changed.
func Digest(parts ...string) string {
	hash := sha256.New()
	for _, part := range parts {
		hash.Write([]byte(part + "\x00"))
	}
	return hex.EncodeToString(hash.Sum(nil)[:6])
}

// Record joins what this checkout knows of a name with its progress file, which
// a pull may have moved on or a revert set back.
func (v *View) Record(name string) (state.Record, error) {
	record, err := v.w.Store.Record(name)
	if err != nil {
		return record, err
	}
	file := v.w.read(ProgressPath(name), onDisk{})
	basis, known := Digest(string(file.content)), record.Progress.ID != ""
	if file.content == nil || basis == record.Basis || v.InTurn && known {
		return record, nil
	}
	stored, err := progress.Decode(file.content)
	if newer := new(progress.NewerError); errors.As(err, &newer) || err != nil && !known {
		return record, &config.Error{File: ProgressPath(name), Message: err.Error() + "; `git log` has its earlier versions"}
	} else if err != nil {
		return record, nil // The next checkpoint writes it again.
	}
	switch local := record.Progress; {
	case stored.ID != local.ID:
		record = succeed(record, stored)
	case stored.Revision >= local.Revision || local.Outcome != nil || stored.Outcome != nil:
		record.Progress = stored
		record.Progress.Revision = max(stored.Revision, local.Revision)
		record.Progress.Counters = stored.AtLeast(local.Counters)
		if local.Loop != nil && stored.Loop != nil && local.Loop.Runs > stored.Loop.Runs {
			record.Progress.Loop = local.Loop
		}
	default:
		record.Progress.Counters = local.AtLeast(stored.Counters)
	}
	record.Basis = basis
	return record, nil
}

// succeed gives a name's record to another goal.
func succeed(old state.Record, next progress.Progress) state.Record {
	former := copyOf(old.Former)
	if old.Progress.ID != "" {
		former[old.Progress.ID] = old.Progress.Counters
	}
	next.Counters = next.AtLeast(former[next.ID])
	return state.Record{Progress: next, Basis: old.Basis, Former: former}
}

// live returns the record of a name whose file exists. It has no id until [View.Begin].
func (v *View) live(name string) (state.Record, error) {
	record, err := v.Record(name)
	if record.Progress.Outcome != nil {
		record = succeed(record, progress.Progress{})
	}
	return record, err
}

// Begin gives a name a new id and counters from zero, held by this session.
func (v *View) Begin(name string) (state.Record, error) {
	record, err := v.Record(name)
	if err != nil {
		return record, err
	}
	head, err := v.w.Repo.Head()
	if err != nil {
		return record, err
	}
	record = succeed(record, progress.Progress{ID: Digest(rand.Text()), Base: head.Commit, Started: v.w.Clock.Now().UTC().Truncate(time.Millisecond)})
	record.Holder = v.w.Session
	return record, v.Save(name, record)
}

// Save replaces a name's record.
func (v *View) Save(name string, record state.Record) error {
	return v.w.Store.SaveRecord(name, record)
}

// MayChange refuses a record that another session holds.
func (v *View) MayChange(name string, record state.Record) error {
	if record.Holder == "" || record.Holder == v.w.Session {
		return nil
	}
	return lifecycle.Stopf(lifecycle.HeldElsewhere, "%s is held by %s: `goal take %[1]s` takes it over", name, record.Holder)
}

// HasWorked reports whether goal has ever begun anything here.
func (v *View) HasWorked() bool {
	_, err := os.Lstat(v.w.Repo.Abs(ProgressDir))
	return err == nil || v.w.Store.LedgerInfo() != nil
}

// Post puts what the user said in a thread's inbox.
func (v *View) Post(thread, message string) error {
	return v.w.Store.ChangeThreadLocked(thread, func(t *state.Thread) {
		t.Post(state.FromUser, message)
		t.Append(v.w.Clock.Now(), state.FromUser, message)
	})
}

// Condone lets what a derailed turn of a name left be pushed.
func (v *View) Condone(name string) error {
	if checkout, err := v.w.Store.Checkout(); err != nil || checkout.Derailed[name] == (state.Derailment{}) {
		return err
	}
	return v.w.Store.ChangeCheckoutLocked(func(c *state.Checkout) { delete(c.Derailed, name) })
}

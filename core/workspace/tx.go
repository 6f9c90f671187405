package workspace

import (
	"crypto/rand"
	"errors"
	"time"

	"goal/core/config"
	"goal/core/event"
	"goal/core/rules"
)

// Tx is a view with the store locked. Only it can change what is in force.
type Tx struct{ *View }

// Refresh takes in any edits by hand, and returns what is then in force.
func (w *Workspace) Refresh() (view *View, err error) {
	err = w.Update(func(tx *Tx) error {
		view = tx.View
		return nil
	})
	return view, err
}

// Update takes in any edits by hand and then runs change, with the store locked.
func (w *Workspace) Update(change func(*Tx) error) error { return w.UpdateOne("", change) }

// UpdateOne is [Workspace.Update] at a cost that other goals do not add to: it may
// leave edits of their files to the next one. An empty name stands for all.
func (w *Workspace) UpdateOne(name string, change func(*Tx) error) error {
	return w.Store.Locked(func() error {
		info := w.Store.ledgerInfo()
		if !sameFile(info, w.cachedAs) {
			ledger, err := w.Store.ledger()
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
		v, err := w.view(w.cached, func() (map[string]onDisk, error) { return w.betweenRebases(scan) })
		if err != nil {
			return err
		}
		if err := v.moveMisnamed(); err != nil {
			return err
		}
		w.scannedAs = info
		return errors.Join(change(&Tx{v}), v.save())
	})
}

// betweenRebases keeps the files that the user's rebase takes away for a moment from passing for edits.
func (w *Workspace) betweenRebases(scan func() (map[string]onDisk, error)) (map[string]onDisk, error) {
	for {
		w.Repo.AwaitRebase()
		if files, err := scan(); !w.Repo.Rebasing() {
			return files, err
		}
	}
}

// Apply is the one way in which a record changes. It puts an event to the rules,
// moves the state on, saves it, and carries out the effects. Notices go to emit,
// which may be nil for an event that has none.
func (tx *Tx) Apply(state *rules.State, e rules.Event, emit event.Sink) (rules.Effects, error) {
	next, effects := rules.Apply(*state, e)
	if effects.Refusal != nil {
		return effects, effects.Refusal
	}
	*state = next
	tx.keep(state.Name, state.Record)

	file := GoalPath(state.Name)
	if state.Loop.Kind != "" {
		file = LoopPath(state.Name)
	}
	if commit := effects.Commit; commit != nil {
		tx.note(state.Name, *commit)
	}
	var err error
	if effects.Word != nil {
		err = tx.w.writeWord(state.Name, *effects.Word)
	}
	for _, said := range effects.Said {
		err = errors.Join(err, tx.Post(state.Thread(), said))
	}
	for _, key := range effects.Keys {
		err = errors.Join(err, tx.Edit(file, SetKey(key.Key, key.Value)))
	}
	if effects.End != nil {
		err = errors.Join(err, tx.end(file, *effects.End, emit))
	}
	if len(effects.Tell) > 0 {
		err = errors.Join(err, tx.ChangeThread(state.Thread(), func(t *Thread) { t.Post(FromRunner, effects.Tell...) }))
	}
	for _, notice := range effects.Notices {
		emit.Notice("%s", notice)
	}
	return effects, err
}

// Do applies events in turn, for a caller that has no use for their effects.
func (tx *Tx) Do(state *rules.State, emit event.Sink, events ...rules.Event) error {
	for _, e := range events {
		if _, err := tx.Apply(state, e, emit); err != nil {
			return err
		}
	}
	return nil
}

// Book applies events that concern only a name's record, whatever its file says.
func (tx *Tx) Book(name string, events ...rules.Event) error {
	record, err := tx.Record(name)
	if err != nil {
		return err
	}
	return tx.Do(&rules.State{Name: name, Record: record}, nil, events...)
}

// Remember saves a name's record as its progress file now has it, for when git takes that file away.
func (tx *Tx) Remember(name string) error {
	record, err := tx.Record(name)
	if err == nil {
		tx.keep(name, record)
	}
	return err
}

// ApplyToGoal applies an event to a goal as it now is, unless it has ended or been replaced.
func (w *Workspace) ApplyToGoal(g *Goal, e rules.Event, emit event.Sink) error {
	return w.Update(func(tx *Tx) error {
		now, err := tx.Goal(g.Name)
		if now == nil || now.Progress.ID != g.Progress.ID {
			return err
		}
		return tx.Do(&now.State, emit, e)
	})
}

// begin gives a state a new id and counters from zero, held by this session.
func (tx *Tx) begin(state *rules.State) error { return tx.beginAs(state, rules.Digest(rand.Text())) }

func (tx *Tx) beginAs(state *rules.State, id string) error {
	head, err := tx.w.Repo.Head()
	if err != nil {
		return err
	}
	state.Record, err = tx.Record(state.Name)
	if err != nil {
		return err
	}
	// The conversation of a finished goal was kept for reopening it, which is no longer possible.
	if err := tx.w.Store.DropThread(rules.GoalThread(state.Progress.ID)); err != nil {
		return err
	}
	return tx.Do(state, nil, rules.Begun{
		ID:     id,
		Base:   head.Commit,
		Holder: tx.w.Session,
		At:     tx.w.Clock.Now().UTC().Truncate(time.Millisecond),
	})
}

// Adopt gives a goal its id, and has it committed as set.
func (tx *Tx) Adopt(g *Goal) error {
	if err := tx.begin(&g.State); err != nil {
		return err
	}
	if g.Goal.Deliver == config.DeliverPR && !tx.w.Linked() {
		if err := tx.Hide(g.Name); err != nil {
			return err
		}
	}
	return tx.Do(&g.State, nil, rules.Adopted{})
}

// Arm sets a loop's first wakeup, and has that committed. A fresh one gets a new
// id: neither the budget nor the access of an earlier loop of its name is its own.
func (tx *Tx) Arm(l *Loop, fresh bool, grant rules.Grant) error {
	if fresh {
		if err := tx.begin(&l.State); err != nil {
			return err
		}
	}
	return tx.Do(&l.State, nil, rules.Armed{First: fresh, Grant: grant, Now: tx.w.Clock.Now()})
}

// ChangeThread changes a thread.
func (tx *Tx) ChangeThread(name string, change func(*Thread)) error {
	return tx.w.Store.changeThread(name, change)
}

// Post puts what the user said in a thread's inbox.
func (tx *Tx) Post(thread, message string) error {
	return tx.ChangeThread(thread, func(t *Thread) {
		t.Post(FromUser, message)
		t.Append(tx.w.Clock.Now(), FromUser, message)
	})
}

// Keep adds to what was said in a thread.
func (tx *Tx) Keep(thread string, from Speaker, said string) error {
	return tx.ChangeThread(thread, func(t *Thread) { t.Append(tx.w.Clock.Now(), from, said) })
}

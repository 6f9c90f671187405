package app

import (
	"errors"
	"io"
	"maps"
	"slices"

	"goal/core/checkpoint"
	"goal/core/event"
	"goal/core/text"
	"goal/core/workspace"
)

// attached makes the goal's whatever is written while its conversation is open in the agent's own interface.
type attached struct {
	ws       *workspace.Workspace
	emit     event.Sink
	name     string
	baseline *checkpoint.Baseline
	thread   io.Closer
}

func (a App) beginAttached(name string, thread io.Closer) (io.Closer, error) {
	unfinished, err := a.ws.Store.Unfinished(name)
	if err != nil {
		return nil, errors.Join(err, thread.Close())
	}
	baseline, err := checkpoint.TakeCopies(a.ws.Repo, unfinished)
	if err != nil {
		return nil, errors.Join(err, thread.Close())
	}
	return attached{ws: a.ws, emit: a.emit, name: name, baseline: baseline, thread: thread}, nil
}

// Close lets the conversation go only once the next turn will know what was written.
func (a attached) Close() error {
	written, err := a.baseline.Written(a.ws.Repo)
	if err == nil {
		err = a.ws.Update(func(tx *workspace.Tx) error { return tx.LeaveUnfinished(a.name, written) })
	}
	if err == nil && len(written) > 0 {
		a.emit.Notice("The changes to %s join the goal's next checkpoint.", text.List(slices.Sorted(maps.Keys(written))))
	}
	return errors.Join(err, a.thread.Close())
}

// AcceptSecret lets what was taken for a secret be committed and pushed from this clone.
func (a App) AcceptSecret(id string) error { return a.ws.AcceptSecret(id) }

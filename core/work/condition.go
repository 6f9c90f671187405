package work

import (
	"context"
	"errors"
	"sync"
	"time"

	"goal/core/check"
	"goal/core/proc"
	"goal/core/turn"
	"goal/core/workspace"
)

// conditionPatience is how long other work waits for a loop's when command.
const conditionPatience = 2 * time.Second

// condition is one run of a loop's when command. It needs a guard, as a check
// does, since it may run what an agent wrote.
type condition struct {
	loop *workspace.Loop
	// outcome and err are set before ended is closed.
	outcome check.Outcome
	err     error
	ended   chan struct{}
}

func (c *condition) running() bool {
	if c == nil {
		return false
	}
	select {
	case <-c.ended:
		return false
	default:
		return true
	}
}

// serves reports whether a loop as it is now still wants the command's answer.
func (c *condition) serves(l *workspace.Loop) bool {
	if l == nil || l.Deleted || l.Loop.Paused {
		return false
	}
	was := c.loop
	same := l.Progress.ID == was.Progress.ID && l.Loop.When == was.Loop.When
	return same && l.Progress.Loop.Same(was.Progress.Loop.State)
}

// ask returns the outcome of a loop's when command, or nil while there is none
// yet. One that is slow goes on beside other work, and a later step collects it.
func (w *Loops) ask(ctx context.Context, l *workspace.Loop) (*check.Outcome, error) {
	c := w.conditions[l.Name]
	if c == nil || !c.serves(l) || errors.Is(c.err, context.Canceled) {
		c = &condition{loop: l, ended: make(chan struct{})}
		if err := w.Pipeline.Workspace.Update((*workspace.Tx).RememberAll); err != nil {
			return nil, err
		}
		_, err := w.Pipeline.Guard(ctx, turn.Guard{Name: l.Name}, func(context.Context, turn.Guarded) error {
			w.begin(ctx, c)
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	if c.running() {
		return nil, nil
	}
	delete(w.conditions, l.Name)
	if errors.Is(c.err, context.Canceled) {
		return nil, nil
	}
	return &c.outcome, c.err
}

// begin starts a command, and waits a little for it.
func (w *Loops) begin(ctx context.Context, c *condition) {
	if w.conditions == nil {
		w.conditions = map[string]*condition{}
	}
	w.conditions[c.loop.Name] = c
	site := w.Pipeline.Site // Other work will change it.
	trust := w.Pipeline.Workspace.Doubt()
	go func() {
		defer w.Pipeline.Watcher.Wake()
		defer close(c.ended)
		c.outcome, c.err = w.runCondition(ctx, site, c)
		c.err = errors.Join(c.err, trust())
	}()
	select {
	case <-c.ended:
	case <-time.After(conditionPatience):
	}
}

// runCondition runs a command until it ends, or its loop no longer wants it.
func (w *Loops) runCondition(ctx context.Context, site check.Site, c *condition) (check.Outcome, error) {
	ctx, cancel := context.WithCancel(ctx)
	var watching sync.WaitGroup
	defer watching.Wait()
	defer cancel()
	watching.Go(func() {
		w.Pipeline.Watcher.Each(ctx, conditionPatience, func() {
			v, err := w.Pipeline.Workspace.Refresh()
			if err != nil {
				return // The next look may read it.
			}
			if l, _ := v.Loop(c.loop.Name); !c.serves(l) {
				cancel()
			}
		})
	})
	return site.Run(ctx, proc.Command{Script: c.loop.Loop.When, Timeout: c.loop.Loop.CheckTimeout})
}

// Asking names a loop whose when command is still running, or is empty.
func (w *Loops) Asking() string {
	for name, c := range w.conditions {
		if c.running() {
			return name
		}
	}
	return ""
}

// Idle runs a wait of the runner's. While a when command runs it does so under a
// guard, so that other processes hold the edits made meanwhile too.
func (w *Loops) Idle(ctx context.Context, wait func()) error {
	name := w.Asking()
	if name == "" {
		wait()
		return nil
	}
	_, err := w.Pipeline.Guard(ctx, turn.Guard{Name: name}, func(context.Context, turn.Guarded) error {
		wait()
		return nil
	})
	return err
}

// Close waits for the when commands, which end with the context of the steps.
func (w *Loops) Close() {
	for _, c := range w.conditions {
		<-c.ended
	}
}

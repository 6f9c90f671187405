// Package goals moves one goal on by one step: a turn, or the judging of a claim.
package goals

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"goal/core/agent"
	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/git"
	"goal/core/lifecycle"
	"goal/core/progress"
	"goal/core/state"
	"goal/core/turn"
	"goal/core/workspace"
	"goal/plugins"
)

// Worker works on the goals of one work tree.
type Worker struct {
	*turn.Pipeline
	// Permission, if set, replaces every goal's own.
	Permission plugins.Mode
	// Deliver, if set, must succeed for a goal's done commit to stand.
	Deliver func(ctx context.Context, name string) error
	// Count, if set, must succeed for a goal's next turn to begin.
	Count func(ctx context.Context, g *workspace.Goal) error
	// Turns is what the run may take, across its goals.
	Turns Allowance

	// known is what this run has found out about the goal that it worked on last.
	known knowledge
}

// Allowance is the turns that a run may take.
type Allowance interface {
	// Take claims a turn, or reports that none is left. Return gives one back.
	Take() bool
	Return()
}

type knowledge struct {
	id string
	// checks is how commands stood on the files whose fingerprint is tree.
	checks   *turn.Checks
	commands []string
	tree     string
	// aim is the digest of what the agent was last told to do.
	aim string
	// agreed is the judge's evidence for the claim of turn agreedTurn.
	agreed     string
	agreedTurn int
}

// Step does the next thing that an Active goal needs, or says how long it must
// wait. A goal that ends, by finishing or by failing, returns an error.
func (w *Worker) Step(ctx context.Context, v *workspace.View, g *workspace.Goal) (agent.Wait, error) {
	if g.Progress.ID == "" {
		return agent.Wait{}, w.adopt(g.Name)
	}
	if w.known.id != g.Progress.ID {
		w.known = knowledge{id: g.Progress.ID}
	}
	now := w.Clock.Now()
	// A wait that lies further off than any agent can ask for is a clock set back.
	if until := g.Progress.WaitUntil; until.After(now) && until.Sub(now) <= longestWait {
		return agent.Wait{Until: until, Why: "the agent asked to wait"}, nil
	}
	if g.Progress.Claim != "" {
		return w.verify(ctx, v, g)
	}
	engine, wait, err := w.Pool.Choose(g.Engines, v.Defaults.Engines, now)
	if engine == "" {
		return wait, err
	}
	if !w.Turns.Take() {
		return wait, lifecycle.Capped()
	}
	if ready, err := w.prepare(ctx, v, g, engine); !ready {
		w.Turns.Return()
		return wait, err
	}
	if w.Count != nil {
		if err := w.Count(ctx, g); err != nil {
			w.Turns.Return()
			return wait, err
		}
	}
	t, err := w.Run(ctx, w.job(v, g, engine))
	if t == nil || t.Fault != nil {
		w.Turns.Return()
	}
	if err == nil && t != nil && t.Failure != nil && w.stalled(g.Name, t.After) {
		err = fmt.Errorf("%s keeps failing: %w", engine, t.Failure)
	}
	return wait, err
}

// adopt gives a goal that was written by hand its id and its first commit.
func (w *Worker) adopt(name string) error {
	w.Rest()
	return w.Update(func(v *workspace.View) error {
		g, err := v.Goal(name)
		if g == nil {
			return err
		}
		return v.Adopt(g)
	})
}

// prepare does what comes before a run's first turn on a goal, and reports
// whether that had been done already. If not, the goal must be read again.
func (w *Worker) prepare(ctx context.Context, v *workspace.View, g *workspace.Goal, engine string) (ready bool, err error) {
	if w.known.checks != nil && slices.Equal(w.known.commands, g.Checks) && !w.needsMeasuring(g) {
		return true, nil
	}
	if operation := w.Repo.Operation(); operation != "" {
		return false, &checkpoint.BusyError{Operation: operation}
	}
	if raised, err := w.recount(g); raised || err != nil {
		return false, err
	}
	// A missing engine should not be found out only after a long check.
	if err := w.vet(ctx, v, g, engine); err != nil {
		return false, err
	}
	_, err = w.Guarded(ctx, g.Name, g.Limits, watchOver(g), func(ctx context.Context, guard *turn.Guard) error {
		head, err := w.check(ctx, guard, g)
		if err != nil {
			return err
		}
		if err := w.vetCheck(); err != nil {
			return err
		}
		if err := w.measureStart(ctx, guard, g); err != nil {
			return err
		}
		return w.change(g, func(record *state.Record) {
			if record.Progress.Check = w.known.checks.Verdict; record.Progress.Turns == 0 {
				record.Progress.Base, record.Progress.StartedFailing = head, w.known.checks.Failure != nil
			}
		})
	})
	return false, err
}

// recount raises the counters to what the goal's checkpoints show. A revert sets
// the progress file back, and a fresh clone has nothing else to go by.
func (w *Worker) recount(g *workspace.Goal) (raised bool, err error) {
	head, err := w.Repo.Head()
	if err != nil {
		return false, err
	}
	counters, earliest := g.Progress.Counters, g.Progress.Started.Add(-24*time.Hour)
	err = w.Repo.Walk(head.Commit, func(c git.Commit) bool {
		m, _ := checkpoint.Parse(c.Message)
		ours := m.ID == g.Progress.ID
		if ours && m.Turn > g.Progress.Turns {
			counters = progress.Counters{Turns: max(counters.Turns, m.Turn), Seconds: counters.Seconds + m.Seconds, Tokens: counters.Tokens + m.Tokens, Cost: counters.Cost + m.Cost}
			return true
		}
		counted := ours && (m.Turn > 0 || m.Step == checkpoint.StepSet)
		return !counted && c.Time.After(earliest)
	})
	if err != nil || counters == g.Progress.Counters {
		return false, err
	}
	return true, w.change(g, func(record *state.Record) { record.Progress.Counters = record.Progress.AtLeast(counters) })
}

// check runs the goal's checks on the files as they are, and returns HEAD.
func (w *Worker) check(ctx context.Context, guard *turn.Guard, g *workspace.Goal) (string, error) {
	head, tree, err := w.here()
	if err != nil {
		return "", err
	}
	checks, err := w.Check(ctx, guard.Emit, g.Checks, g.CheckTimeout)
	if err == nil {
		w.known.checks, w.known.commands, w.known.tree = checks, g.Checks, tree
	}
	return head, err
}

func (w *Worker) here() (commit, tree string, err error) {
	head, err := w.Repo.Head()
	if err != nil {
		return "", "", err
	}
	tree, err = w.Fingerprint(head.Commit)
	return head.Commit, tree, err
}

func (w *Worker) mode(g *workspace.Goal) plugins.Mode {
	if w.Permission == "" || lifecycle.Planning(g.Goal, g.Progress) {
		return g.Mode()
	}
	return w.Permission
}

// change alters a goal's record, unless the goal has been replaced.
func (w *Worker) change(g *workspace.Goal, alter func(*state.Record)) error {
	return w.Update(func(v *workspace.View) error {
		now, err := v.Goal(g.Name)
		if now == nil || now.Progress.ID != g.Progress.ID {
			return err
		}
		alter(&now.Record)
		return v.Save(g.Name, now.Record)
	})
}

// Block stops a goal until a person has seen the reason.
func (w *Worker) Block(name, reason string) error {
	return w.Update(func(v *workspace.View) error {
		g, err := v.Goal(name)
		if g == nil {
			return err
		}
		block(v, name, &g.Record, reason)
		return v.Save(name, g.Record)
	})
}

func block(v *workspace.View, name string, record *state.Record, reason string) {
	record.Progress.Blocked = progress.Prose(reason)
	v.Note(name, checkpoint.StepEdit, "block "+name, reason)
}

func (w *Worker) stalled(name, tree string) bool {
	record, err := w.Store.Record(name)
	return err == nil && lifecycle.Stalled(record.Progress.Trees, tree)
}

// The reasons for which the files interrupt a goal's work.
var (
	errCleared = errors.New("the goal was cleared")
	errEdited  = errors.New("the goal was edited")
	errPaused  = errors.New("the goal was paused")
)

// current returns a goal as it is now, or the reason to stop working on it.
func current(v *workspace.View, was *workspace.Goal, inTurn bool) (*workspace.Goal, error) {
	g, err := v.Goal(was.Name)
	if problem := new(config.Error); errors.As(err, &problem) {
		return was, nil
	}
	if g == nil || g.Progress.ID != was.Progress.ID {
		return nil, errCleared
	}
	facts := g.Facts
	pauseWaits := g.PauseAfterTurn && v.InTurn
	facts.InTurn, facts.Goal.Paused = inTurn, g.Paused && !pauseWaits
	switch standing := lifecycle.Stand(facts); standing.Status {
	case lifecycle.Active:
		return g, nil
	case lifecycle.Paused:
		return nil, errPaused
	default:
		return nil, standing.Stop()
	}
}

// watchOver is the watch for work that is no turn.
func watchOver(g *workspace.Goal) func(*workspace.View) turn.Directive {
	return func(v *workspace.View) turn.Directive {
		_, stop := current(v, g, false)
		return turn.Directive{Stop: stop}
	}
}

// Package work moves one goal or loop on by one step: a turn, the judging of a
// claim, a tick or a reply. It words the step as a job for package turn, and puts
// what came of it to package rules.
package work

import (
	"context"
	"errors"
	"fmt"
	"time"

	"goal/core/agent"
	"goal/core/check"
	"goal/core/config"
	"goal/core/integrate"
	"goal/core/rules"
	"goal/core/turn"
	"goal/core/workspace"
	"goal/plugins"
)

// Result is how a step ended. The zero value says that the next may follow.
type Result struct {
	// Wait is set when there is nothing to do before some time.
	Wait agent.Wait
	// Stop is set when the work has finished, or cannot go on.
	Stop *rules.Stop
	// Next is for a step that follows at once.
	Next turn.Handover
}

// Goals works on the goals of one work tree.
type Goals struct {
	Pipeline *turn.Pipeline
	// Share is nil for a run that pushes nothing.
	Share *integrate.Share
	// Reviews follows the goals that are delivered as pull requests.
	Reviews *integrate.Reviews
	// Parent is nil unless the goal is a part.
	Parent *integrate.Parent
	// Permission, if set, replaces every goal's own.
	Permission plugins.Mode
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
	checks   *check.Result
	commands []string
	tree     string
	// aim is the digest of what the agent was last told to do.
	aim string
	// lacking is the files of which the agent has been told that their commit lacks something.
	lacking string
	// agreed is the judge's evidence for the claim of turn agreedTurn.
	agreed     string
	agreedTurn int
}

// longestWait is the most that an agent can ask for. One that lies further off is a clock set back.
const longestWait = time.Hour + time.Minute

// Step does the next thing that an Active goal needs. after is what the last step handed over.
func (w *Goals) Step(ctx context.Context, v *workspace.View, g *workspace.Goal, after turn.Handover) (Result, error) {
	if g.Progress.InReview() {
		integrate.Delivery{Reviews: w.Reviews, Pipeline: w.Pipeline, Goal: g}.Step(ctx)
		w.known = knowledge{} // A merge changes the files, and the judge may be asked again within a turn.
		return Result{}, nil
	}
	if ran, err := w.setUp(ctx, v, g); ran || err != nil {
		return Result{}, err
	}
	if g.Progress.ID == "" {
		return Result{}, w.adopt(g.Name)
	}
	if g.Goal.Deliver == config.DeliverPR && g.Progress.Request == nil {
		return Result{Stop: rules.NotFromBase()}, nil
	}
	if w.known.id != g.Progress.ID {
		w.known = knowledge{id: g.Progress.ID}
	}
	now := w.Pipeline.Workspace.Clock.Now()
	if until := g.Progress.WaitUntil; until.After(now) && until.Sub(now) <= longestWait {
		return Result{Wait: agent.Wait{Until: until, Why: "the agent asked to wait"}}, nil
	}
	if g.Progress.Claim != "" {
		return w.verify(ctx, v, g, after)
	}
	engine, wait, err := w.Pipeline.Agents.Choose(g.Goal.Engines, v.Defaults.Engines, now)
	if engine == "" {
		return Result{Wait: wait}, err
	}
	if !w.Turns.Take() {
		return Result{Stop: rules.Capped()}, nil
	}

	t, err := w.turn(ctx, v, g, engine, after)
	if t == nil || t.Fault != nil {
		w.Turns.Return()
		return Result{}, err
	}
	if err == nil && t.BrokeDown() && w.stalled(g.Name, t.After) {
		err = fmt.Errorf("%s keeps failing: %w", engine, t.Cause)
	}
	return Result{Next: t.Next}, err
}

// turn runs a goal's next turn, or returns nil if something had to come first.
func (w *Goals) turn(
	ctx context.Context,
	v *workspace.View,
	g *workspace.Goal,
	engine string,
	after turn.Handover,
) (*turn.Turn, error) {
	if !w.prepared(g) {
		return nil, w.prepare(ctx, v, g, engine)
	}
	if err := w.Parent.Reserve(ctx, w.Share, g); err != nil {
		return nil, err
	}
	if err := w.Share.Reserve(ctx, g.State, rules.TurnStarted{}); err != nil {
		return nil, err
	}
	job := w.job(v, g, engine)
	job.After = after
	return w.Pipeline.Run(ctx, job)
}

// adopt gives a goal that was written by hand its id and its first commit.
func (w *Goals) adopt(name string) error {
	return w.Pipeline.Workspace.Update(func(tx *workspace.Tx) error {
		g, err := tx.Goal(name)
		if g == nil {
			return err
		}
		return tx.Adopt(g)
	})
}

// apply puts an event to a goal, unless it has been replaced.
func (w *Goals) apply(g *workspace.Goal, e rules.Event) error {
	return w.Pipeline.Workspace.ApplyToGoal(g, e, w.Pipeline.Emit.For(g.Name))
}

func (w *Goals) stalled(name, tree string) bool {
	record, err := w.Pipeline.Workspace.Store.Record(name)
	return err == nil && rules.Stalled(record.Progress.Trees, tree)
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
	if _, broken := errors.AsType[*config.Error](err); broken {
		return was, nil
	}
	if g == nil || g.Progress.ID != was.Progress.ID {
		return nil, errCleared
	}
	facts := g.Facts()
	facts.InTurn = inTurn
	if g.PauseAfterTurn && v.InTurn {
		facts.Goal.Paused = false
	}
	switch standing := rules.Stand(facts); standing.Status {
	case rules.Active:
		return g, nil
	case rules.Paused:
		return nil, errPaused
	default:
		return nil, standing.Stop()
	}
}

// guard is for a goal's work that is no turn.
func guard(g *workspace.Goal) turn.Guard {
	return turn.Guard{
		Name:     g.Name,
		Limits:   g.Goal.Limits,
		RunsCode: g.Goal.RunsCode(),
		Watch: func(v *workspace.View) turn.Directive {
			_, stop := current(v, g, false)
			return turn.Directive{Stop: stop}
		},
	}
}

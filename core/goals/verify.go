package goals

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"goal/core/agent"
	"goal/core/checkpoint"
	"goal/core/git"
	"goal/core/lifecycle"
	"goal/core/progress"
	"goal/core/prompt"
	"goal/core/state"
	"goal/core/text"
	"goal/core/turn"
	"goal/core/workspace"
	"goal/plugins"
)

const (
	judgeTries  = 2
	largestDiff = 60 << 10
)

// verdict is what became of a claim. With no field set, it is still open.
type verdict struct {
	evidence string
	// rejected is set when a check fails, review when the judge refuses, and
	// undecided when the judge gives no answer.
	rejected          bool
	review, undecided string
}

// verify puts a claim to the checks, if the files have changed since they ran,
// and then to the judge.
func (w *Worker) verify(ctx context.Context, v *workspace.View, g *workspace.Goal) (agent.Wait, error) {
	thread, err := w.Store.Thread(g.Thread())
	if err != nil {
		return agent.Wait{}, err
	}
	unmeasured := w.needsMeasuring(g)
	offTarget := !unmeasured && g.Metric != nil && g.Metric.Target != nil && !lifecycle.OnTarget(*g.Metric, g.Progress.Metric.Best)
	// Work that is not committed, or a word that the agent has not heard, calls for another turn.
	if len(g.Unfinished) > 0 || thread.Unanswered() || offTarget {
		return agent.Wait{}, w.change(g, func(record *state.Record) { record.Progress.Claim = "" })
	}
	judges, err := w.judges(ctx, v, g)
	if err != nil {
		return agent.Wait{}, err
	}
	engine, wait := "", agent.Wait{}
	if len(judges) > 0 {
		if engine, wait, err = w.Pool.Choose(judges, v.Defaults.Engines, w.Clock.Now()); engine == "" {
			return wait, err
		}
	}
	// Only a turn that has just ended vouches for the work tree as it is now.
	checked := w.FollowsTurn()
	var found verdict
	finished, err := w.Guarded(ctx, g.Name, g.Limits, watchOver(g), func(ctx context.Context, guard *turn.Guard) error {
		head, tree, err := w.here()
		if err != nil {
			return err
		}
		if !checked || w.known.checks == nil || w.known.tree != tree || !slices.Equal(w.known.commands, g.Checks) {
			if _, err := w.check(ctx, guard, g); err != nil {
				return err
			}
		}
		switch found.rejected = w.known.checks.Failure != nil; {
		case found.rejected:
		case unmeasured:
			err = w.measureStart(ctx, guard, g) // The next pass holds the claim to that number.
		default:
			found, err = w.judge(ctx, guard, v, g, engine, head)
		}
		return err
	})
	if err != nil || !finished {
		return wait, err
	}
	return wait, w.conclude(ctx, g, found)
}

func (w *Worker) judge(ctx context.Context, guard *turn.Guard, v *workspace.View, g *workspace.Goal, engine, head string) (verdict, error) {
	evidence := w.known.checks.Account
	if engine == "" {
		return verdict{evidence: cmp.Or(evidence, Unverified)}, nil
	}
	job := turn.Job{
		Name: g.Name, ID: g.Progress.ID, Number: g.Progress.Turns, Title: "Judging the claim", Engine: engine, Settings: v.Defaults.Engines[engine],
		Work: g.Work, Limits: g.Limits, Session: plugins.Session{Mode: plugins.ModePlan}, Subject: judging{w: w, goal: g, head: head},
	}
	// The judge's engine need not be in the lineup, which says whose the model is.
	var err error
	if job.Work.Engines, err = agent.Lineup(g.Engines, v.Defaults.Engines); err != nil {
		return verdict{}, err
	}
	// A judge that has agreed is not paid again when only the done commit failed.
	for try := 1; w.known.agreed == "" || w.known.agreedTurn != g.Progress.Turns; try++ {
		t, err := guard.Consult(job)
		if t == nil || ctx.Err() != nil {
			return verdict{}, err
		}
		switch why := text.Line(cmp.Or(t.Failure, t.Cut, errors.New("no report")).Error(), 200); {
		case t.Says(plugins.StatusDone):
			w.known.agreed = fmt.Sprintf("The judge (%s) agreed: %s", engine, cmp.Or(strings.TrimSpace(t.Report.Summary), "it gave no detail."))
			w.known.agreedTurn = g.Progress.Turns
		case t.Whole() && t.Report != nil:
			return verdict{review: cmp.Or(strings.TrimSpace(t.Report.Summary+"\n\n"+t.Report.Notes), "It gave no reason.")}, nil
		case try == judgeTries:
			guard.Emit.Warn("The judge gave no verdict (%s).", why)
			return verdict{undecided: "the judge gave no verdict, twice. Resuming asks it again; judge = false does without it"}, nil
		default:
			guard.Emit.Warn("The judge gave no verdict (%s). Asking again.", why)
		}
	}
	return verdict{evidence: strings.TrimSpace(evidence + "\n" + w.known.agreed)}, nil
}

// Unverified is the evidence of a goal that had neither a check nor a judge.
const Unverified = "Unverified: there was no check and no judge, only the agent's word."

func (w *Worker) conclude(ctx context.Context, g *workspace.Goal, found verdict) error {
	emit := w.Emit.For(g.Name)
	switch {
	case found.evidence != "":
		return w.finish(ctx, g, found.evidence)
	case found.undecided != "":
		return w.Block(g.Name, found.undecided)
	case found.rejected:
		emit.Notice("A check fails now: claim rejected.")
	case found.review != "":
		emit.Notice("The judge refused the claim: %s", found.review)
	default:
		return nil
	}
	var stall string
	if err := w.change(g, func(record *state.Record) {
		p := &record.Progress
		p.Claim, p.Check, p.Review = "", w.known.checks.Verdict, progress.Prose(text.Clip(found.review, 8<<10))
		if g.Metric != nil {
			// Undoing what gamed the number would lose to the ratchet, so only a person can.
			stall = "the best result was refused: " + cmp.Or(text.Line(found.review, 400), "a check fails on it")
		} else if lifecycle.Stalled(p.Trees, w.known.tree) {
			stall = stallReason(record, &turn.Turn{})
		}
	}); err != nil || stall == "" {
		return err
	}
	return w.Block(g.Name, stall)
}

// judging is the subject of the judge's conversation.
type judging struct {
	turn.Plain
	w    *Worker
	goal *workspace.Goal
	head string
}

func (j judging) Prompt(opening turn.Opening) (string, error) {
	g, p := j.goal, j.goal.Progress
	data := prompt.Judge{
		Objective: g.Aim.Objective, Plan: g.Aim.Plan, UserNotes: g.Notes, Claim: string(p.Claim), Said: p.Said, Checks: g.Checks,
		NoBase: p.Base != "" && j.w.Repo.Resolve(p.Base) == "", ReportFile: !opening.Structured,
	}
	if g.Metric != nil {
		data.Metric = g.Metric.Command
	}
	if !data.NoBase && j.head != "" {
		var err error
		if data.Diff, data.DiffCut, err = j.w.Repo.DiffHead(git.Range{From: p.Base, To: j.head, Except: checkpoint.Dir}, largestDiff); err != nil {
			return "", err
		}
	}
	return data.Render()
}

package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"goal/core/agent"
	"goal/core/check"
	"goal/core/checkpoint"
	"goal/core/git"
	"goal/core/prompt"
	"goal/core/rules"
	"goal/core/text"
	"goal/core/turn"
	"goal/core/workspace"
	"goal/plugins"
)

const (
	judgeTries    = 2
	largestDiff   = 60 << 10
	largestOutput = 3 << 10
)

// The evidence of a goal that had neither a check nor a judge.
const (
	unverified      = "Unverified: there was no check and no judge, only the agent's word."
	wholeUnverified = "Unverified as a whole: any checks were its parts' own, and there was no judge."
)

// judge puts a claim that has passed the checks to an engine. It returns nil while that must be waited for.
func (w *Goals) judge(
	ctx context.Context,
	guarded turn.Guarded,
	v *workspace.View,
	g *workspace.Goal,
	found findings,
) (rules.Event, error) {
	engine := found.judgement.Engine
	job := turn.Job{
		Name: g.Name, ID: g.Progress.ID, Number: g.Progress.Turns, Title: "Judging the claim",
		Engine: engine, Settings: v.Defaults.Engines[engine], Work: g.Goal.Work, Goal: g.Goal,
		Session: plugins.Session{Mode: plugins.ModePlan},
		Subject: judging{ws: w.Pipeline.Workspace, goal: g, checks: w.known.checks, found: found},
	}
	// The judge's engine need not be in the lineup, which says whose the model is.
	lineup, err := agent.Lineup(g.Goal.Engines, v.Defaults.Engines)
	if err != nil {
		return nil, err
	}
	job.Work.Engines = lineup

	// A judge that has agreed is not paid again when only the done commit failed.
	for try := 1; w.known.agreed == "" || w.known.agreedTurn != g.Progress.Turns; try++ {
		t, err := guarded.Consult(job)
		if t == nil || ctx.Err() != nil {
			return nil, err
		}
		why := text.Line(cmp.Or(t.Cause, errors.New("no report")).Error(), 200)
		switch {
		case t.Says(plugins.StatusDone):
			w.known.agreed = fmt.Sprintf("The judge (%s) agreed: %s", engine, cmp.Or(t.Reported(), "it gave no detail."))
			w.known.agreedTurn = g.Progress.Turns
		case t.Whole() && t.Report != nil:
			reasons := strings.TrimSpace(t.Report.Summary + "\n\n" + t.Report.Notes)
			return rules.ClaimRefused{
				Review: cmp.Or(reasons, "It gave no reason."), Judgement: found.judgement,
				Check: w.known.checks.Verdict, Tree: w.known.tree,
			}, nil
		case try == judgeTries:
			guarded.Emit.Warn("The judge gave no verdict (%s).", why)
			return rules.Block{
				Reason: "the judge gave no verdict, twice. Resuming asks it again; judge = false does without it",
			}, nil
		default:
			guarded.Emit.Warn("The judge gave no verdict (%s). Asking again.", why)
		}
	}
	return found.confirmed(w.known.checks.Account, w.known.agreed), nil
}

// judging is the subject of the judge's conversation.
type judging struct {
	turn.Plain
	ws     *workspace.Workspace
	goal   *workspace.Goal
	checks *check.Result
	found  findings
}

func (j judging) Prompt(opening turn.Opening) (_ string, err error) {
	g, p := j.goal, j.goal.Progress
	data := prompt.Judge{
		Objective: g.Aim.Objective, Plan: g.Aim.Plan, UserNotes: g.Goal.Notes,
		Claim: string(p.Claim), Said: p.Said, Dir: g.Goal.Dir, TaskFile: g.Goal.Tasks, Request: requestPrompt(g),
		StartedFailing: p.StartedFailing, FirstFailure: g.FirstFailure,
		Redefined: j.found.redefined, Doubt: j.found.doubt, Failure: j.found.failure,
		NoBase: p.Base != "" && j.ws.Repo.Resolve(p.Base) == "", ReportFile: !opening.Structured,
	}
	data.Uncommitted, err = checkpoint.Uncommitted(j.ws.Repo)
	if err != nil {
		return "", err
	}
	if g.Goal.Metric != nil {
		data.Metric = g.Goal.Metric.Command
	}
	for _, pass := range j.checks.Passes {
		pass.Output = check.Excerpt(pass.Output, largestOutput)
		data.Checks = append(data.Checks, pass)
	}
	if !data.NoBase && j.found.head != "" {
		data.Changes, data.WholeDiff, err = j.changes()
	}
	if err != nil {
		return "", err
	}
	return data.Render()
}

// changes is an overview of the goal's diff and, if that is not all, a file that has the whole.
func (j judging) changes() (overview check.Overview, whole string, err error) {
	span := git.Range{From: j.goal.Progress.Base, To: j.found.head, Except: checkpoint.Dir}
	patches, err := j.ws.Repo.FileDiffs(span, largestDiff)
	overview = check.Share(patches, j.found.redefined, largestDiff)
	if err != nil || !overview.Cut {
		return overview, "", err
	}
	// A judge that can only read cannot always run git.
	if err := os.MkdirAll(j.ws.Store.LogDir(), 0o700); err != nil {
		return overview, "", err
	}
	file, err := os.Create(filepath.Join(j.ws.Store.LogDir(), j.goal.Progress.ID+".diff"))
	if err != nil {
		return overview, "", err
	}
	return overview, file.Name(), errors.Join(j.ws.Repo.Diff(context.Background(), file, span), file.Close())
}

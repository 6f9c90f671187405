package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"goal/core/agent"
	"goal/core/checkpoint"
	"goal/core/git"
	"goal/core/prompt"
	"goal/core/text"
	"goal/core/turn"
	"goal/core/workspace"
	"goal/plugins"
)

const (
	judgeTries  = 2
	largestDiff = 60 << 10
)

// unverified is the evidence of a goal that had neither a check nor a judge.
const unverified = "Unverified: there was no check and no judge, only the agent's word."

// judge puts a claim that has passed the checks to an engine, if there is one to ask.
func (w *Goals) judge(ctx context.Context, guarded turn.Guarded, v *workspace.View, g *workspace.Goal, engine, head string) (verdict, error) {
	account := w.known.checks.Account
	if engine == "" {
		return verdict{evidence: cmp.Or(account, unverified)}, nil
	}
	job := turn.Job{
		Name: g.Name, ID: g.Progress.ID, Number: g.Progress.Turns, Title: "Judging the claim",
		Engine: engine, Settings: v.Defaults.Engines[engine], Work: g.Goal.Work, Goal: g.Goal,
		Session: plugins.Session{Mode: plugins.ModePlan},
		Subject: judging{repo: w.Pipeline.Workspace.Repo, goal: g, head: head},
	}
	// The judge's engine need not be in the lineup, which says whose the model is.
	lineup, err := agent.Lineup(g.Goal.Engines, v.Defaults.Engines)
	if err != nil {
		return verdict{}, err
	}
	job.Work.Engines = lineup

	// A judge that has agreed is not paid again when only the done commit failed.
	for try := 1; w.known.agreed == "" || w.known.agreedTurn != g.Progress.Turns; try++ {
		t, err := guarded.Consult(job)
		if t == nil || ctx.Err() != nil {
			return verdict{}, err
		}
		why := text.Line(cmp.Or(t.Cause, errors.New("no report")).Error(), 200)
		switch {
		case t.Says(plugins.StatusDone):
			w.known.agreed = fmt.Sprintf("The judge (%s) agreed: %s", engine, cmp.Or(t.Reported(), "it gave no detail."))
			w.known.agreedTurn = g.Progress.Turns
		case t.Whole() && t.Report != nil:
			reasons := strings.TrimSpace(t.Report.Summary + "\n\n" + t.Report.Notes)
			return verdict{review: cmp.Or(reasons, "It gave no reason.")}, nil
		case try == judgeTries:
			guarded.Emit.Warn("The judge gave no verdict (%s).", why)
			return verdict{undecided: "the judge gave no verdict, twice. Resuming asks it again; judge = false does without it"}, nil
		default:
			guarded.Emit.Warn("The judge gave no verdict (%s). Asking again.", why)
		}
	}
	return verdict{evidence: strings.TrimSpace(account + "\n" + w.known.agreed)}, nil
}

// judging is the subject of the judge's conversation.
type judging struct {
	turn.Plain
	repo *git.Repo
	goal *workspace.Goal
	head string
}

func (j judging) Prompt(opening turn.Opening) (_ string, err error) {
	g, p := j.goal, j.goal.Progress
	data := prompt.Judge{
		Objective: g.Aim.Objective, Plan: g.Aim.Plan, UserNotes: g.Goal.Notes,
		Claim: string(p.Claim), Said: p.Said, Checks: g.Goal.Checks,
		NoBase: p.Base != "" && j.repo.Resolve(p.Base) == "", ReportFile: !opening.Structured,
	}
	data.Uncommitted, err = checkpoint.Uncommitted(j.repo)
	if err != nil {
		return "", err
	}
	if g.Goal.Metric != nil {
		data.Metric = g.Goal.Metric.Command
	}
	if !data.NoBase && j.head != "" {
		span := git.Range{From: p.Base, To: j.head, Except: checkpoint.Dir}
		data.Diff, data.DiffCut, err = j.repo.DiffHead(span, largestDiff)
	}
	if err != nil {
		return "", err
	}
	return data.Render()
}

package workspace

import (
	"cmp"
	"strings"

	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/rules"
	"goal/core/text"
)

// Reopen puts a finished goal in force again, as it was just before it finished.
func (tx *Tx) Reopen(name string) (*Goal, error) {
	record, err := tx.Record(name)
	if err != nil {
		return nil, err
	}
	last := tx.last(name, record)
	if !record.Done() || last.File == nil {
		return nil, rules.Stopf(rules.Invalid,
			"this clone has no file of %s to reopen it from: `goal set` makes a new goal", name)
	}
	if last.Kept != "" {
		if err := tx.Hide(name); err != nil {
			return nil, err
		}
	}
	state := rules.State{Name: name, Record: record}
	if err := tx.Do(&state, nil, rules.Reopened{Before: last.Progress}); err != nil {
		return nil, err
	}
	if err := tx.Edit(GoalPath(name), Overwrite(last.File)); err != nil {
		return nil, err
	}
	if last.Plan != nil {
		if err := tx.Edit(PlanPath(name), Overwrite(last.Plan)); err != nil {
			return nil, err
		}
	}
	return tx.Goal(name)
}

// last is a finished goal as this checkout remembers it, or else as the history has it.
func (v *View) last(name string, record rules.Record) rules.Last {
	kept := record.Last
	if kept != nil && kept.Progress.ID == record.Progress.ID && kept.Progress.Turns == record.Progress.Turns {
		return *kept
	}
	repo := v.w.Repo
	last := rules.Last{File: repo.FileBeforeRemoval(GoalPath(name)), Progress: record.Progress}
	before, err := rules.DecodeProgress(repo.FileBeforeRemoval(ProgressPath(name)))
	if err == nil && before.ID == record.Progress.ID {
		last.Progress = before
	}
	if last.Progress.Plan != "" {
		last.Plan = repo.FileBeforeRemoval(PlanPath(name))
	}
	return last
}

// IsFinished reports whether a name is that of a goal which is done, and so can be reopened.
func (v *View) IsFinished(name string) bool {
	if v.HasFile(name) || config.ValidName(name) != nil {
		return false
	}
	record, _ := v.Record(name) // One that cannot be read is not done.
	return record.Done() && record.Progress.Loop == nil
}

// CopyThread gives a conversation the state that it has in another work tree.
func (tx *Tx) CopyThread(name string, from *Workspace) error {
	thread, err := from.Store.Thread(name)
	if err != nil || len(thread.Conversations)+len(thread.Inbox) == 0 {
		return err
	}
	return tx.ChangeThread(name, func(t *Thread) { *t = thread })
}

// Described is the message of one commit that stands for a finished goal: the agent's
// final description or else the objective, then the evidence. A subject that is given comes first.
func (v *View) Described(name string, record rules.Record, subject string) checkpoint.Message {
	outcome := record.Progress.Outcome
	description := cmp.Or(string(v.last(name, record).Progress.Description), outcome.Objective)
	first, rest, _ := strings.Cut(description, "\n")
	subject = cmp.Or(subject, first)
	if text.Line(subject, checkpoint.SubjectWidth) != strings.TrimSpace(first) {
		rest = description
	}
	p := record.Progress
	return checkpoint.Message{
		Subject: subject, Body: strings.TrimSpace(rest + "\n\n" + string(outcome.Evidence)),
		Name: name, ID: p.ID, Step: rules.StepDone, Tokens: p.Tokens, Cost: p.Cost, Seconds: p.Seconds, Ended: &p,
	}
}

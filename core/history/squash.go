package history

import (
	"context"
	"slices"
	"strings"

	"goal/core/checkpoint"
	"goal/core/git"
	"goal/core/rules"
	"goal/core/text"
	"goal/core/workspace"
)

// Squash makes one commit of a finished goal's steps, and returns the ref that
// keeps them. The caller must own the work tree.
func (h History) Squash(ctx context.Context, subject string) (ref string, err error) {
	if operation := h.Workspace.Repo.Operation(); operation != "" {
		return "", &checkpoint.BusyError{Operation: operation}
	}
	v, err := h.Workspace.Look()
	if err != nil {
		return "", err
	}
	last := h.Steps[0]
	done, finished := h.ending(v)
	if !finished {
		return "", refusal(nil, "%s is not finished, so its steps are still needed", last.Name)
	}
	if len(h.Steps) == 1 && last.Commits == 0 {
		return "", refusal(nil, "%s is one commit already", last.Name)
	}
	oldest, err := h.tip()
	if err != nil {
		return "", err
	}
	if pushed, err := h.Workspace.Repo.Pushed(oldest.ID); err != nil || pushed {
		return "", refusal(err, "the steps of %s are pushed, and squashing would rewrite what others have", done.Name)
	}
	if oldest.Parent() == "" && h.Workspace.Repo.Shallow() {
		return "", refusal(nil, "this shallow clone lacks the first steps of %s", done.Name)
	}
	if ref, err = h.Workspace.Repo.Keep("squashed", last.Commit); err != nil {
		return "", err
	}
	message := h.summary(done, subject)
	draft := git.Draft{Message: message.String(), SkipHooks: v.SkipsHooks(done.Name)}
	message.Subject = done.Subject
	draft.Fallback = message.String()
	return ref, h.Workspace.Repo.Squash(ctx, oldest.Parent(), last.Commit, draft)
}

// ending returns the message that finished the goal. Where the project ignores
// goal's files no commit has it, and it is made from the record.
func (h History) ending(v *workspace.View) (checkpoint.Message, bool) {
	if i := slices.IndexFunc(h.Steps, func(s Step) bool { return s.Step == rules.StepDone }); i >= 0 {
		return h.Steps[i].Message, true
	}
	last := h.Steps[0]
	record, _ := v.Record(last.Name) // Without one, nothing shows that it finished.
	outcome := record.Progress.Outcome
	if record.Progress.ID != last.ID || !record.Done() {
		return checkpoint.Message{}, false
	}
	return checkpoint.Message{
		Subject: checkpoint.OwnSubject("finish " + last.Name), Body: outcome.Objective + "\n\n" + string(outcome.Evidence), Name: last.Name, ID: last.ID,
	}, true
}

func refusal(err error, format, name string) error {
	if err != nil {
		return err
	}
	return rules.Stopf(rules.Invalid, "nothing was squashed: "+format, name)
}

// tip returns the oldest of the goal's commits that end the branch, which must
// take in all its work. Its set commit may lie further back.
func (h History) tip() (oldest git.Commit, err error) {
	head, err := h.Workspace.Repo.Head()
	if err != nil {
		return oldest, err
	}
	steps, agents, next := h.Steps, 0, head.Commit
	err = h.Workspace.Repo.Walk(head.Commit, func(c git.Commit) bool {
		switch {
		case c.ID != next || len(c.Parents) > 1:
			return false
		case agents > 0:
			agents--
		case len(steps) > 0 && steps[0].Commit == c.ID:
			agents, steps = steps[0].Commits, steps[1:]
		default:
			return false
		}
		// A set commit that is pushed can stay where it is.
		if m, _ := checkpoint.Parse(c.Message); m.Step == rules.StepSet {
			if pushed, _ := h.Workspace.Repo.Pushed(c.ID); pushed {
				return false
			}
		}
		oldest, next = c, c.Parent()
		return true
	})
	if err != nil || agents > 0 || slices.ContainsFunc(steps, Step.works) {
		return oldest, refusal(err, "the steps of %s are mixed with other commits, or others follow them; `git rebase -i` can sort that out", h.Steps[0].Name)
	}
	return oldest, nil
}

func (h History) summary(done checkpoint.Message, subject string) checkpoint.Message {
	objective, evidence, _ := strings.Cut(done.Body, "\n\n")
	if subject == "" {
		subject = objective
	}
	if h.UndoneSinceDone() {
		evidence = Outdated
	}
	if text.Line(subject, checkpoint.SubjectWidth) != objective {
		evidence = objective + "\n\n" + evidence
	}
	message := checkpoint.Message{Subject: subject, Body: evidence + "\n", Name: done.Name, ID: done.ID, Step: rules.StepDone}
	message.Ended = done.Ended
	for _, step := range slices.Backward(h.Steps) {
		if step.Turn > 0 || step.Undoes > 0 {
			message.Body += "\n- " + step.Subject
		}
		message.Tokens += step.Tokens
		message.Cost += step.Cost
		message.Seconds += step.Seconds
	}
	return message
}

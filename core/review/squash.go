package review

import (
	"context"
	"slices"
	"strings"

	"goal/core/checkpoint"
	"goal/core/git"
	"goal/core/lifecycle"
)

// Squash makes one commit of a finished goal's steps, and returns the ref that
// keeps them. The caller must own the work tree.
func (h History) Squash(ctx context.Context, subject string) (ref string, err error) {
	done := h.Steps[0]
	if done.Step != checkpoint.StepDone {
		return "", lifecycle.Stopf(lifecycle.Invalid, "%s is not finished, so its steps are still needed", done.Name)
	}
	if len(h.Steps) == 1 {
		return "", lifecycle.Stopf(lifecycle.Invalid, "%s is one commit already", done.Name)
	}
	oldest, err := h.tip()
	if err != nil {
		return "", err
	}
	if pushed, err := h.Repo.Pushed(oldest.ID); err != nil || pushed {
		return "", refusal(err, "the steps of %s are pushed, and squashing would rewrite what others have", done.Name)
	}
	if oldest.Parent() == "" && h.Repo.Shallow() {
		return "", refusal(nil, "this shallow clone lacks the first steps of %s", done.Name)
	}
	v, err := h.Look()
	if err != nil {
		return "", err
	}
	if ref, err = h.Repo.Keep("squashed", done.Commit); err != nil {
		return "", err
	}
	message := h.summary(subject)
	draft := git.Draft{Message: message.String(), SkipHooks: v.SkipsHooks(done.Name)}
	message.Subject = done.Subject
	draft.Fallback = message.String()
	return ref, h.Repo.Squash(ctx, oldest.Parent(), done.Commit, draft)
}

func refusal(err error, format, name string) error {
	if err != nil {
		return err
	}
	return lifecycle.Stopf(lifecycle.Invalid, "nothing was squashed: "+format, name)
}

// tip returns the oldest of the goal's commits that end the branch, which must
// take in all its work. Its set commit may lie further back.
func (h History) tip() (oldest git.Commit, err error) {
	head, err := h.Repo.Head()
	if err != nil {
		return oldest, err
	}
	steps, agents, next := h.Steps, 0, head.Commit
	err = h.Repo.Walk(head.Commit, func(c git.Commit) bool {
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
		if m, _ := checkpoint.Parse(c.Message); m.Step == checkpoint.StepSet {
			if pushed, _ := h.Repo.Pushed(c.ID); pushed {
				return false
			}
		}
		oldest, next = c, c.Parent()
		return true
	})
	if err != nil || agents > 0 || slices.ContainsFunc(steps, func(s Step) bool { return s.Step != checkpoint.StepSet && s.Step != checkpoint.StepEdit }) {
		return oldest, refusal(err, "the steps of %s are mixed with other commits, or others follow them; `git rebase -i` can sort that out", h.Steps[0].Name)
	}
	return oldest, nil
}

func (h History) summary(subject string) checkpoint.Message {
	done := h.Steps[0]
	objective, _, _ := strings.Cut(done.Body, "\n\n")
	if subject == "" {
		subject = objective
	}
	message := checkpoint.Message{Subject: subject, Body: done.Body + "\n", Name: done.Name, ID: done.ID, Step: checkpoint.StepDone}
	for _, step := range slices.Backward(h.Steps) {
		if step.Turn > 0 || step.Undoes > 0 {
			message.Body += "\n- " + step.Subject
		}
		message.Tokens, message.Cost, message.Seconds = message.Tokens+step.Tokens, message.Cost+step.Cost, message.Seconds+step.Seconds
	}
	return message
}

package history

import (
	"context"
	"errors"
	"slices"

	"goal/core/checkpoint"
	"goal/core/git"
	"goal/core/rules"
	"goal/core/workspace"
)

// Squash makes one commit of a finished goal's steps, and returns the ref that keeps
// them. Other commits among or after them are made again, before it. The caller must own the work tree.
func (h History) Squash(ctx context.Context, subject string) (ref string, err error) {
	repo, name := h.Workspace.Repo, h.Steps[0].Name
	if operation := repo.Operation(); operation != "" {
		return "", &checkpoint.BusyError{Operation: operation}
	}
	v, err := h.Workspace.Look()
	if err != nil {
		return "", err
	}
	record, err := v.Record(name)
	if err != nil || !record.Done() || record.Progress.ID != h.Steps[0].ID {
		return "", refusal(err, "%s is not finished, so its steps are still needed", name)
	}
	if len(h.Steps) == 1 && h.Steps[0].Commits == 0 {
		return "", refusal(nil, "%s is one commit already", name)
	}
	run, err := h.stretch()
	if err != nil {
		return "", err
	}
	base, err := h.replay(run)
	if err != nil {
		return "", err
	}
	ref, err = repo.Keep("squashed", run.tip)
	if err != nil {
		return "", err
	}

	if h.UndoneSinceDone() {
		record.Progress.Outcome = new(*record.Progress.Outcome)
		record.Progress.Outcome.Evidence = Outdated
	}
	message := v.Described(name, record, subject)
	draft := git.Draft{Message: message.String(), SkipHooks: v.SkipsHooks(name)}
	message.Subject = checkpoint.OwnSubject("finish " + name)
	draft.Fallback = message.String()
	return ref, repo.Squash(ctx, base, run.tip, draft)
}

func refusal(err error, format, name string) error {
	if err != nil {
		return err
	}
	return rules.Stopf(rules.Invalid, "nothing was squashed: "+format, name)
}

// stretch is the end of a branch, back to the first of a goal's steps.
type stretch struct {
	tip    string
	oldest git.Commit
	// others is the commits in it that are not the goal's, oldest first.
	others []git.Commit
}

// stretch finds the commits that take in all the goal's work. Its set commit may lie further back.
func (h History) stretch() (run stretch, err error) {
	repo := h.Workspace.Repo
	head, err := repo.Head()
	if err != nil {
		return run, err
	}
	run.tip = head.Commit
	steps, agents, next := h.Steps, 0, head.Commit
	err = repo.Walk(head.Commit, func(c git.Commit) bool {
		switch {
		case c.ID != next || len(c.Parents) > 1:
			return false
		case agents > 0:
			agents--
		case len(steps) > 0 && steps[0].Commit == c.ID:
			// A step that changed no code, and is pushed, can stay where it is.
			if !slices.ContainsFunc(steps, Step.works) {
				if pushed, _ := repo.Pushed(c.ID); pushed {
					return false
				}
			}
			agents, steps = steps[0].Commits, steps[1:]
		case slices.ContainsFunc(steps, Step.works):
			run.others = slices.Insert(run.others, 0, c)
		default:
			return false
		}
		run.oldest, next = c, c.Parent()
		return true
	})
	if err != nil || agents > 0 || slices.ContainsFunc(steps, Step.works) {
		return run, refusal(err, "a merge lies among the steps of %s, or after them; `git rebase -i` can sort that out",
			h.Steps[0].Name)
	}
	return run, nil
}

// replay returns the commit that the squashed one goes on: the other commits, made again without the goal's.
func (h History) replay(run stretch) (string, error) {
	repo, name, base := h.Workspace.Repo, h.Steps[0].Name, run.oldest.Parent()
	if pushed, err := repo.Pushed(run.oldest.ID); err != nil || pushed {
		return "", refusal(err, "the steps of %s are pushed, and squashing would rewrite what others have", name)
	}
	if base == "" && (repo.Shallow() || len(run.others) > 0) {
		return "", refusal(nil, "this clone lacks what came before the first steps of %s", name)
	}
	base, err := repo.Replay(base, run.others, workspace.Paths(name))
	if _, conflicts := errors.AsType[*git.Conflict](err); conflicts {
		return "", refusal(nil, "another commit builds on the steps of %s; `git rebase -i` can sort that out", name)
	}
	return base, err
}

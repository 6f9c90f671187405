package integrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"goal/core/checkpoint"
	"goal/core/git"
	"goal/core/rules"
	"goal/core/text"
)

// A forge runs what is in workflows, so a token needs a right of its own to change
// that. Nothing runs what is in heldWorkflows, where a person can read it.
const workflows, heldWorkflows = ".github/workflows", ".github/proposed-workflows"

// send moves a branch on to a commit, if the pre-push hook agrees, together with this clone's leases.
func (r *Remote) send(ctx context.Context, branch, commit string) error {
	update := git.Update{Ref: "refs/heads/" + branch, Commit: commit}
	hung := &git.Refusal{Output: "it did not end within check_timeout"}
	bounded, cancel := context.WithTimeoutCause(ctx, r.hookTimeout, hung)
	defer cancel()
	if err := r.ws.Repo.AskPrePush(bounded, r.name, update); err != nil {
		return err
	}
	update.Asked = true
	return r.tellPolicy(ctx, func() error { return r.leases.renew(ctx, update) })
}

// tellPolicy makes a push, and returns a [git.Forbidden] also for a rule that the remote words in its own way.
func (r *Remote) tellPolicy(ctx context.Context, push func() error) error {
	err := push()
	if _, declined := git.Declined(err); !declined || !r.takesOtherRefs(ctx) {
		return err
	}
	// The remote is up, so it has either just come back or has a rule against this push.
	err = push()
	if said, declined := git.Declined(err); declined {
		return &git.Forbidden{Output: said}
	}
	return err
}

// rehearse finds out whether the remote forbids a push to the branch, and changes nothing there. A
// remote applies its rules only to a real push, so this one is atomic with a ref that cannot be made:
// one beneath a lease that this clone holds.
func (r *Remote) rehearse(ctx context.Context, leased string) error {
	commit, err := r.ws.Repo.EmptyCommitOn(r.tip)
	if err != nil {
		return err
	}
	err = r.tellPolicy(ctx, func() error {
		return r.update(ctx, git.Update{Ref: "refs/heads/" + r.branch, Commit: commit, Asked: true},
			git.Update{Ref: r.leases.ref(leased) + "/rehearsal", Commit: commit, Swap: true})
	})
	if _, forbidden := errors.AsType[*git.Forbidden](err); forbidden {
		return err
	}
	return nil
}

// prove keeps a run from paying for work that it may not push.
func (s *Share) prove(ctx context.Context, leased string) error {
	if s.proven || s.remote.tip == "" {
		return nil
	}
	s.proven = true
	return s.online(ctx, func(ctx context.Context) error { return s.remote.rehearse(ctx, leased) })
}

func (r *Remote) takesOtherRefs(ctx context.Context) bool {
	ref := "refs/goal/probes/" + r.leases.checkout
	note, err := r.note(r.ws.Clock.Now().String())
	if err != nil || r.update(ctx, git.Update{Ref: ref, Commit: note, Swap: true}) != nil {
		return false
	}
	return r.update(ctx, git.Update{Ref: ref, Swap: true, Expect: note}) == nil
}

// withhold notes that the pre-push hook has refused a commit, which waits for one that passes.
func (s *Share) withhold(commit string, refusal *git.Refusal) {
	if s.withheld == nil {
		s.emit.Warn("The pre-push hook refused the push. The work goes on, and is pushed once the hook passes.\n%s",
			s.hookSaid(refusal))
	}
	s.withheld, s.withheldAt = refusal, commit
}

func (s *Share) hookSaid(refusal *git.Refusal) string {
	return text.Clip(s.pipeline.Redact(refusal.Output), 2<<10)
}

// stillWithheld is the end of a run whose last commits the hook has refused.
func (s *Share) stillWithheld() error {
	return &rules.Stop{
		Reason: rules.NeedsPerson,
		Text: strings.TrimSpace(
			"the last commits are only in this clone, since the pre-push hook refuses them\n" + s.hookSaid(s.withheld),
		),
		Next: "`goal run --push` sends them once it passes",
	}
}

// divert ends a run whose branch the remote forbids it to push. Work that has been paid
// for goes to a branch of its own.
func (s *Share) divert(ctx context.Context, forbidden *git.Forbidden) error {
	said := text.Line(s.pipeline.Redact(forbidden.Output), 600)
	ofWorkflows := strings.Contains(said, "workflow") && strings.Contains(said, "refusing to allow")
	stop := &rules.Stop{
		Reason: rules.NeedsPerson,
		Text:   fmt.Sprintf("the remote forbids pushing to %s: %s", s.remote.branch, said),
		Next:   "let this account push there, or run goal on a branch that it may push to",
	}
	if ofWorkflows {
		stop.Next = "give the token the right to change workflows, then `goal run --push` here"
	}
	names, err := s.remote.unpushed(rules.StepPlan, rules.StepTurn, rules.StepTick, rules.StepDone)
	names = slices.DeleteFunc(names, func(name string) bool { return !s.leased[name] })
	if err != nil || len(names) == 0 {
		return errors.Join(err, stop)
	}
	head, err := s.ws.Repo.Head()
	if err != nil {
		return err
	}
	to, commit := detour{Cause: forbiddenBranch}, head.Commit
	if ofWorkflows {
		to.Cause = forbiddenWorkflow
		subject := checkpoint.OwnSubject("keep the work of " + text.List(names))
		if commit, err = s.ws.Repo.Relocate(s.remote.tip, commit, workflows, heldWorkflows, subject); err != nil {
			return err
		}
	}
	err = s.online(ctx, func(ctx context.Context) (err error) {
		to.Branch, err = s.remote.pushAside(ctx, names, commit, to.Cause)
		return err
	})
	switch {
	case err != nil:
		stop.Text += fmt.Sprintf("\nThe work is only in this clone, since no other branch would take it either: %v", err)
	case ofWorkflows:
		stop.Text += fmt.Sprintf("\nThe work is pushed to %s, with its workflow files in %s", to.Branch, heldWorkflows)
		stop.Next += "; or " + to.remedy()
	default:
		stop.Text += fmt.Sprintf("\nThe work is pushed to %s, where the next run takes it up", to.Branch)
		stop.Next = fmt.Sprintf("merge %s by a pull request; or %s", to.Branch, stop.Next)
	}
	return stop
}

// takeUp merges the work that an earlier run was forbidden to push, and pushes it before more is paid for.
func (s *Share) takeUp(ctx context.Context, name string) error {
	left := s.remote.leases.memo(name)
	if left.Branch == "" {
		return nil
	}
	var tip string
	err := s.online(ctx, func(ctx context.Context) (err error) {
		tip, err = s.remote.fetch(ctx, left.Branch)
		return err
	})
	if err == nil {
		err = s.remote.merge(context.WithoutCancel(ctx), left.Branch, tip, s.emit)
	}
	if err == nil {
		err = s.push(ctx, "")
	}
	if err == nil && s.withheld == nil {
		s.remote.leases.setMemo(name, memo{Tally: left.Tally})
	}
	return err
}

// detour is the branch that a goal's work went to in place of the shared one.
type detour struct {
	Branch string `json:"aside,omitempty"`
	Cause  cause  `json:"cause,omitempty"`
}

// cause is why work took a detour.
type cause string

const (
	conflicting       cause = ""
	forbiddenBranch   cause = "branch"
	forbiddenWorkflow cause = "workflow"
)

// needsPerson reports whether no clone may work on the goal until the branch is merged.
func (d detour) needsPerson() bool { return d.Branch != "" && d.Cause != forbiddenBranch }

func (d detour) why() string {
	if d.Cause == forbiddenWorkflow {
		return "a workflow file that the remote forbids sent its work to " + text.Line(d.Branch, 200)
	}
	return "a conflict sent its work to " + text.Line(d.Branch, 200)
}

func (d detour) remedy() string {
	if d.Cause == forbiddenWorkflow {
		return fmt.Sprintf("on that branch move the files of %s to %s, and merge it", heldWorkflows, workflows)
	}
	return "merge that branch and `goal resume`"
}

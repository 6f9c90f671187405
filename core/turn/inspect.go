package turn

import (
	"context"
	"slices"

	"goal/core/check"
	"goal/core/checkpoint"
	"goal/core/git"
	"goal/core/rules"
	"goal/core/text"
	"goal/plugins"
)

// inspect finds the turn's changes, puts back those that may not stay, and checks
// the rest. That is the candidate for its checkpoint, or nil for a turn that commits no code.
func (l *landing) inspect() (*checkpoint.Changes, error) {
	t := l.t
	if l.flight.Baseline == nil {
		return nil, l.inspectBeside()
	}
	changes, err := l.scan(l.mayGlance())
	if err != nil || t.Derailed != "" {
		return changes, err
	}
	t.From, t.Files = l.flight.Baseline.Head.Commit, changes.Code()
	t.Changed = len(t.Files) > 0
	switch {
	case l.flight.Ratchet && len(changes.Secrets) > 0:
		// An attempt at a metric that cannot be committed is not measured, and so is put back.
		l.tell("Your attempt was put back, because it wrote a secret into %s.", changes.Secrets[0].Path)
	case l.needsChecks() && l.checksCanWait():
		l.putOffChecks()
	case l.needsChecks():
		changes, err = l.check(changes)
	}
	if err != nil || t.Derailed != "" {
		return changes, err
	}
	if l.flight.Ratchet && t.Changed && !t.Keep {
		t.Message.Discarded, err = changes.PutBack("discarded", changes.Code())
		if err != nil {
			return nil, err
		}
		l.remark("The attempt was put back. `%s` brings it back.", git.RestoreCommand(t.Message.Discarded))
	}
	return changes, l.nameTheRest(changes)
}

// inspectBeside names what the user has lost to a turn that commits no code.
func (l *landing) inspectBeside() error {
	if !l.flight.Beside.Guards() {
		return nil
	}
	changes, err := l.flight.Beside.Losses(l.ws.Repo)
	if err != nil {
		return err
	}
	l.nameMended(changes.Mended)
	if changes.Derailed != "" {
		return nil
	}
	if len(changes.Overlap) > 0 {
		ref, err := changes.SaveOverlap()
		if err != nil {
			return err
		}
		l.emit.Notice("Uncommitted lines of %s were changed during the turn. If not by you, `%s` brings them back.",
			text.List(changes.Overlap), git.RestoreCommand(ref))
	}
	return l.nameLosses(changes)
}

func (l *landing) needsChecks() bool {
	goal := l.job.Goal
	hasAny := len(goal.Checks) > 0 || goal.Metric != nil
	goesOn := l.t.Fault == nil && l.dog.ctx.Err() == nil
	unseen := l.t.Changed || l.job.ChecksOwed
	worthIt := unseen && !l.job.OnlyClaims
	return hasAny && goesOn && (worthIt || l.t.mayClaim())
}

// checksCanWait reports a turn that got on with the work, and whose checks ran too lately for what they cost.
func (l *landing) checksCanWait() bool {
	getsOn := l.t.Changed && l.t.Says(plugins.StatusContinue) && !l.job.Stalling
	return getsOn && !l.flight.Ratchet && l.ws.Clock.Now().Before(l.job.ChecksDue)
}

func (l *landing) putOffChecks() {
	const remark = "The checks are slow, so they wait for a later turn or a claim."
	l.t.PutOff = true
	l.remarks = append(l.remarks, remark)
	l.emit.Notice(remark)
	l.tell("The checks are slow, and did not run after your last turn. They run whenever you report `done`.")
}

// check runs the checks, and scans again: they run the agent's code, which may change files too.
func (l *landing) check(before *checkpoint.Changes) (*checkpoint.Changes, error) {
	t := l.t
	after, err := l.checkOnce(before)
	if err != nil || t.Derailed != "" {
		return after, err
	}
	// Whatever wrote a file meanwhile may have done so after the checks had read it, so a claim gets a second run.
	claims := !l.flight.Ratchet && t.mayClaim() && t.Checks.Failure == nil
	if claims && !after.Same(before) {
		return l.checkOnce(after)
	}
	return after, nil
}

func (l *landing) checkOnce(before *checkpoint.Changes) (*checkpoint.Changes, error) {
	t, running := l.t, l.dog.ctx
	before.Fix()
	if err := l.ws.Store.SaveFlight(l.flight); err != nil {
		return nil, err
	}
	awaitFileClock(t.Stopped) // What the checks write must not seem to be from the agent's time.
	watch := l.pipeline.watch(l.flight)
	run := l.pipeline.Site.Check
	if l.claims() {
		run = l.pipeline.Site.CheckClaim
	}
	began := l.ws.Clock.Now()
	checks, err := run(running, l.emit, l.job.Goal)
	if err == nil && t.Checks != nil {
		checks.Flaked = append(checks.Flaked, t.Checks.Flaked...)
	}
	t.Checks, t.Checked, t.Check = checks, false, ""
	if err == nil {
		checks.Due = rules.ChecksDue(began, l.ws.Clock.Now())
		t.Checked, t.Check = true, checks.Verdict
		l.job.Subject.Assess(running, t)
	}
	watch.Stop()
	if running.Err() == nil && err != nil {
		return nil, err
	}
	after, err := l.scanChecked()
	if running.Err() != nil && t.Whole() {
		t.cut(context.Cause(running))
	}
	return after, err
}

func (l *landing) claims() bool { return l.t.Says(plugins.StatusDone) && !l.flight.Ratchet }

// scanChecked is [landing.scan] after the checks. Of the other files that changed while they ran,
// the turn gets those that they are shown to write.
func (l *landing) scanChecked() (*checkpoint.Changes, error) {
	changes, err := l.scan(false)
	if err != nil || len(changes.Later) == 0 || l.dog.ctx.Err() != nil {
		return changes, err
	}
	changes.Reclaim(l.writtenByChecks(changes))
	return l.scan(false)
}

type goalsFile struct{ goal, path string }

// writtenByChecks returns those of [checkpoint.Changes.Later] that the checks write.
func (l *landing) writtenByChecks(changes *checkpoint.Changes) []string {
	p, running := l.pipeline, l.dog.ctx
	// A formatter may change any file once. One that the checks change again and again is their output.
	inDoubt := func(path string) bool { return p.generated[goalsFile{l.flight.Name, path}] < 2 }
	if !slices.ContainsFunc(changes.Later, inDoubt) {
		return changes.Later
	}
	l.emit.Notice("Changed while the checks ran: %s. Running them in a copy, to see whether they did that.",
		text.List(changes.Later))
	written, err := p.Site.Writes(running, check.Rerun{
		Repo: l.ws.Repo, Goal: l.job.Goal, Commit: changes.Head().Commit, Claim: l.claims(), Files: changes.Later,
	})
	if err != nil && running.Err() == nil {
		l.emit.Warn("The checks could not run in a copy, so those changes count as yours: %v.", err)
	}
	if p.generated == nil {
		p.generated = map[goalsFile]int{}
	}
	for _, path := range written {
		p.generated[goalsFile{l.flight.Name, path}]++
	}
	return written
}

// scan finds the turn's changes, and puts back those to protected files.
func (l *landing) scan(mayGlance bool) (*checkpoint.Changes, error) {
	changes, err := l.survey(mayGlance)
	if err != nil {
		return nil, err
	}
	l.nameMended(changes.Mended)
	if changes.Derailed != "" {
		return changes, l.derail(changes)
	}
	protected := changes.Strayed(git.Matcher(l.flight.Protect))
	if len(changes.Own) > 0 {
		view, err := l.ws.Refresh()
		if err != nil {
			return nil, err
		}
		protected = append(protected, view.Forged(l.flight.Name, changes)...)
	}
	if len(protected) == 0 {
		return changes, nil
	}
	ref, err := changes.PutBack("protected", protected)
	news := slices.DeleteFunc(protected, func(path string) bool { return l.putBack[path] })
	if err != nil || len(news) == 0 {
		return changes, err
	}
	for _, path := range news {
		l.putBack[path] = true
	}
	l.remark("Protected, so put back: %s. The agent's version is in %s.", text.List(news), ref)
	l.tell("You changed protected paths, which have been put back: %s. Meet the objective without changing them.",
		text.List(news))
	return changes, nil
}

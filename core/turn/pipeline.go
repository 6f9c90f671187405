// Package turn is the one path from a prompt to a commit, for goals and loops:
// open the conversation, count the turn, let the agent work, inspect and check
// what it changed, and land that as a checkpoint.
package turn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"goal/core/agent"
	"goal/core/check"
	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/event"
	"goal/core/rules"
	"goal/core/workspace"
	"goal/plugins"
)

// Pipeline runs turns, one at a time, for the owner of a work tree.
type Pipeline struct {
	Workspace *workspace.Workspace
	Agents    *agent.Pool
	// Site is where checks run.
	Site      check.Site
	Watcher   *workspace.Watcher
	Announcer workspace.Announcer
	Emit      event.Sink
	// Redact is applied to all that an agent says.
	Redact func(string) string
	// AllowOverage is set when the run was told to pay beyond any agent's plan.
	AllowOverage bool
	// Tokens names the variables of goal's own credentials, and Leeway is what the user allows checks all the same.
	Tokens []string
	Leeway config.Leeway

	// sandbox is the one that was found to work, and reachTerms what has been said of the checks' access.
	sandbox    check.Sandbox
	reachTerms []string
	// withheld is read by whichever goroutine runs git.
	withheld atomic.Pointer[check.Reach]

	// fingerprint is that of the commit fingerprinted, which the next turn begins on.
	fingerprint, fingerprinted string
	// generated counts how often a goal's checks have been shown to write a file.
	generated map[goalsFile]int
	// glanced is nil once a full scan has followed it.
	glanced *glance
	// terms is what was last announced for each role, and saved the last ref that was.
	terms [2]string
	saved string
	// worker is the engine that worked last. A judge on the same one needs no announcing.
	worker string
	// startedAfresh is set from the loss of a conversation until a turn has ended.
	startedAfresh bool
	// transcribed is how many bytes of transcript have been written since they were pruned.
	transcribed int64
}

// Run takes a job from its prompt to its checkpoint. It returns nil for a turn
// that never began, because it was called off or its engine must be waited for.
func (p *Pipeline) Run(ctx context.Context, job Job) (*Turn, error) {
	emit := p.Emit.For(job.Name)
	dog := p.watchdog(ctx, job.Name, job.Goal.Limits, job.Subject.Watch)
	defer dog.stop()

	talk, err := p.open(dog.ctx, agent.Worker, job)
	if err != nil {
		return nil, p.setback(dog.ctx, agent.Worker, job, err)
	}
	if err := p.meet(ctx, job, talk.agent); err != nil {
		return nil, err
	}
	baseline, err := p.baseline(job, emit)
	if err != nil {
		return nil, err
	}
	if err := talk.word(baseline.Files()); err != nil {
		return nil, p.setback(dog.ctx, agent.Worker, job, err)
	}
	flight, err := p.takeOff(job, baseline, dog)
	if flight == nil {
		return nil, err
	}
	transcript, err := p.Workspace.Store.OpenTranscript(cmp.Or(job.ID, job.Thread), job.Number)
	if err != nil {
		return nil, err
	}
	defer p.closeTranscript(transcript)
	emit = p.recording(emit, transcript, job.Number)

	talk.watch = p.watch(*flight)
	t := talk.converse(dog, emit)
	t.Stopped = time.Now()
	talk.watch.Stop()
	t.hide(flight.Start().Screen(p.Workspace.Repo, p.Workspace.Screen()))
	if t.BrokeDown() {
		emit.Warn("%s failed: %v", job.Engine, t.Cause)
		p.Agents.Dismiss(agent.Worker)
	}
	if err := p.landing(job, *flight, t, dog, emit).land(); err != nil {
		return t, err
	}
	if t.Fault != nil {
		t.Next = Handover{}
		return t, p.setback(dog.ctx, agent.Worker, job, t.Fault)
	}
	p.startedAfresh = false
	p.Agents.Succeeded()
	return t, nil
}

// takeOff counts the turn and records it as in flight, or returns nil if it is called off.
func (p *Pipeline) takeOff(job Job, baseline *checkpoint.Baseline, dog *watchdog) (*workspace.Flight, error) {
	// Edits that are not taken in now will be doubted, but after a turn all were, a moment ago.
	var only string
	if job.After.Fresh() {
		only = job.Name
	}
	flight := workspace.Flight{
		Name: job.Name, Step: job.Step, Thread: job.Thread, Number: job.Number, Engine: job.Engine,
		Protect: job.Goal.Protect, Ratchet: job.Goal.Metric != nil,
		SkipHooks: !job.Work.CommitHooks, HookTimeout: job.Work.CheckTimeout,
	}
	if job.Writes {
		flight.Baseline = baseline
	} else {
		flight.Beside = baseline
	}
	calledOff := false
	// A claim knows the agent's files by their times, so all that the baseline saw must be older than the turn.
	awaitFileClock(baseline.At)
	err := p.Workspace.UpdateOne(only, func(tx *workspace.Tx) error {
		calledOff = dog.ctx.Err() != nil || job.Subject.Watch(tx.View).Stop != nil
		if calledOff {
			return nil
		}
		record, err := tx.Record(job.Name)
		if err != nil {
			return err
		}
		flight.Before = record.Progress.Counters
		if err := tx.BeginFlight(flight); err != nil {
			return err
		}
		dog.startClock()
		tookOff := rules.TookOff{Session: p.Workspace.Session, Engine: job.Engine}
		return errors.Join(job.Subject.Count(tx), tx.Book(job.Name, tookOff))
	})
	if err != nil || calledOff {
		return nil, err
	}
	return &flight, nil
}

// setback returns nil for a failure that calls for waiting, or for none at all.
func (p *Pipeline) setback(ctx context.Context, role agent.Role, job Job, err error) error {
	fault, isFault := errors.AsType[*plugins.Fault](err)
	switch {
	case ctx.Err() != nil:
		return nil
	case !isFault:
		p.Agents.Dismiss(role)
		return err
	case fault.Kind == plugins.FaultLostConversation:
		p.Agents.Dismiss(role)
		return p.forget(job, fault)
	}
	if err := p.Agents.Setback(job.Engine, fault, p.Workspace.Clock.Now()); err != nil {
		return err
	}
	p.Emit.For(job.Name).Notice("%s: %s (this costs no turn)", job.Engine, fault.Message)
	return nil
}

// forget drops a conversation that cannot go on, so that the next turn starts another.
func (p *Pipeline) forget(job Job, fault *plugins.Fault) error {
	// A fresh one that fails before it has ended a turn would fail again, without end.
	if p.startedAfresh || job.Fresh {
		p.startedAfresh = false
		return fmt.Errorf("%s: %w", job.Engine, fault)
	}
	p.startedAfresh = true
	p.Emit.For(job.Name).Notice("The conversation with %s is lost (%s). Starting a fresh one from the notes.",
		job.Engine, fault.Message)
	return p.Workspace.Store.ChangeThread(job.Thread, func(t *workspace.Thread) { delete(t.Conversations, job.Engine) })
}

// awaitFileClock returns once no file can be given a time before a moment that has just passed.
func awaitFileClock(moment time.Time) {
	const longest = 20 * time.Millisecond // The clock may be set back meanwhile.
	for time.Since(moment) < longest && FileClock().Before(moment) {
		time.Sleep(time.Millisecond / 4)
	}
}

// Package turn is the one path from a prompt to a commit, for goals and loops:
// open the conversation, count the turn, let the agent work, put back what it
// may not change, run the checks, and checkpoint.
package turn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"goal/core/agent"
	"goal/core/checkpoint"
	"goal/core/event"
	"goal/core/proc"
	"goal/core/state"
	"goal/core/text"
	"goal/core/watch"
	"goal/core/workspace"
	"goal/plugins"
)

// Pipeline runs turns, one at a time, for the owner of a work tree.
type Pipeline struct {
	*workspace.Workspace
	Pool    *agent.Pool
	Scope   proc.Scope
	Watcher *watch.Watcher
	Emit    event.Sink
	// Redact is applied to all that an agent says.
	Redact func(string) string

	// carried is the baseline of a turn that follows the last one at once.
	carried *checkpoint.Baseline
	// fingerprint is that of the commit fingerprinted, which the next turn begins on.
	fingerprint, fingerprinted string
	// terms is what was last announced for each role, and saved the last ref that was.
	terms [2]string
	saved string
	// worker is the engine that worked last. A judge on the same one needs no announcing.
	worker string
	// announced is the warnings about files that still hold.
	announced map[string]bool
	// startedAfresh is set from the loss of a conversation until a turn has ended.
	startedAfresh bool
	// astray is how a turn derailed, and astraySince the last command before that.
	astray      string
	astraySince time.Time
	// transcribed is how many bytes of transcript have been written since they were pruned.
	transcribed int64
}

// Run takes a job from its prompt to its checkpoint. It returns nil for a turn
// that never began, because it was called off or its engine must be waited for.
func (p *Pipeline) Run(ctx context.Context, job Job) (*Turn, error) {
	emit := p.Emit.For(job.Name)
	dog := p.watchdog(ctx, job.Name, job.Limits, job.Subject.Watch)
	defer dog.stop()

	talk, err := p.open(dog.ctx, agent.Worker, job)
	if err != nil {
		return nil, p.setback(dog.ctx, agent.Worker, job, err)
	}
	flight, err := p.takeOff(job, dog, emit)
	if flight == nil {
		return nil, err
	}
	transcript, err := p.Store.OpenTranscript(cmp.Or(job.ID, job.Thread), job.Number)
	if err != nil {
		return nil, err
	}
	defer p.closeTranscript(transcript)
	emit = p.recording(emit, transcript, job.Number)
	emit(event.Event{Kind: event.Turn, Text: job.Title})

	t := talk.converse(dog, emit)
	if t.Failure != nil {
		emit.Warn("%s failed: %v", job.Engine, t.Failure)
		p.Pool.Dismiss(agent.Worker)
	}
	if err := (&landing{p, job, *flight, t, dog, emit}).land(); err != nil {
		return t, err
	}
	if t.Fault != nil {
		return t, p.setback(dog.ctx, agent.Worker, job, t.Fault)
	}
	p.startedAfresh = false
	p.Pool.Succeeded()
	return t, nil
}

// takeOff counts the turn and records it as in flight, or returns nil if it is called off.
func (p *Pipeline) takeOff(job Job, dog *watchdog, emit event.Sink) (flight *state.Flight, err error) {
	next := state.Flight{
		Name: job.Name, Step: job.Step, Thread: job.Thread, Number: job.Number, Engine: job.Engine,
		Protect: job.Protect, Ratchet: job.Ratchet, SkipHooks: !job.Work.CommitHooks, HookTimeout: job.Work.CheckTimeout,
	}
	// Edits that are not taken in now will be doubted, but after a turn all were, a moment ago.
	var only string
	if p.FollowsTurn() {
		only = job.Name
	}
	if next.Baseline, err = p.baseline(job, emit); err != nil {
		return nil, err
	}
	err = p.UpdateOne(only, func(v *workspace.View) error {
		if dog.ctx.Err() != nil || job.Subject.Watch(v).Stop != nil {
			return nil
		}
		record, err := v.Record(job.Name)
		if err != nil {
			return err
		}
		next.Before = record.Progress.Counters
		job.Subject.Count(&record)
		record.Holder, record.Engine, record.PauseAfterTurn = p.Session, job.Engine, false
		if err := v.BeginFlight(next); err != nil {
			return err
		}
		dog.startClock()
		flight = &next
		return v.Save(job.Name, record)
	})
	if err != nil {
		return nil, err
	}
	return flight, nil
}

func (p *Pipeline) baseline(job Job, emit event.Sink) (*checkpoint.Baseline, error) {
	carried := p.carried
	if p.carried = nil; !job.Writes {
		return nil, nil // A turn that commits no code has no baseline.
	} else if carried != nil {
		return carried, nil
	}
	record, err := p.Store.Record(job.Name)
	if err != nil {
		return nil, err
	}
	baseline, err := checkpoint.Take(p.Repo, record.UnfinishedPaths())
	if err == nil && baseline.Saved != p.saved && baseline.Saved != "" {
		p.saved = baseline.Saved
		emit.Notice("Your uncommitted work (%s) stays out of the checkpoints; a copy is in %s.", text.Count(len(baseline.Work), "file"), baseline.Saved)
	}
	if err == nil && len(baseline.Unsaved()) > 0 {
		emit.Warn("Too large or unreadable, so no copy is kept: %s.", text.List(baseline.Unsaved()))
	}
	return baseline, err
}

// Fingerprint is [checkpoint.Fingerprint], asked of git once for each commit.
func (p *Pipeline) Fingerprint(commit string) (string, error) {
	if p.fingerprint == "" || commit != p.fingerprinted {
		fingerprint, err := checkpoint.Fingerprint(p.Repo, commit)
		if err != nil {
			return "", err
		}
		p.fingerprint, p.fingerprinted = fingerprint, commit
	}
	return p.fingerprint, nil
}

// Rest tells the pipeline that time passes or files change before the next
// turn, so that what the user does meanwhile is not taken for the agent's.
func (p *Pipeline) Rest() { p.carried = nil }

// setback returns nil for a failure that calls for waiting, or for none at all.
func (p *Pipeline) setback(ctx context.Context, role agent.Role, job Job, err error) error {
	p.Rest()
	var fault *plugins.Fault
	switch {
	case ctx.Err() != nil:
		return nil
	case !errors.As(err, &fault):
		p.Pool.Dismiss(role)
		return err
	case fault.Kind == plugins.FaultLostConversation:
		p.Pool.Dismiss(role)
		return p.forget(job, fault)
	}
	if err := p.Pool.Setback(job.Engine, fault, p.Clock.Now()); err != nil {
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
	p.Emit.For(job.Name).Notice("The conversation with %s is lost (%s). Starting a fresh one from the notes.", job.Engine, fault.Message)
	return p.Store.ChangeThread(job.Thread, func(t *state.Thread) { delete(t.Conversations, job.Engine) })
}

// FollowsTurn reports whether nothing has happened since the last turn's checkpoint.
func (p *Pipeline) FollowsTurn() bool { return p.carried != nil }

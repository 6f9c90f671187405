package turn

import (
	"context"
	"errors"

	"goal/core/agent"
	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/event"
	"goal/core/workspace"
)

// Guard is work outside a turn that still runs an agent or its code: checks,
// measurements and the judge. It is metered, can be paused, and holds edits.
type Guard struct {
	Name   string
	Limits config.Limits
	// RunsCode is set for work that runs a check, a metric or setup.
	RunsCode bool
	// Watch may call the work off. Nil never does.
	Watch func(*workspace.View) Directive
}

// Guarded is the means of work that runs under a [Guard].
type Guarded struct {
	// Emit takes the work's events.
	Emit event.Sink

	pipeline *Pipeline
	dog      *watchdog
}

// Guard runs work under a guard, and reports whether it was left to finish.
func (p *Pipeline) Guard(ctx context.Context, guard Guard, work func(context.Context, Guarded) error) (bool, error) {
	if guard.Watch == nil {
		guard.Watch = Plain{}.Watch
	}
	if err := p.Rescan(); err != nil {
		return false, err
	}
	if err := p.Enter(ctx, guard.Name, guard.RunsCode); err != nil {
		return false, err
	}
	dog := p.watchdog(ctx, guard.Name, guard.Limits, guard.Watch)
	defer dog.stop()
	mark, err := checkpoint.Mark(p.Workspace.Repo)
	if err != nil {
		return false, err
	}
	flight := workspace.Flight{Name: guard.Name, Beside: mark}
	if err := p.Workspace.Update(func(tx *workspace.Tx) error { return tx.BeginFlight(flight) }); err != nil {
		return false, err
	}
	dog.startClock()

	err = work(dog.ctx, Guarded{Emit: p.Emit.For(guard.Name).Shown(), pipeline: p, dog: dog})
	finished := dog.ctx.Err() == nil
	if !finished {
		err = nil
	}
	return finished, errors.Join(err, p.Workspace.Update(func(tx *workspace.Tx) error {
		return errors.Join(dog.close(tx), p.endFlight(tx, &flight))
	}))
}

// Consult asks an agent of its own, in a new conversation. Only the job's
// Subject.Prompt is used. It returns nil when the engine must be waited for.
func (g Guarded) Consult(job Job) (*Turn, error) {
	p := g.pipeline
	defer p.Agents.Dismiss(agent.Judge)
	job.Fresh = true
	talk, err := p.open(g.dog.ctx, agent.Judge, job)
	if err == nil {
		err = talk.word(nil)
	}
	if err != nil {
		return nil, p.setback(g.dog.ctx, agent.Judge, job, err)
	}
	transcript, err := p.Workspace.Store.OpenTranscript(job.ID, job.Number)
	if err != nil {
		return nil, err
	}
	defer p.closeTranscript(transcript)

	t := talk.converse(g.dog, p.recording(g.Emit, transcript, job.Number))
	t.hide(p.Workspace.Screen())
	if t.Fault != nil {
		return nil, p.setback(g.dog.ctx, agent.Judge, job, t.Fault)
	}
	p.Agents.Succeeded()
	return t, nil
}

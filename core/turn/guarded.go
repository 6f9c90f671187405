package turn

import (
	"context"
	"errors"

	"goal/core/agent"
	"goal/core/config"
	"goal/core/event"
	"goal/core/state"
	"goal/core/workspace"
)

// Guard is work outside a turn that still runs an agent or its code: checks,
// measurements and the judge. It is metered, can be paused, and holds edits.
type Guard struct {
	p   *Pipeline
	dog *watchdog
	// Emit takes the work's events.
	Emit event.Sink
}

// Guarded runs work under a guard, and reports whether it was left to finish.
func (p *Pipeline) Guarded(ctx context.Context, name string, limits config.Limits, watch func(*workspace.View) Directive,
	work func(context.Context, *Guard) error,
) (finished bool, err error) {
	p.Rest()
	dog := p.watchdog(ctx, name, limits, watch)
	defer dog.stop()
	if err := p.Update(func(v *workspace.View) error { return v.BeginFlight(state.Flight{Name: name}) }); err != nil {
		return false, err
	}
	dog.startClock()
	emit := p.Emit.For(name)
	err = work(dog.ctx, &Guard{p, dog, func(e event.Event) {
		if e.Kind != event.Prompt && e.Kind != event.Output {
			emit(e)
		}
	}})
	if finished = dog.ctx.Err() == nil; !finished {
		err = nil
	}
	return finished, errors.Join(err, p.Update(func(v *workspace.View) error {
		record, err := v.Record(name)
		if err != nil {
			return err
		}
		dog.book(&record)
		dog.stopClock()
		return errors.Join(v.Save(name, record), v.EndFlight())
	}))
}

// Consult asks an agent of its own, in a new conversation. Only the job's
// Subject.Prompt is used. It returns nil when the engine must be waited for.
func (g *Guard) Consult(job Job) (*Turn, error) {
	defer g.p.Pool.Dismiss(agent.Judge)
	job.Fresh = true
	talk, err := g.p.open(g.dog.ctx, agent.Judge, job)
	if err != nil {
		return nil, g.p.setback(g.dog.ctx, agent.Judge, job, err)
	}
	transcript, err := g.p.Store.OpenTranscript(job.ID, job.Number)
	if err != nil {
		return nil, err
	}
	defer g.p.closeTranscript(transcript)
	emit := g.p.recording(g.Emit, transcript, job.Number)
	emit(event.Event{Kind: event.Turn, Text: job.Title})
	t := talk.converse(g.dog, emit)
	if t.Fault != nil {
		return nil, g.p.setback(g.dog.ctx, agent.Judge, job, t.Fault)
	}
	g.p.Pool.Succeeded()
	return t, nil
}

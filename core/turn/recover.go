package turn

import (
	"context"
	"errors"
	"time"

	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/git"
	"goal/core/progress"
	"goal/core/state"
	"goal/core/workspace"
)

// dying is how long an agent may go on writing after its runner's last sign of life.
const dying = 10 * time.Second

// Recover lands the turn that a crash left in flight, if there is one.
func (p *Pipeline) Recover(ctx context.Context) error {
	flight, err := p.Store.Flight()
	if err != nil || !p.Store.InFlight() {
		return err
	}
	if flight == nil || flight.Step == "" {
		return p.Update((*workspace.View).EndFlight)
	}
	defer p.Rest()
	if landed, err := p.landed(flight); landed || err != nil {
		return errors.Join(err, p.Update((*workspace.View).EndFlight))
	}
	record, err := p.Store.Record(flight.Name)
	if err != nil {
		return err
	}
	if flight.Baseline != nil {
		alive, err := p.Store.LastFlying()
		if err != nil {
			return err
		}
		if flight.Baseline, err = flight.Baseline.Until(p.Repo, alive.Add(dying)); err != nil {
			return err
		}
		// A crash in the landing must not make the time in between the turn's.
		if err := p.Store.BeginFlight(*flight); err != nil {
			return err
		}
	}
	job := Job{Name: flight.Name, ID: record.Progress.ID, Subject: crashed{flight: flight}}
	t := &Turn{Cut: errors.New("the runner died"), Keep: flight.Message != nil, putBack: map[string]bool{}}
	emit := p.Emit.For(flight.Name)
	emit.Notice("The last run ended in the middle of %s %d of %s. That is checkpointed now, and not run again.", flight.Step, flight.Number, flight.Name)
	dog := p.watchdog(ctx, flight.Name, config.Limits{}, job.Subject.Watch)
	defer dog.stop()
	if err := (&landing{p, job, *flight, t, dog, emit}).land(); err != nil || flight.Step != checkpoint.StepTick {
		return err
	}
	return p.Store.ChangeThread(flight.Thread, func(thread *state.Thread) {
		thread.Append(p.Clock.Now(), state.FromRunner, "A tick was cut short by a crash, and is not run again.")
	})
}

// landed reports whether the turn got its checkpoint just before the crash.
func (p *Pipeline) landed(flight *state.Flight) (landed bool, err error) {
	if flight.Message == nil {
		return false, nil
	}
	head, err := p.Repo.Head()
	if err != nil {
		return false, err
	}
	want := flight.Message
	err = p.Repo.Walk(head.Commit, func(c git.Commit) bool {
		if c.ID == flight.Onto {
			return false
		}
		m, _ := checkpoint.Parse(c.Message)
		landed = m.Name == want.Name && m.ID == want.ID && m.Step == want.Step && m.Turn == want.Turn
		return !landed
	})
	return landed, err
}

// crashed is the subject of a turn whose runner died.
type crashed struct {
	Plain
	flight *state.Flight
}

func (c crashed) Conclude(_ *workspace.View, record *state.Record, t *Turn) error {
	if c.flight.Step != checkpoint.StepTick {
		// The crash may have come between recording the flight and counting it.
		record.Progress.Turns = max(record.Progress.Turns, t.Message.Turn)
		record.Progress.Blocked += progress.Prose(t.Derailed)
	}
	return nil
}

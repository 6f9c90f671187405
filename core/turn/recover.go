package turn

import (
	"context"
	"errors"

	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/git"
	"goal/core/rules"
	"goal/core/workspace"
)

// dying is how long an agent may go on writing after its runner's last sign of life.
const dying = 3 * heartbeat

// Recover lands the turn that a crash left in flight, if there is one.
func (p *Pipeline) Recover(ctx context.Context) error {
	ws := p.Workspace
	flight, err := ws.Store.Flight()
	if err != nil || !ws.Store.InFlight() {
		return err
	}
	if flight != nil {
		if err := ws.TakeInPulled(flight.Start()); err != nil {
			return err
		}
	}
	end := func(tx *workspace.Tx) error { return p.endFlight(tx, flight) }
	if flight == nil || flight.Step == "" {
		return ws.Update(end)
	}
	if landed, err := p.landed(flight); landed || err != nil {
		return errors.Join(err, ws.Update(end))
	}
	if err := p.Enter(ctx, flight.Name, false); err != nil {
		return err
	}
	record, err := ws.Store.Record(flight.Name)
	if err != nil {
		return err
	}
	if err := p.endBaseline(flight); err != nil {
		return err
	}

	job := Job{Name: flight.Name, ID: record.Progress.ID, Subject: crashed{flight: flight}}
	t := &Turn{Keep: flight.Message != nil}
	t.cut(errors.New("the runner died"))
	emit := p.Emit.For(flight.Name)
	emit.Notice("The last run ended in the middle of %s %d of %s. That is checkpointed now, and not run again.",
		flight.Step, flight.Number, flight.Name)
	dog := p.watchdog(ctx, flight.Name, config.Limits{}, job.Subject.Watch)
	defer dog.stop()
	return p.landing(job, *flight, t, dog, emit).land()
}

// endBaseline keeps what has happened since the crash off the turn's account.
func (p *Pipeline) endBaseline(flight *workspace.Flight) error {
	baseline := flight.Start()
	if !baseline.Guards() {
		return nil
	}
	alive, err := p.Workspace.Store.LastFlying()
	if err != nil {
		return err
	}
	ended, err := baseline.Until(p.Workspace.Repo, alive.Add(dying))
	if err != nil {
		return err
	}
	*baseline = *ended
	// A crash in the landing must not make the time in between the turn's.
	return p.Workspace.Store.SaveFlight(*flight)
}

// landed reports whether the turn got its checkpoint just before the crash.
func (p *Pipeline) landed(flight *workspace.Flight) (landed bool, err error) {
	if flight.Message == nil {
		return false, nil
	}
	head, err := p.Workspace.Repo.Head()
	if err != nil {
		return false, err
	}
	want := flight.Message
	err = p.Workspace.Repo.Walk(head.Commit, func(c git.Commit) bool {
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
	flight *workspace.Flight
}

func (c crashed) Conclude(tx *workspace.Tx, t *Turn) error {
	if c.flight.Step == rules.StepTick {
		return nil
	}
	return tx.Book(c.flight.Name, rules.TurnCrashed{Number: t.Message.Turn, Derailed: t.Derailed})
}

func (c crashed) Settle(tx *workspace.Tx, _ *Turn) error {
	if c.flight.Step != rules.StepTick {
		return nil
	}
	return tx.Keep(c.flight.Thread, workspace.FromRunner, "A tick was cut short by a crash, and is not run again.")
}

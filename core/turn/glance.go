package turn

import (
	"maps"

	"goal/core/checkpoint"
	"goal/core/rules"
	"goal/core/workspace"
	"goal/plugins"
)

// glance is the latest turn, if only git's monitor has said what it changed.
type glance struct {
	name    string
	changes *checkpoint.Changes
}

// mayGlance reports a turn that only gets on with the work, and whose files no check is about to read.
func (l *landing) mayGlance() bool {
	getsOn := l.t.Whole() && l.t.Says(plugins.StatusContinue) && !l.job.Stalling
	unchecked := len(l.job.Goal.Checks) == 0 || l.ws.Clock.Now().Before(l.job.ChecksDue)
	return getsOn && unchecked && l.flight.Step == rules.StepTurn && !l.flight.Ratchet
}

func (l *landing) survey(mayGlance bool) (*checkpoint.Changes, error) {
	scan := l.flight.Baseline.Scan
	if mayGlance {
		scan = l.flight.Baseline.Glance
	}
	changes, err := scan(l.ws.Repo, l.ws.Screen(), l.flight.Protect)
	l.pipeline.glanced = nil
	if err == nil && changes.Glanced {
		l.pipeline.glanced = &glance{name: l.flight.Name, changes: changes}
	}
	return changes, err
}

// takesOver reports whether a job may begin on what the last turn has handed over.
func (p *Pipeline) takesOver(job Job) bool {
	isOthers := p.glanced != nil && p.glanced.name != job.Name
	return job.Writes && job.Session.Mode != plugins.ModePlan && job.After.Fresh() && !isOthers
}

// Rescan makes up for a glance that no turn of the same goal follows at once. What the
// monitor missed is left as that goal's unfinished work, or it would pass for the user's.
func (p *Pipeline) Rescan() error {
	last := p.glanced
	if last == nil {
		return nil
	}
	missed, err := last.changes.Missed()
	if err != nil {
		return err
	}
	p.glanced = nil
	if len(missed) == 0 {
		return nil
	}
	return p.Workspace.Update(func(tx *workspace.Tx) error {
		unfinished := checkpoint.Unfinished{}
		for _, path := range missed {
			unfinished[path] = checkpoint.Shared{}
		}
		earlier, err := p.Workspace.Store.Unfinished(last.name)
		if err != nil {
			return err
		}
		maps.Copy(unfinished, earlier)
		return tx.LeaveUnfinished(last.name, unfinished)
	})
}

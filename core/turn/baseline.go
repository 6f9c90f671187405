package turn

import (
	"time"

	"goal/core/checkpoint"
	"goal/core/event"
	"goal/core/text"
	"goal/core/workspace"
	"goal/plugins"
)

// Handover is the work tree as a turn left it, which spares the next one a scan.
// The zero value is always safe: the work tree is then looked at again.
type Handover struct {
	baseline *checkpoint.Baseline
	at       time.Time
}

// handoverLife is too short for the user to have typed meanwhile.
const handoverLife = 2 * time.Second

// Fresh reports whether the handover still vouches for the work tree.
func (h Handover) Fresh() bool { return h.baseline != nil && time.Since(h.at) < handoverLife }

// baseline is the work tree as a job finds it.
func (p *Pipeline) baseline(job Job, emit event.Sink) (*checkpoint.Baseline, error) {
	if p.takesOver(job) {
		return job.After.baseline, nil
	}
	if err := p.Rescan(); err != nil {
		return nil, err
	}
	switch {
	case job.Session.Mode == plugins.ModePlan:
		return checkpoint.Mark(p.Workspace.Repo)
	case !job.Writes:
		return checkpoint.TakeCopies(p.Workspace.Repo, nil)
	}
	unfinished, err := p.Workspace.Store.Unfinished(job.Name)
	if err != nil {
		return nil, err
	}
	baseline, err := checkpoint.Take(p.Workspace.Repo, unfinished)
	if err != nil {
		return nil, err
	}
	if baseline.Saved != "" && baseline.Saved != p.saved {
		p.saved = baseline.Saved
		emit.Notice("Your uncommitted work (%s) stays out of the checkpoints; a copy is in %s.",
			text.Count(len(baseline.Work), "file"), baseline.Saved)
	}
	if unsaved := baseline.Unsaved(); len(unsaved) > 0 {
		emit.Warn("Too large or unreadable, so no copy is kept: %s.", text.List(unsaved))
	}
	return baseline, nil
}

// watch keeps copies of what is saved while the agent or its code runs.
func (p *Pipeline) watch(flight workspace.Flight) *checkpoint.Watch {
	return flight.Start().Watch(p.Workspace.Repo, func() {
		_ = p.Workspace.Store.SaveFlight(flight) // Only a crash needs it, and the earlier one then serves.
	})
}

// endFlight ends a flight that had no scan of the work tree.
func (p *Pipeline) endFlight(tx *workspace.Tx, flight *workspace.Flight) error {
	if flight == nil || flight.Start() == nil {
		return tx.EndFlight()
	}
	// If git has lost the commit that it began on, nothing is known to have arrived.
	arrived, _ := flight.Start().Arrived(p.Workspace.Repo)
	return tx.EndFlight(arrived...)
}

// Here returns HEAD, and the fingerprint of its files.
func (p *Pipeline) Here() (commit, tree string, err error) {
	head, err := p.Workspace.Repo.Head()
	if err != nil {
		return "", "", err
	}
	tree, err = p.fingerprintOf(head.Commit)
	return head.Commit, tree, err
}

// fingerprintOf is [checkpoint.Fingerprint], asked of git once for each commit.
func (p *Pipeline) fingerprintOf(commit string) (string, error) {
	if p.fingerprint == "" || commit != p.fingerprinted {
		fingerprint, err := checkpoint.Fingerprint(p.Workspace.Repo, commit)
		if err != nil {
			return "", err
		}
		p.fingerprint, p.fingerprinted = fingerprint, commit
	}
	return p.fingerprint, nil
}

package workspace

import "cmp"

// Doubt has edits held as during a turn, also between flights, until trust is called.
// It is for a command that runs beside other work.
func (w *Workspace) Doubt() (trust func() error) {
	w.doubts.Add(1)
	return func() error {
		defer w.doubts.Add(-1)
		_, err := w.Refresh() // Its last edits are taken in while they are still doubted.
		return err
	}
}

// Pulling runs a pull. What that brings is the remote's, though a command runs beside it.
func (w *Workspace) Pulling(pull func() error) error {
	if w.doubts.Load() == 0 {
		return pull()
	}
	before, err := w.Repo.Head()
	if err != nil {
		return err
	}
	return cmp.Or(pull(), w.believePulled(before.Commit))
}

// RememberAll saves every record as its progress file now has it, for when those files will not be believed.
func (tx *Tx) RememberAll() error {
	for _, name := range append(tx.GoalNames(), tx.LoopNames()...) {
		if record, err := tx.Record(name); err == nil && record.Progress.ID != "" { // A broken one is reported by itself.
			tx.keep(name, record)
		}
	}
	return nil
}

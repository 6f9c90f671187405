package workspace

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

// RememberAll saves every record as its progress file now has it, for when those files will not be believed.
func (tx *Tx) RememberAll() error {
	for _, name := range append(tx.GoalNames(), tx.LoopNames()...) {
		if record, err := tx.Record(name); err == nil && record.Progress.ID != "" { // A broken one is reported by itself.
			tx.keep(name, record)
		}
	}
	return nil
}

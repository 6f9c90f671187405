package workspace

// RefusedTree is the files that a turn left when a hook turned its checkpoint down.
type RefusedTree struct {
	// Onto is the fingerprint of the commit that they lie on, and Tree their own.
	Onto string `json:"onto"`
	Tree string `json:"tree"`
}

func (s *Store) refusedPath(name string) string { return s.path("refused", name+".json") }

// LeaveRefused records the files with which a name's next turn begins, although no commit has them.
func (tx *Tx) LeaveRefused(name string, left RefusedTree) error {
	return write(tx.w.Store.refusedPath(name), left)
}

// WithRefused returns the fingerprint of a commit's files together with the refused work that lies on them.
func (tx *Tx) WithRefused(name, committed string) (string, error) {
	record, err := tx.Record(name)
	if err != nil || len(record.Unfinished) == 0 {
		return committed, err
	}
	left, _ := read[RefusedTree](tx.w.Store.refusedPath(name)) // A damaged one delays a stall by a turn.
	if left.Onto != committed {
		return committed, nil
	}
	return left.Tree, nil
}

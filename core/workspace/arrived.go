package workspace

import "errors"

// TakeArrived believes those of goal's own files that others' commits have brought during
// a flight, and that are still as committed. They are as good as if pulled between turns.
func (tx *Tx) TakeArrived(files []string) (err error) {
	for _, file := range files {
		if tx.ledger.Files[file].Held && tx.Problem(file) == nil && tx.w.isCommitted(file) {
			err = errors.Join(err, tx.Accept(file))
		}
	}
	return err
}

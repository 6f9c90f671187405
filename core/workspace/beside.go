package workspace

import (
	"errors"
	"strings"

	"goal/core/git"
)

// A work tree is no sandbox: what runs in one can reach the checkouts that it was made from.
// So they hold edits during its steps, as they do during turns of their own.

// stepBeside is a step that is running in one of a checkout's work trees, or that a crash cut short.
type stepBeside struct {
	// Moves is how long the reflog of the checkout's HEAD was when it began.
	Moves int `json:"moves"`
}

const besideDir = "beside"

func (s *Store) besideFile(name string) string { return s.path(besideDir, name+".json") }

// DoubtAbove runs a goal's step while every checkout that this work tree was made from holds edits.
func (w *Workspace) DoubtAbove(name string, step func() error) error {
	if w.main == nil {
		return step()
	}
	file := w.main.Store.besideFile(name)
	// The first update takes in the user's edits while they are trusted, and the second the step's while they are not.
	err := w.main.Update(func(tx *Tx) error {
		moves, err := tx.w.Repo.Moves()
		if err := errors.Join(err, tx.save()); err != nil {
			return err
		}
		return write(file, stepBeside{Moves: len(moves)})
	})
	if err != nil {
		return err
	}
	failure := w.main.DoubtAbove(name, step)
	if err := w.main.endBeside(name); err != nil {
		return errors.Join(failure, err)
	}
	return failure
}

// EndStepsBeside ends the doubt that a crash has left. Only the owner of the work tree may call it.
func (w *Workspace) EndStepsBeside() (err error) {
	for _, name := range w.Store.names(besideDir) {
		err = errors.Join(err, w.endBeside(name))
	}
	return err
}

func (w *Workspace) endBeside(name string) error {
	return w.Update(func(tx *Tx) error {
		moves, err := tx.w.Repo.Moves()
		if len(tx.heldFiles()) > 0 {
			tx.own()
			tx.ledger.NextMove = len(moves)
		}
		// After a crash, the ledger must show what the step changed as held.
		if err := errors.Join(err, tx.save()); err != nil {
			return err
		}
		return remove(w.Store.besideFile(name))
	})
}

func (v *View) heldFiles() (files []string) {
	for file, version := range v.ledger.Files {
		if version.Held && v.Problem(file) == nil {
			files = append(files, file)
		}
	}
	return files
}

// takeBrought believes the held files that git has brought while steps ran beside this
// checkout: by a pull, a merge or a switch of branch that was no agent's.
func (v *View) takeBrought(steps []string) error {
	held := v.heldFiles()
	if len(held) == 0 {
		if v.ledger.NextMove > 0 {
			v.own()
			v.ledger.NextMove = 0
		}
		return nil
	}
	v.merging = v.w.Repo.Operation() == "merge" // Once that is over, the moves show it.
	moves, err := v.w.Repo.Moves()
	if err != nil {
		return err
	}
	first, last := v.ledger.NextMove, v.ledger.NextMove
	if len(steps) > 0 {
		first, last = v.w.Store.firstMove(steps, len(moves)), len(moves)
	}
	if stood := len(moves) > 0 && first >= len(moves); stood {
		return nil
	}
	for _, file := range held {
		if v.w.isCommitted(file) && v.w.brought(file, moves, first, last) {
			v.accept(file)
		}
	}
	return v.parseDefaults()
}

// firstMove is where the earliest of some steps began, in a reflog that now has a length.
func (s *Store) firstMove(steps []string, length int) int {
	first := length
	for _, name := range steps {
		step, _ := read[stepBeside](s.besideFile(name)) // For a damaged one, the whole log is searched.
		if step.Moves > length {
			return 0 // The log has been pruned.
		}
		first = min(first, step.Moves)
	}
	return first
}

// brought reports whether the latest move to change a file lies from first to last, and was the user's, and no plain
// commit, which may have taken an agent's edit along. Where git logs no moves, a merge could not be told from that.
func (w *Workspace) brought(file string, moves []git.Move, first, last int) bool {
	if len(moves) == 0 {
		return true
	}
	now := w.Repo.FileAt(moves[len(moves)-1].Commit, file)
	for i := len(moves) - 1; i >= max(first, 1); i-- {
		if move := moves[i]; !same(w.Repo.FileAt(moves[i-1].Commit, file), now) {
			commits := strings.HasPrefix(move.Message, "commit") && !strings.HasPrefix(move.Message, "commit (merge)")
			return i <= last && !move.ByAgent && !commits
		}
	}
	return false
}

// heldAbove returns a goal's file with the edit that the checkout above this work tree holds of it, if there is one.
func (v *View) heldAbove(file string) (edited []byte, held bool) {
	if v.w.main == nil {
		return nil, false
	}
	ledger, _ := v.w.main.Store.ledger() // Whoever next reads that checkout reports the damage.
	version := ledger.Files[file]
	if !version.Held || version.Seen == nil {
		return nil, version.Held
	}
	edited, err := Rewrite(version.Accepted, version.Seen)(v.Accepted(file))
	return edited, err == nil
}

// acceptedBelow returns the version of a goal's file that is in force in its own work tree, or nil.
func (v *View) acceptedBelow(file string) []byte {
	record, _ := v.stored(NameOf(file)) // A damaged one is reported by itself.
	if record.Tree == "" {
		return nil
	}
	ledger, _ := NewStore(v.w.Repo.WorktreeDir(record.Tree)).ledger() // So is this.
	return ledger.Files[file].Accepted
}

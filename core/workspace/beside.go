package workspace

import (
	"errors"
	"slices"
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
		// After a crash, the ledger must show what the step changed as held.
		if err := tx.save(); err != nil {
			return err
		}
		return remove(w.Store.besideFile(name))
	})
}

// takeBrought believes the held files that git has brought while steps ran beside this
// checkout: by a pull, a merge or a switch of branch that was no agent's.
func (v *View) takeBrought(steps []string) error {
	var held []string
	for file, version := range v.ledger.Files {
		if version.Held && v.Problem(file) == nil {
			held = append(held, file)
		}
	}
	if len(held) == 0 {
		return nil
	}
	moves, err := v.w.Repo.Moves()
	first := len(moves)
	for _, name := range steps {
		step, _ := read[stepBeside](v.w.Store.besideFile(name)) // For a damaged one, the whole log is searched.
		if step.Moves > len(moves) {
			step.Moves = 0 // The log has been pruned.
		}
		first = min(first, step.Moves)
	}
	if stood := len(moves) > 0 && first == len(moves); stood || err != nil {
		return err
	}
	for _, file := range held {
		if v.w.isCommitted(file) && v.w.brought(file, moves[max(first-1, 0):]) {
			v.accept(file)
		}
	}
	return nil
}

// brought reports whether the last move to change a file was the user's, and no plain commit, which may have
// taken an agent's edit along. Where git logs no moves, a merge could not be told from that.
func (w *Workspace) brought(file string, moves []git.Move) bool {
	if len(moves) == 0 {
		return true
	}
	now := w.Repo.FileAt(moves[len(moves)-1].Commit, file)
	for i, before := range slices.Backward(moves[:len(moves)-1]) {
		if !same(w.Repo.FileAt(before.Commit, file), now) {
			move := moves[i+1]
			commits := strings.HasPrefix(move.Message, "commit") && !strings.HasPrefix(move.Message, "commit (merge)")
			return !move.ByAgent && !commits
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

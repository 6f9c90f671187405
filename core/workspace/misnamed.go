package workspace

import (
	"maps"
	"os"
	"path"
	"slices"

	"goal/core/config"
)

// A name is also part of branches and commands, so "Fix Tests" cannot be one. A file that is
// saved as that is read as fix-tests.toml, and moved there when something is next changed.

// properPath is where a file belongs, which for all but a misnamed goal or loop is where it is.
func properPath(file string) string {
	dir, name := path.Dir(file), NameOf(file)
	isNamed := (dir == GoalDir || dir == LoopDir) && path.Ext(file) == ".toml" && !config.IsDropping(path.Base(file))
	if !isNamed || config.ValidName(name) == nil {
		return file
	}
	return dir + "/" + config.NameForFile(name) + ".toml"
}

// readMisnamed shows each valid misnamed file in its proper place, unless that is another's.
func (v *View) readMisnamed() {
	var misnamed []string
	for file := range v.disk {
		if properPath(file) != file {
			misnamed = append(misnamed, file)
		}
	}
	slices.Sort(misnamed)
	for _, file := range misnamed {
		proper := properPath(file)
		// An editor that still has the file open saves it under its old name.
		isFree := v.OnDisk(proper) == nil || v.ledger.SavedAs[proper] == file
		if !isFree || v.moves[proper] != "" || v.Validate(proper, v.OnDisk(file)) != nil {
			continue
		}
		v.disk, v.moves = copyOf(v.disk), copyOf(v.moves)
		v.disk[proper], v.moves[proper] = v.disk[file], file
		delete(v.disk, file)
	}
}

// moveMisnamed makes the work tree as this view shows it.
func (v *View) moveMisnamed() error {
	ended := func(proper, _ string) bool { return v.OnDisk(proper) == nil && !v.Waits(NameOf(proper)) }
	savedAs := copyOf(v.ledger.SavedAs)
	maps.DeleteFunc(savedAs, ended)
	if len(v.moves) == 0 && len(savedAs) == len(v.ledger.SavedAs) {
		return nil
	}
	for proper, file := range v.moves {
		if err := os.Rename(v.w.Repo.Abs(file), v.w.Repo.Abs(proper)); err != nil {
			return err
		}
		savedAs[proper] = file
	}
	v.own()
	v.ledger.SavedAs = savedAs
	return nil
}

// movedFrom lists the paths that a name's file has left. Its commits remove them, or a clone would find the goal twice.
func (v *View) movedFrom(name string) (files []string) {
	for _, proper := range []string{GoalPath(name), LoopPath(name)} {
		if file := v.ledger.SavedAs[proper]; file != "" && v.OnDisk(file) == nil {
			files = append(files, file)
		}
	}
	return files
}

package workspace

import (
	"cmp"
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
		v.move(file, proper)
	}
}

// move shows a file in another place, to which [View.moveMisnamed] takes it.
func (v *View) move(file, proper string) {
	v.disk, v.moves = copyOf(v.disk), copyOf(v.moves)
	if found, there := v.disk[file]; there {
		v.disk[proper] = found
	}
	v.moves[proper] = cmp.Or(v.moves[file], file)
	delete(v.disk, file)
	delete(v.moves, file)
}

// moveMisnamed makes the work tree as this view shows it.
func (v *View) moveMisnamed() error {
	ended := func(proper, _ string) bool { return !v.HasFile(NameOf(proper)) && !v.Waits(NameOf(proper)) }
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
	for _, news := range v.news {
		v.w.Emit.Warn("%s", news)
	}
	return nil
}

// movedFrom lists the paths that a name's files have left. Its commits remove them,
// or a clone would find the goal twice.
func (v *View) movedFrom(name string) (files []string) {
	for _, proper := range []string{GoalPath(name), LoopPath(name)} {
		if file := v.ledger.SavedAs[proper]; file != "" && v.OnDisk(file) == nil {
			files = append(files, file)
		}
	}
	if progress := v.ledger.SavedAs[ProgressPath(name)]; progress != "" && !v.HasFile(NameOf(progress)) {
		files = append(files, Paths(NameOf(progress))...)
	}
	return files
}

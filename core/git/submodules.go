package git

import (
	"maps"
	"slices"
)

// SubmodulePaths lists the submodules, checked out or not. A project with no .gitmodules has none.
func (r *Repo) SubmodulePaths() ([]string, error) {
	if _, err := r.Lstat(".gitmodules"); err != nil {
		return nil, nil
	}
	files, err := r.git("ls-files", "--stage", "-z").listing(inIndex)
	maps.DeleteFunc(files, func(_ string, file Blob) bool { return file.Mode != ModeSubmodule })
	return slices.Sorted(maps.Keys(files)), err
}

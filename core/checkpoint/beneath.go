package checkpoint

import (
	"errors"

	"goal/core/git"
)

// Beneath is the user's uncommitted work in some files, before and after a commit changes other lines of them.
type Beneath struct {
	// Before and After are for the work tree.
	Before, After map[string]git.Blob
	// StagedBefore and StagedAfter are for the index.
	StagedBefore, StagedAfter map[string]git.Blob
}

// Underlay works out the files of the user's beneath which changes to HEAD can be made. It leaves
// out those in which they have no work, and those in which the changes would overlap it.
func Underlay(repo *git.Repo, changes []git.Change) (Beneath, error) {
	b := Beneath{map[string]git.Blob{}, map[string]git.Blob{}, map[string]git.Blob{}, map[string]git.Blob{}}
	status, err := repo.Status()
	if err != nil {
		return b, err
	}
	dirty := entriesOf(status)
	for _, change := range changes {
		path := change.Path
		entry, users := dirty[path]
		if file := stampOf(repo, path); !users || !file.exists() || !canBeSaved(repo, path, file) {
			continue
		}
		contents, err := repo.StoreFiles([]string{path})
		onDisk, diskErr := carry(repo, change.Old, change.New, contents[path])
		staged, stagedErr := carry(repo, change.Old, change.New, entry.Index)
		if err := errors.Join(err, diskErr, stagedErr); err != nil {
			return b, err
		}
		if onDisk.isClean() && staged.isClean() {
			b.Before[path], b.After[path] = contents[path], onDisk.version
			b.StagedBefore[path], b.StagedAfter[path] = entry.Index, staged.version
		}
	}
	return b, nil
}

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
	var paths []string
	for _, change := range changes {
		if _, users := dirty[change.Path]; !users {
			continue
		}
		if file := stampOf(repo, change.Path); file.exists() && canBeSaved(repo, change.Path, file) {
			paths = append(paths, change.Path)
		}
	}
	contents, err := repo.StoreFiles(paths)
	if err != nil {
		return b, err
	}
	repo, end := repo.Batched()
	defer end()
	for _, change := range changes {
		path, entry := change.Path, dirty[change.Path]
		if _, stored := contents[path]; !stored {
			continue
		}
		onDisk, diskErr := carry(repo, change.Old, change.New, contents[path])
		staged, stagedErr := carry(repo, change.Old, change.New, entry.Index)
		if err := errors.Join(diskErr, stagedErr); err != nil {
			return b, err
		}
		if onDisk.isClean() && staged.isClean() {
			b.Before[path], b.After[path] = contents[path], onDisk.version
			b.StagedBefore[path], b.StagedAfter[path] = entry.Index, staged.version
		}
	}
	return b, nil
}

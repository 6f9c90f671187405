package check

import (
	"os"
	"path"

	"goal/core/git"
	"goal/core/rules"
)

// LeftInSubmodules lists the files that the turns wrote in submodules and did not commit there.
// No checkpoint can hold those.
func LeftInSubmodules(repo *git.Repo, worked rules.Shifts) (left []string, err error) {
	inside, err := insideSubmodules(repo)
	for _, entry := range inside.Entries {
		if worked.Include(changedAt(repo.Abs(entry.Path))) {
			left = append(left, entry.Path)
		}
	}
	return left, err
}

// insideSubmodules is what is uncommitted or ignored in the submodules of a work tree, at any depth.
func insideSubmodules(repo *git.Repo) (all git.Status, err error) {
	dirs, err := repo.SubmodulePaths()
	if err != nil {
		return all, err
	}
	for _, dir := range dirs {
		status, err := submoduleStatus(repo, dir)
		if err != nil {
			return all, err
		}
		for _, entry := range status.Entries {
			entry.Path = path.Join(dir, entry.Path)
			// A submodule is often built in ways that its own ignore rules did not foresee.
			output := path.Clean(outputFolder(repo, entry.Path))
			if entry.Untracked && originOf(repo, output) != written {
				all.Ignored = append(all.Ignored, output)
			} else {
				all.Entries = append(all.Entries, entry)
			}
		}
		for _, file := range status.Ignored {
			all.Ignored = append(all.Ignored, path.Join(dir, file))
		}
	}
	return all, nil
}

func submoduleStatus(repo *git.Repo, dir string) (status git.Status, err error) {
	// git does not look into the folder of one that is not checked out.
	if _, err := repo.Lstat(dir + "/.git"); err != nil {
		entries, _ := os.ReadDir(repo.Abs(dir)) // A sparse checkout has no such folder.
		for _, entry := range entries {
			status.Entries = append(status.Entries, git.Entry{Path: entry.Name(), Untracked: true})
		}
		return status, nil
	}
	inner, err := git.Open(repo.Abs(dir))
	if err != nil {
		return status, err
	}
	inner.Prepare = repo.Prepare
	return statusThroughout(inner)
}

// statusThroughout is the status of a work tree and of its submodules.
func statusThroughout(repo *git.Repo) (git.Status, error) {
	status, err := repo.StatusWithIgnored()
	if err != nil {
		return status, err
	}
	inside, err := insideSubmodules(repo)
	status.Entries = append(status.Entries, inside.Entries...)
	status.Ignored = append(status.Ignored, inside.Ignored...)
	return status, err
}

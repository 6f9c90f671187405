package workspace

import (
	"slices"

	"goal/core/rules"
)

// A pull request's goal makes no commit on the user's branch, which may take none. So when the request
// is closed, a file that is committed there is left where it is, and counts as gone until it changes.

// leave has a file count as gone without its being removed, if HEAD has it as it is.
func (v *View) leave(file string) bool {
	if v.w.Repo.FileAt("HEAD", file) == nil || v.w.IsUncommitted(file) {
		return false
	}
	v.own()
	v.ledger.Left[file] = rules.Digest(string(v.OnDisk(file)))
	v.setVersion(file, Version{})
	v.skipLeft()
	return true
}

// skipLeft takes the files that were left out of the view.
func (v *View) skipLeft() {
	for file, digest := range v.ledger.Left {
		switch content := v.OnDisk(file); {
		case content == nil:
		case rules.Digest(string(content)) == digest:
			v.disk, v.left = copyOf(v.disk), append(v.left, file)
			delete(v.disk, file)
		default:
			v.forgetLeft(file)
		}
	}
}

func (v *View) forgetLeft(file string) {
	if _, left := v.ledger.Left[file]; left {
		v.own()
		delete(v.ledger.Left, file)
	}
}

// IsLeft reports whether a file is there, but is that of a goal which has ended.
func (v *View) IsLeft(file string) bool { return slices.Contains(v.left, file) }

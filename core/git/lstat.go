package git

import (
	"io/fs"
	"os"
	"path"
)

// Lstats returns [Repo.Lstat] for one pass over many paths, which looks at each directory once.
func (r *Repo) Lstats() func(path string) (fs.FileInfo, error) {
	linked := map[string]bool{}
	return func(file string) (fs.FileInfo, error) {
		dir := path.Dir(file)
		if _, known := linked[dir]; !known {
			linked[dir] = r.beyondLink(dir + "/")
		}
		if linked[dir] {
			return nil, fs.ErrNotExist
		}
		return os.Lstat(r.Abs(file))
	}
}

package checkpoint

import (
	"os"
	"path"
	"time"

	"github.com/djherbis/times"

	"goal/core/git"
)

// coarsestClock is the resolution of file times on the worst common file system.
const coarsestClock = 2 * time.Second

// stamp is what the file system says of a file. It is zero for no file.
type stamp struct {
	Size     int64       `json:"size"`
	Modified int64       `json:"modified"`
	Mode     os.FileMode `json:"mode"`
	// Changed is when it was last written or moved, which no program can set.
	Changed int64 `json:"changed,omitempty"`
}

func stampOf(repo *git.Repo, path string) stamp { return stampFrom(repo.Lstat(path)) }

// stamper returns [stampOf] for one pass over many paths.
func stamper(repo *git.Repo) func(path string) stamp {
	lstat := repo.Lstats()
	return func(path string) stamp { return stampFrom(lstat(path)) }
}

// scanned returns a file's stamp as the scan found it.
func (c *Changes) scanned(path string) stamp {
	if found, listed := c.stamps[path]; listed {
		return found
	}
	return stampOf(c.repo, path)
}

func stampFrom(info os.FileInfo, err error) stamp {
	if err != nil {
		return stamp{}
	}
	s := stamp{Size: info.Size(), Modified: info.ModTime().UnixNano(), Mode: info.Mode()}
	if known := times.Get(info); known.HasChangeTime() {
		s.Changed = known.ChangeTime().UnixNano()
	} else if known.HasBirthTime() {
		s.Changed = known.BirthTime().UnixNano()
	}
	return s
}

func (s stamp) exists() bool { return s != stamp{} }

// is compares a stamp with one that may have been stored without the time of change.
func (s stamp) is(stored stamp) bool {
	if stored.Changed == 0 {
		s.Changed = 0
	}
	return s == stored
}

func (s stamp) time() time.Time { return time.Unix(0, max(s.Modified, s.Changed)) }

// arrival is when a path came to be as it is, or at the latest for one that is gone.
// A file that came with its directory keeps its own times.
func arrival(repo *git.Repo, file string, began time.Time) time.Time {
	own := stampOf(repo, file)
	latest := own.time()
	for dir := file; dir != "."; {
		dir = path.Dir(dir)
		around := stampOf(repo, dir)
		if !own.exists() && around.exists() {
			return around.time()
		}
		moved := around.Changed > around.Modified || own.time().Before(began.Add(-coarsestClock))
		if dir != "." && moved && around.time().After(latest) {
			latest = around.time()
		}
	}
	return latest
}

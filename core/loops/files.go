package loops

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"goal/core/checkpoint"
	"goal/core/git"
	"goal/core/workspace"
)

const (
	// lookAgain is how late a change that raised no event is noticed.
	lookAgain = 5 * time.Minute
	// lookGap keeps a build that writes all the time from having git scan all the time.
	lookGap = time.Second
	// watchedDirs leaves most of the system's watches to others.
	watchedDirs = 2000
)

// fileWatch knows when the files of each on loop were last looked at.
type fileWatch struct {
	// events counts what the watcher has seen.
	events atomic.Int64
	looks  map[string]look
}

type look struct {
	at     time.Time
	events int64
	files  map[string]git.Blob
}

func (f *fileWatch) due(l *workspace.Loop, earliest, now time.Time) time.Time {
	last, looked := f.looks[l.Name]
	next := last.at.Add(lookAgain)
	if !looked || last.at.After(now) {
		next = now
	} else if last.events != f.events.Load() {
		next = last.at.Add(lookGap)
	}
	if earliest.After(next) {
		return earliest
	}
	return next
}

// look returns a digest of the files that a loop is on, as git sees them, and
// those that differ from its last look.
func (w *Worker) look(l *workspace.Loop) (digest string, changed []string, err error) {
	found := look{at: w.Clock.Now(), events: w.files.events.Load()}
	if found.files, err = w.Repo.Tracked(); err != nil {
		return "", nil, err
	}
	status, err := w.Repo.Status()
	if err != nil {
		return "", nil, err
	}
	on := checkpoint.Matcher(l.On)
	matches := func(file string) bool { return on(file) && !checkpoint.IsOwn(file) }
	dirs, dirty := map[string]bool{".": true}, []string{}
	for _, entry := range status.Entries {
		if found.files[entry.Path] = entry.Index; matches(entry.Path) && !strings.HasSuffix(entry.Path, "/") {
			dirty = append(dirty, entry.Path)
		}
	}
	for file := range found.files {
		for dir := path.Dir(file); !dirs[dir] && len(dirs) < watchedDirs && !checkpoint.IsOwn(dir); dir = path.Dir(dir) {
			dirs[dir] = true
		}
	}
	hashed, err := w.Repo.Hash(dirty)
	if err != nil {
		return "", nil, err
	}
	for _, file := range dirty {
		found.files[file] = hashed[file]
	}
	maps.DeleteFunc(found.files, func(file string, blob git.Blob) bool { return !matches(file) || blob == git.Blob{} })
	for dir := range dirs {
		w.Watcher.Add(w.Repo.Abs(dir), func(name string) bool {
			w.files.events.Add(1)
			return name != ".git"
		})
	}

	if last, looked := w.files.looks[l.Name]; looked {
		either := maps.Clone(last.files)
		maps.Copy(either, found.files)
		changed = slices.DeleteFunc(slices.Sorted(maps.Keys(either)), func(file string) bool { return last.files[file] == found.files[file] })
	} else if w.files.looks == nil {
		w.files.looks = map[string]look{}
	}
	w.files.looks[l.Name] = found
	// Printing a map sorts its keys.
	return workspace.Digest(fmt.Sprint(found.files)), changed, nil
}

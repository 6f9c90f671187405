package work

import (
	"fmt"
	"maps"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"goal/core/checkpoint"
	"goal/core/git"
	"goal/core/rules"
	"goal/core/workspace"
	"goal/plugins"
)

const (
	// lookAgain is how late a change that raised no event is noticed.
	lookAgain = 5 * time.Minute
	// lookGap keeps a build that writes all the time from having git scan all the time.
	lookGap = time.Second
	// pollShare is how many times longer than a look the pause after it is, where no events come.
	pollShare = 20
	// mostWatched leaves some of the system's watches to others.
	mostWatched = 5000
	// watchesAreCheap is false where a watch holds each file open, as on macOS, or
	// keeps the directories above from being renamed, as on Windows.
	watchesAreCheap = runtime.GOOS == "linux"
)

// fileWatch knows when the files of each on loop were last looked at.
type fileWatch struct {
	// events counts what the watcher has seen.
	events atomic.Int64
	// looks is by the loop's id.
	looks map[string]look
}

type look struct {
	at     time.Time
	events int64
	// lasts is how soon the next look is due if no event comes.
	lasts time.Duration
}

func (f *fileWatch) due(l *workspace.Loop, earliest, now time.Time) time.Time {
	last, looked := f.looks[l.Progress.ID]
	next := last.at.Add(last.lasts)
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

func (f *fileWatch) forget(l *workspace.Loop) { delete(f.looks, l.Progress.ID) }

// look lists the files that a loop is on, as git sees them.
func (w *Loops) look(l *workspace.Loop) (workspace.Listing, error) {
	if w.files.looks == nil {
		w.files.looks = map[string]look{}
	}
	began, started := look{at: w.now(), events: w.files.events.Load(), lasts: lookAgain}, time.Now()
	watched, err := w.watchDirs(l.Loop.On)
	if err != nil {
		return nil, err
	}
	listing, err := w.list(l.Loop.On)
	if err != nil {
		return nil, err
	}
	if !watched {
		began.lasts = min(max(pollShare*time.Since(started), lookGap), lookAgain)
	}
	w.files.looks[l.Progress.ID] = began
	return listing, nil
}

func (w *Loops) list(patterns []string) (workspace.Listing, error) {
	files, err := w.Pipeline.Workspace.Repo.Tracked()
	if err != nil {
		return nil, err
	}
	status, err := w.Pipeline.Workspace.Repo.Status()
	if err != nil {
		return nil, err
	}
	on := git.Matcher(patterns)
	matches := func(file string) bool { return on(file) && !checkpoint.IsOwn(file) }
	var dirty []string
	for _, entry := range status.Entries {
		files[entry.Path] = entry.Index
		if matches(entry.Path) && !strings.HasSuffix(entry.Path, "/") {
			dirty = append(dirty, entry.Path)
		}
	}
	hashed, err := w.Pipeline.Workspace.Repo.Hash(dirty)
	if err != nil {
		return nil, err
	}
	for _, file := range dirty {
		files[file] = hashed[file]
	}
	listing := workspace.Listing{}
	for file, blob := range files {
		if matches(file) && blob != (git.Blob{}) {
			listing[strings.ToValidUTF8(file, "?")] = blob.Mode + " " + blob.ID
		}
	}
	return listing, nil
}

// watchDirs has events raised in each directory where a file could match, and reports
// whether it could. Adding a known one again restores a watch that ended when it was removed.
func (w *Loops) watchDirs(patterns []string) (bool, error) {
	if !watchesAreCheap || !w.stays() {
		return false, nil
	}
	repo := w.Pipeline.Workspace.Repo
	status, err := repo.StatusWithIgnored()
	if err != nil {
		return false, err
	}
	ignored := map[string]bool{}
	for _, name := range status.Ignored {
		ignored[name] = true
	}
	count := func(name string) bool {
		if name != ".git" {
			w.files.events.Add(1)
		}
		return name != ".git"
	}
	reaches, dirs := git.Reach(patterns), []string{"."}
	for i := 0; i < len(dirs); i++ {
		// The watch comes first, so that it reports what the listing misses.
		if len(dirs) > mostWatched || !w.Pipeline.Watcher.Add(repo.Abs(dirs[i]), count) {
			return false, nil
		}
		entries, _ := os.ReadDir(repo.Abs(dirs[i])) // One that has gone has raised an event.
		for _, entry := range entries {
			dir := path.Join(dirs[i], entry.Name())
			if entry.IsDir() && entry.Name() != ".git" && dir != checkpoint.Dir && !ignored[dir+"/"] && reaches(dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	return true, nil
}

// digest relies on a map being printed in the order of its keys.
func digest(files workspace.Listing) string { return rules.Digest(fmt.Sprint(files)) }

func differing(before, after workspace.Listing) []string {
	either := maps.Clone(before)
	maps.Copy(either, after)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(either)), func(file string) bool {
		return before[file] == after[file]
	})
}

// passOverOwnEdits keeps what a tick wrote from setting off the next. Nobody can
// tell that from what the user typed meanwhile, so the next tick is told of both.
func (k *tick) passOverOwnEdits(tx *workspace.Tx, l *workspace.Loop) error {
	w := k.loops
	if err := w.Pipeline.Workspace.Store.SaveListing(l.Name, k.files); err != nil || k.mode == plugins.ModePlan {
		return err
	}
	files, err := w.look(l)
	if err != nil {
		return err
	}
	return tx.Do(&l.State, nil, rules.FilesSeen{Digest: digest(files)})
}

package work

import (
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"goal/core/checkpoint"
	"goal/core/event"
	"goal/core/git"
	"goal/core/rules"
	"goal/core/text"
	"goal/core/workspace"
	"goal/plugins"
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
	// looks is by the loop's id.
	looks map[string]look
	// touched holds the paths that raised events. Git shows no directory that is still empty.
	touched sync.Map
	watched map[string]bool
}

type look struct {
	at     time.Time
	events int64
}

func (f *fileWatch) due(l *workspace.Loop, earliest, now time.Time) time.Time {
	last, looked := f.looks[l.Progress.ID]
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

func (f *fileWatch) forget(l *workspace.Loop) { delete(f.looks, l.Progress.ID) }

// look lists the files that a loop is on, as git sees them.
func (w *Loops) look(l *workspace.Loop) (workspace.Listing, error) {
	if w.files.looks == nil {
		w.files.looks, w.files.watched = map[string]look{}, map[string]bool{}
	}
	began := look{at: w.now(), events: w.files.events.Load()}
	files, err := w.Pipeline.Workspace.Repo.Tracked()
	if err != nil {
		return nil, err
	}
	status, err := w.Pipeline.Workspace.Repo.Status()
	if err != nil {
		return nil, err
	}
	on := git.Matcher(l.Loop.On)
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
	w.files.looks[l.Progress.ID] = began
	w.watchDirs(files)
	return listing, nil
}

// watchDirs has events raised in the directories that hold files, and in new ones that are not ignored.
func (w *Loops) watchDirs(files map[string]git.Blob) {
	f, dirs := &w.files, map[string]bool{".": true}
	for file := range files {
		for dir := path.Dir(file); !dirs[dir] && !checkpoint.IsOwn(dir); dir = path.Dir(dir) {
			dirs[dir] = true
		}
	}
	for key := range f.touched.Range {
		f.touched.Delete(key)
		dir, _ := key.(string)
		if info, err := os.Lstat(w.Pipeline.Workspace.Repo.Abs(dir)); err == nil && info.IsDir() && !dirs[dir] && !checkpoint.IsOwn(dir) {
			if ignored, err := w.Pipeline.Workspace.Repo.Ignores(dir); err == nil && !ignored { // It is found in time even without a watch.
				dirs[dir] = true
				// What it holds already raised no event, and is gone through by the next look.
				entries, _ := os.ReadDir(w.Pipeline.Workspace.Repo.Abs(dir))
				for _, entry := range entries {
					if entry.IsDir() && entry.Name() != ".git" && !f.watched[path.Join(dir, entry.Name())] {
						f.touched.Store(path.Join(dir, entry.Name()), nil)
					}
				}
			}
		}
	}
	for dir := range dirs {
		if !f.watched[dir] && len(f.watched) >= watchedDirs && dir != "." {
			continue
		}
		// Adding a known one again restores a watch that ended when it was removed.
		w.Pipeline.Watcher.Add(w.Pipeline.Workspace.Repo.Abs(dir), func(name string) bool {
			if name == ".git" {
				return false
			}
			f.touched.Store(path.Join(dir, name), nil)
			f.events.Add(1)
			return true
		})
		if !f.watched[dir] {
			f.watched[dir] = true
			f.events.Add(1) // It may have changed between git's look and the watch.
		}
	}
}

// digest relies on a map being printed in the order of its keys.
func digest(files workspace.Listing) string { return rules.Digest(fmt.Sprint(files)) }

func differing(before, after workspace.Listing) []string {
	either := maps.Clone(before)
	maps.Copy(either, after)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(either)), func(file string) bool { return before[file] == after[file] })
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
	if err := tx.Do(&l.State, nil, rules.FilesSeen{Digest: digest(files)}); err != nil {
		return err
	}
	changed := differing(k.files, files)
	if len(changed) == 0 || k.mode != plugins.ModeDefault {
		return nil
	}
	return tx.Tell(l, w.Pipeline.Emit, event.Notice, fmt.Sprintf(
		"Changed during the tick, perhaps by the agent, so no cause for another: %s. "+
			"The next tick is told of it. With --mode plan every edit counts as yours.", text.List(changed)))
}

package checkpoint

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"goal/core/git"
)

// look is one look at the work tree. It saves what has changed since the last, and adds
// to the baseline whatever of that is the user's.
type look struct {
	*Changes
	// byUser decides by when a file last changed.
	byUser func(time.Time) bool
	// last is set when no look follows, so that only the user's changes need saving.
	last bool
	// crashed is set when nobody saw the turn's last moments. What is gone may then be its
	// doing, whoever touched the place afterwards, and so is still named.
	crashed bool
}

// run reports whether anything had changed.
func (l look) run() (changed bool, err error) {
	files, err := l.files()
	if err != nil {
		return false, err
	}
	copies, err := l.copies()
	if err != nil {
		return false, err
	}
	stash, err := l.stash()
	if err != nil {
		return false, err
	}
	changed = l.index() || files || copies || stash
	if !l.last {
		err = l.holdDerived()
	}
	return changed, err
}

// holdDerived adds to the turn's ref the versions of the user's that were never on disk, lest git collect them.
func (l look) holdDerived() error {
	staged, contents := map[string]git.Blob{}, map[string]git.Blob{}
	for path, work := range l.baseline.Work {
		if work.Derived {
			staged[path], contents[path] = work.Index, work.Content
		}
	}
	digest := fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, staged, contents)))
	if len(contents) == 0 || digest == l.baseline.Seen.Held {
		return nil
	}
	for _, versions := range []map[string]git.Blob{staged, contents} {
		if _, err := l.save(git.Snapshot{Blobs: versions}); err != nil {
			return err
		}
	}
	l.baseline.Seen.Held = digest
	return nil
}

// stash takes in what the user has stashed or taken out, and reports whether anyone has.
func (l look) stash() (changed bool, err error) {
	b := l.baseline
	if b.Stash == nil {
		return false, nil
	}
	last := cmp.Or(b.Seen.Stash, b.Stash).Entries
	file := stampFrom(os.Lstat(l.repo.StashFile()))
	if !file.exists() {
		// git removes the file with the last entry.
		file = stampFrom(os.Lstat(filepath.Dir(l.repo.StashFile())))
	}
	if file.time().Before(b.Seen.At.Add(-coarsestClock)) {
		return false, nil
	}
	now, err := l.repo.Stash()
	gone := slices.DeleteFunc(slices.Clone(last), func(entry git.Move) bool { return hasEntry(now, entry) })
	if err != nil || len(gone) == 0 && len(now) == len(last) {
		return false, err
	}
	b.Seen.Stash = &Stash{Entries: now}
	if !l.byUser(file.time()) {
		return true, nil
	}
	entries := slices.DeleteFunc(slices.Clone(b.Stash.Entries), func(entry git.Move) bool {
		return !l.crashed && hasEntry(gone, entry)
	})
	for _, entry := range now {
		if !hasEntry(last, entry) && !hasEntry(entries, entry) {
			entries = append(entries, entry)
			b.Seen.Stashed[entry.Commit] = file.time()
		}
	}
	return true, b.holdStash(l.repo, entries)
}

// lastSight returns a file as it was last seen. The stamp is not known of one that had not changed then.
func (l look) lastSight(path string) (sight Sight, stamped bool) {
	if sight, seen := l.baseline.Seen.Files[path]; seen {
		return sight, true
	}
	if work, users := l.baseline.Work[path]; users {
		return Sight{Stamp: work.Stamp, Content: work.Content}, true
	}
	return Sight{Content: l.dirty[path].Head}, false
}

func (l look) files() (changed bool, err error) {
	b := l.baseline
	stamps, users := map[string]stamp{}, map[string]bool{}
	var snapshot git.Snapshot
	for _, path := range keysOf(maps.Keys(l.dirty), maps.Keys(b.Work), maps.Keys(b.Seen.Files)) {
		now := l.scanned(path)
		last, stamped := l.lastSight(path)
		if IsOwn(path) || stamped && now.is(last.Stamp) || now.Mode.IsDir() && last.Stamp.Mode.IsDir() {
			continue
		}
		if _, uncommitted := b.Work[path]; !uncommitted && b.wasIgnored(l.repo, path) {
			continue // It goes under no ref, though git may list it now.
		}
		if _, dirty := l.dirty[path]; !dirty && l.Derailed != "" {
			continue // A rebase may have put its changes aside for a moment.
		}
		users[path] = l.byUser(arrival(l.repo, path, b.At))
		if !users[path] && (l.last || l.skipRestless(path, now)) {
			continue
		}
		stamps[path] = now
		if now.exists() && canBeSaved(l.repo, path, now) {
			snapshot.Paths = append(snapshot.Paths, path)
			b.Seen.Size += now.Size
		}
	}
	contents, err := l.save(snapshot)
	if err != nil {
		return false, err
	}
	for path, now := range stamps {
		// What was written while it was read is left to the next look.
		if stampOf(l.repo, path) != now {
			continue
		}
		if err := l.note(path, Sight{Stamp: now, Content: contents[path]}, users[path]); err != nil {
			return false, err
		}
	}
	return len(stamps) > 0, nil
}

// skipRestless keeps a log that is written all the time from being saved at every look.
func (l look) skipRestless(path string, now stamp) bool {
	const patience = 3
	sight, seen := l.baseline.Seen.Files[path]
	if !seen {
		return false
	}
	sight.Restless++
	if time.Since(now.time()) > lookEvery/2 {
		sight.Restless = 0
	}
	l.baseline.Seen.Files[path] = sight
	return sight.Restless > patience
}

// save adds a commit to the turn's ref.
func (l look) save(snapshot git.Snapshot) (map[string]git.Blob, error) {
	if len(snapshot.Paths)+len(snapshot.Blobs) == 0 {
		return nil, nil
	}
	seen := &l.baseline.Seen
	snapshot.Kind, snapshot.After = "during", seen.Ref
	ref, contents, err := l.repo.Save(snapshot)
	if err != nil {
		return nil, err
	}
	seen.Ref = ref
	if err := noteRoutine(l.repo, ref, seen.Size); err != nil || snapshot.After == "" {
		return contents, err
	}
	return contents, forgetRoutine(l.repo, snapshot.After)
}

func (l look) note(path string, now Sight, users bool) error {
	last, _ := l.lastSight(path)
	_, dirty := l.dirty[path]
	now.Restless, now.Displaced = last.Restless, last.Displaced
	if !users {
		now.Uncommitted = last.Uncommitted
		if dirty && now.Content != (git.Blob{}) && now.Content != l.usersWork(path).Content {
			now.Uncommitted = now.Content
		}
		l.baseline.Seen.Files[path] = now
		return nil
	}
	work, err := l.workBefore(path, last)
	if err != nil {
		return err
	}
	left := last.Content
	if l.crashed && !now.isUnread() {
		left = now.Content
	}
	turns, err := carry(l.repo, work.Content, left, work.Head)
	if err != nil {
		return err
	}
	if turns.overlap && now.Displaced == (git.Blob{}) {
		now.Displaced = work.Content
	}
	l.baseline.Seen.Files[path] = now
	if !dirty && !l.Committed(path) && !work.Overlooked {
		delete(l.baseline.Work, path)
		return nil
	}
	return l.concede(path, work, last, now)
}

// workBefore returns the user's part of a file as it was last seen.
func (l look) workBefore(path string, last Sight) (Work, error) {
	b, work := l.baseline, l.usersWork(path)
	if _, users := b.Work[path]; users || work.Head != (git.Blob{}) {
		return work, nil
	}
	source, err := l.sourceOf(last.Content)
	if err == nil && source != (Work{}) {
		work.Content, err = follow(l.repo, source.Head, source.Content, git.Blob{})
	}
	return work, err
}

// concede adds to the user's version of a file what has changed between two sights.
func (l look) concede(path string, work Work, last, now Sight) (err error) {
	// Of a file that was not read, then or now, the user's lines cannot be told from the turn's.
	whole := work.Unsaved || last.isUnread() || now.isUnread()
	work.Stamp, work.Derived, work.Unsaved = now.Stamp, true, now.isUnread()
	work.First = cmp.Or(work.First, work.Content)
	if whole {
		work.Content = now.Content
	} else if work.Content, err = follow(l.repo, last.Content, now.Content, work.Content); err != nil {
		return err
	}
	l.baseline.setWork(path, work)
	l.baseline.Seen.Conceded[path] = true
	return nil
}

func (l look) indexTime() time.Time { return stampFrom(os.Lstat(l.repo.IndexFile())).time() }

// index takes in what the user has staged, and reports whether there was any.
func (l look) index() (changed bool) {
	b := l.baseline
	for path, work := range b.Work {
		entry, dirty := l.dirty[path]
		// git writes the whole index for any path, so only what changed since the last look is theirs.
		last, seen := b.Seen.Index[path]
		if !seen {
			last = work.Index
		}
		if !dirty || entry.Index == last {
			continue
		}
		b.Seen.Index[path], changed = entry.Index, true
		users := b.Seen.isUsersNow(path) || l.byUser(l.indexTime())
		if users && !l.Committed(path) {
			work.Index, work.Intended = entry.Index, entry.Intended
			b.Work[path] = work
		}
	}
	return changed
}

// copies is [look.files] for the ignored and the large.
func (l look) copies() (changed bool, err error) {
	b := l.baseline
	files := worthCopying(l.repo, l.ignored)
	for _, path := range keysOf(maps.Keys(b.Copies), maps.Keys(b.Seen.Copies), maps.Keys(b.Seen.Files)) {
		_, copied := b.Copies[path]
		if now := stampOf(l.repo, path); copied || now.Size > largestSaved {
			files[path] = now
		}
	}
	for path, now := range files {
		noted, err := l.noteCopy(path, now)
		if err != nil {
			return false, err
		}
		changed = changed || noted
	}
	if !changed {
		return false, nil
	}
	return true, b.prune(l.repo)
}

func (l look) noteCopy(path string, now stamp) (changed bool, err error) {
	b := l.baseline
	last, inDoubt := b.Seen.Copies[path]
	if !inDoubt {
		last = b.Copies[path]
		inDoubt = now != last.Stamp && !l.byUser(arrival(l.repo, path, b.At))
	}
	if l.crashed && !inDoubt && last.File != "" && now != last.Stamp {
		last.Stays = true
		b.Copies[path] = last
		return true, nil
	}
	next := Copy{Stamp: now, File: last.File, Made: last.Made && now == last.Stamp}
	if inDoubt && !now.exists() {
		next.Stamp = last.Stamp // It is put back with the mode and time that it had.
	}
	// One that may still be being written is copied at a later look, unless it is the user's and small.
	smallAndUsers := !inDoubt && now.Size <= largestSaved
	due := smallAndUsers || time.Since(now.time()) >= lookEvery
	if l.last {
		due = !inDoubt
	}
	if due && now.time().After(b.At.Add(-tick)) && last.File != copyFile(path, now) {
		if next, err = copyOf(l.repo, path, now); err != nil {
			return false, err
		}
	}
	switch {
	case next == last && (!inDoubt || b.Seen.Copies[path] == next):
		return false, nil
	case inDoubt:
		b.Seen.Copies[path] = next
	case now.exists():
		b.Copies[path] = next
	default:
		delete(b.Copies, path)
	}
	return true, nil
}

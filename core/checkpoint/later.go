package checkpoint

import (
	"maps"
	"slices"

	"goal/core/git"
)

// Fix settles which files are the turn's, now that the agent has stopped. From here on, a
// scan takes a change to any other for the user's, and lists it in [Changes.Later].
func (c *Changes) Fix() {
	b := c.baseline
	turns := slices.Concat(c.Code(), c.Lost, c.Overlap, c.Stranded)
	b.Seen.Stopped = true
	b.Seen.Turns = setOf(keysOf(slices.Values(turns), maps.Keys(c.LeftOut), maps.Keys(c.parts)))
	// What the agent has staged must not pass for what the user stages next.
	for path := range b.Work {
		if entry, dirty := c.dirty[path]; dirty {
			b.Seen.Index[path] = entry.Index
		}
	}
}

// isUsersNow reports a file that the agent left alone, and can no longer change.
func (s Seen) isUsersNow(path string) bool { return s.Stopped && !s.Turns[path] }

// concedeLater adds to the baseline what has been written since [Changes.Fix] in files that are not the turn's.
// Work that has been wiped out is not among that, so that it is still named.
func (c *Changes) concedeLater(touched map[string]bool) error {
	b := c.baseline
	if !b.Seen.Stopped || c.Derailed != "" {
		return nil
	}
	var snapshot git.Snapshot
	for _, path := range slices.Sorted(maps.Keys(c.stamps)) {
		now := c.stamps[path]
		changed := touched[path]
		if _, users := b.Work[path]; !users {
			changed = !b.wasIgnored(c.repo, path)
		}
		if !changed || !b.Seen.isUsersNow(path) || c.Committed(path) || isRepository(c.repo, path) {
			continue
		}
		c.Later = append(c.Later, path)
		delete(touched, path)
		if now.exists() && canBeSaved(c.repo, path, now) {
			snapshot.Paths = append(snapshot.Paths, path)
			b.Seen.Size += now.Size
		}
	}
	if len(c.Later) > 0 {
		c.unconceded = b.clone()
	}
	l := look{Changes: c}
	contents, err := l.save(snapshot)
	if err != nil {
		return err
	}
	for _, path := range c.Later {
		// All that differs from the user's version is theirs, whatever was seen of it meanwhile.
		b.Seen.Files[path] = Sight{Content: c.usersWork(path).Content, Displaced: b.Seen.Files[path].Displaced}
		if err := l.note(path, Sight{Stamp: c.stamps[path], Content: contents[path]}, true); err != nil {
			return err
		}
	}
	l.byUser = b.Seen.byUser
	l.index()
	return nil
}

// Reclaim makes some of [Changes.Later] the turn's after all, from the next scan on.
func (c *Changes) Reclaim(paths []string) {
	b, before := c.baseline, c.unconceded
	for _, path := range paths {
		b.Seen.Turns[path] = true
		revert(b.Work, before.Work, path)
		revert(b.Seen.Files, before.Seen.Files, path)
		revert(b.Seen.Conceded, before.Seen.Conceded, path)
	}
}

func revert[M ~map[string]T, T any](now, before M, path string) {
	delete(now, path)
	if value, had := before[path]; had {
		now[path] = value
	}
}

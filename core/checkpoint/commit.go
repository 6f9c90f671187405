package checkpoint

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"goal/core/git"
	"goal/core/rules"
)

// Contents gives files by path. Nil stands for no file.
type Contents map[string][]byte

// Request is what a checkpoint says, and which of goal's own files it holds.
type Request struct {
	Message Message
	// OwnSubject replaces a subject that the commit-msg hook refuses.
	OwnSubject string
	// Own is committed as given, whatever the work tree holds.
	Own Contents
	// Blobs is other files to commit, likewise.
	Blobs     map[string]git.Blob
	SkipHooks bool
}

func (r Request) draft(repo *git.Repo) (git.Draft, error) {
	d := git.Draft{Message: r.Message.String(), Blobs: map[string]git.Blob{}, SkipHooks: r.SkipHooks}
	maps.Copy(d.Blobs, r.Blobs)
	if fallback := r.Message; r.OwnSubject != "" && r.OwnSubject != fallback.Subject {
		fallback.Subject, fallback.Body = r.OwnSubject, fallback.Subject+"\n\n"+fallback.Body
		d.Fallback = fallback.String()
	}
	for path, content := range r.Own {
		// Taking a file from the work tree spares a process.
		if onDisk, err := os.ReadFile(repo.Abs(path)); err == nil && content != nil && bytes.Equal(onDisk, content) {
			d.Paths = append(d.Paths, path)
			continue
		}
		blob, err := repo.Store(path, content)
		if err != nil {
			return d, err
		}
		d.Blobs[path] = blob
	}
	return d, nil
}

// Commit makes a checkpoint that holds only the request's files, and returns its id.
func Commit(ctx context.Context, repo *git.Repo, r Request) (string, error) {
	if operation := repo.Operation(); operation != "" {
		return "", &BusyError{Operation: operation}
	}
	d, err := r.draft(repo)
	if err != nil {
		return "", err
	}
	if d.Staged, err = repo.Staged(); err != nil {
		return "", err
	}
	if err := repo.Commit(ctx, d); err != nil {
		return "", err
	}
	head, err := repo.Head()
	return head.Commit, err
}

// Commit makes the turn's checkpoint and returns its id, or "" when there was
// nothing to commit. Whether or not that works, the user's work is left staged
// as it was.
func (c *Changes) Commit(ctx context.Context, r Request) (string, error) {
	// This comes first, so that no crash after the commit can skip it.
	if err := c.restage(true); err != nil {
		return "", err
	}
	r.Blobs = c.reversed
	d, err := r.draft(c.repo)
	if err != nil {
		return "", err
	}
	d.Glanced = c.Glanced
	for _, path := range c.Paths {
		entry := c.dirty[path]
		switch _, divided := c.parts[path]; {
		case divided:
		case entry.Index == (git.Blob{}) && !entry.Unstaged && stampOf(c.repo, path).exists():
			// git rm --cached has taken out a file that is now ignored, and may still be on disk.
			d.Blobs[path] = git.Blob{}
		default:
			d.Paths = append(d.Paths, path)
		}
	}
	if len(c.Paths)+len(d.Paths)+len(d.Blobs)+c.Commits == 0 {
		return "", nil
	}
	for path, entry := range c.dirty {
		// The commit has the turn's part, and the index keeps the user's on top of it.
		if part, divided := c.parts[path]; divided {
			entry.Head = part
		}
		if entry.Staged() {
			d.Staged = append(d.Staged, git.Change{Path: path, Old: entry.Head, New: entry.Index})
		}
	}
	onto, stamps := c.head.Commit, map[string]stamp{}
	hooked := !r.SkipHooks && c.repo.HasCommitHooks()
	if hooked {
		stamps = c.stampDirty() // Files may have been put back since the scan.
	}
	if err := c.repo.Commit(ctx, d); err != nil {
		return "", errors.Join(err, c.restageReversed(), c.Restage())
	}
	if err := c.restageReversed(); err != nil {
		return "", err
	}
	if c.head, err = c.repo.Head(); err == nil && hooked {
		c.Retouched, err = c.retouched(onto, stamps)
	}
	return c.head.Commit, err
}

// retouched reports whether any file has been written since stamps were taken of the changed ones.
func (c *Changes) retouched(onto string, stamps map[string]stamp) (bool, error) {
	status, err := c.repo.Status()
	committed, committedErr := c.repo.Changes(onto, c.head.Commit)
	paths := slices.Collect(maps.Keys(stamps))
	for _, entry := range status.Entries {
		paths = append(paths, strings.TrimSuffix(entry.Path, "/"))
	}
	return slices.ContainsFunc(slices.AppendSeq(paths, maps.Keys(git.After(committed))), func(path string) bool {
		before, known := stamps[path]
		return !IsOwn(path) && (!known || before != stampOf(c.repo, path))
	}), errors.Join(err, committedErr)
}

// Reverse commits only what undoes changes to protected and unaccepted files in commits that
// could not be rewritten, being pushed or derailed, where no checkpoint could be made to hold that. It
// skips hooks: the content was committed before, and no hook may keep a
// weakened finish line on the branch.
func (c *Changes) Reverse(ctx context.Context, r Request) error {
	r.Own, r.SkipHooks = maps.Clone(r.Own), true
	maps.DeleteFunc(r.Own, func(path string, _ []byte) bool { return !c.Committed(path) })
	if len(r.Own)+len(c.reversed) == 0 {
		return nil
	}
	r.Message = Message{
		Name:    r.Message.Name,
		ID:      r.Message.ID,
		Step:    rules.StepEdit,
		Subject: OwnSubject("put back files that the agent may not change"),
	}
	r.Blobs = c.reversed
	_, err := Commit(ctx, c.repo, r)
	return errors.Join(err, c.restageReversed())
}

// Next returns the baseline of a turn that follows this one at once, which
// spares a scan. It returns nil when the turn changed whose the files are.
func (c *Changes) Next() *Baseline {
	b := c.baseline
	mixed := len(c.LeftOut) + len(c.parts) + len(c.Lost) + len(c.Secrets) + len(b.Seen.Conceded) + len(c.history.others)
	if mixed > 0 || c.Derailed != "" {
		return nil
	}
	// A hook may have reformatted the user's files, which does not make them the next turn's.
	now := stamper(c.repo)
	for path, work := range b.Work {
		if work.Derived || !now(path).is(work.Stamp) {
			return nil
		}
	}
	next := &Baseline{Head: c.head, At: c.at, Work: b.Work, Submodules: b.Submodules, Saved: b.Saved, Stash: b.Stash}
	next.scanned = b.scanned
	if next.guard(c.repo, c.ignored) != nil {
		return nil // Taking one afresh will say what is wrong.
	}
	return next
}

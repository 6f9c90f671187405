package checkpoint

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"os"
	"slices"

	"goal/core/git"
)

// Contents gives files by path. Nil stands for no file.
type Contents map[string][]byte

// Request is what a checkpoint says, and which of goal's own files it holds.
type Request struct {
	Message Message
	// OwnSubject replaces a subject that the commit-msg hook refuses.
	OwnSubject string
	// Own is committed as given, whatever the work tree holds.
	Own       Contents
	SkipHooks bool
}

func (r Request) draft(repo *git.Repo) (git.Draft, error) {
	d := git.Draft{Message: r.Message.String(), Blobs: map[string]git.Blob{}, SkipHooks: r.SkipHooks}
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

// Commit makes a checkpoint that holds only goal's own files and the given
// paths of the work tree, and returns its id.
func Commit(ctx context.Context, repo *git.Repo, r Request, paths ...string) (string, error) {
	if operation := repo.Operation(); operation != "" {
		return "", &BusyError{operation}
	}
	d, err := r.draft(repo)
	if err != nil {
		return "", err
	}
	d.Paths = append(d.Paths, paths...)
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
	d, err := r.draft(c.repo)
	if err != nil {
		return "", err
	}
	d.Paths = append(d.Paths, c.Paths...)
	maps.Copy(d.Blobs, c.reversed)
	if len(d.Paths)+len(d.Blobs) == 0 {
		return "", c.Restage()
	}
	for path, entry := range c.dirty {
		if entry.Staged() {
			d.Staged = append(d.Staged, git.Change{Path: path, Old: entry.Head, New: entry.Index})
		}
	}
	if err := errors.Join(c.repo.Commit(ctx, d), c.Restage()); err != nil {
		return "", err
	}
	c.head, err = c.repo.Head()
	return c.head.Commit, err
}

// Reverse commits only what undoes the agent's own commits of protected and
// unaccepted files, after a hook has refused the checkpoint that held it. It
// skips hooks: the content was committed before, and no hook may keep a
// weakened finish line on the branch.
func (c *Changes) Reverse(ctx context.Context, r Request) error {
	r.Own, r.SkipHooks = maps.Clone(r.Own), true
	maps.DeleteFunc(r.Own, func(path string, _ []byte) bool { return !c.Committed(path) })
	if len(r.Own)+len(c.reversed) == 0 {
		return nil
	}
	r.Message = Message{Name: r.Message.Name, ID: r.Message.ID, Step: StepEdit, Subject: OwnSubject("put back files that the agent may not change")}
	d, err := r.draft(c.repo)
	if err != nil {
		return err
	}
	maps.Copy(d.Blobs, c.reversed)
	if d.Staged, err = c.repo.Staged(); err != nil {
		return err
	}
	return errors.Join(c.repo.Commit(ctx, d), c.Restage())
}

// Restage stages the user's work as it was before the turn.
func (c *Changes) Restage() error { return c.repo.StageBlobs(c.usersIndex()) }

// Next returns the baseline of a turn that follows this one at once, which
// spares a scan. It returns nil when that would take one anyway.
func (c *Changes) Next() *Baseline {
	if len(c.LeftOut) > 0 || c.Derailed != "" {
		return nil
	}
	next := *c.baseline
	next.Head, next.Work = c.head, maps.Clone(next.Work)
	for _, path := range slices.Concat(c.Shared, c.Lost) {
		delete(next.Work, path)
	}
	return &next
}

package checkpoint

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"goal/core/git"
	"goal/core/secret"
)

// Changes is what happened in the work tree since a baseline.
type Changes struct {
	// Derailed says how the history was left unfit for a checkpoint, if it was.
	Derailed string
	// Foreign is set when the history now differs in more than commits of the turn's.
	Foreign bool
	// Paths is the turn's uncommitted changes.
	Paths []string
	// Shared is the files that hold work of both. The checkpoint has only the turn's lines.
	Shared []string
	// Overlap is those in which the turn changed or removed lines of the user's.
	Overlap []string
	// Lost is the user's work that the turn wiped out.
	Lost []string
	// Conceded is the files in which a change during the turn was the user's.
	Conceded []string
	// Later is those that this scan found to have changed since [Changes.Fix].
	Later []string
	// LeftOut gives the reason for each file that must not be committed.
	LeftOut map[string]string
	// Secrets is what keeps files out of the checkpoint until the agent has mended them.
	Secrets []Secret
	// Stranded is the submodules and new repositories inside which the turn left work.
	Stranded []string
	// Own is goal's own files that differ from HEAD or that the agent committed.
	Own []string
	// Retouched is set once the hooks of the checkpoint have changed files.
	Retouched bool
	// Glanced is set when the tracked files were not all looked at.
	Glanced bool
	// Commits counts the agent's own commits since the last of anyone else's, along first parents.
	Commits int
	Mended

	repo     *git.Repo
	baseline *Baseline
	screen   secret.Screen
	at       time.Time
	head     git.Head
	dirty    map[string]git.Entry
	ignored  []string
	// submodules is those with changed files inside.
	submodules []string
	history    history
	sources    func() sources
	// stamps is of the files in dirty, as the scan found them.
	stamps map[string]stamp
	// contents is the versions on disk that have been stored.
	contents map[string]git.Blob
	// parts is what the checkpoint holds of the files that it cannot take whole.
	parts map[string]git.Blob
	// reversed is what the checkpoint holds for committed paths that were put back.
	reversed map[string]git.Blob
	// unconceded is the baseline without the changes in Later.
	unconceded *Baseline
}

// Mended is what a scan found that the turn had done to the user's things, and put right.
type Mended struct {
	// Restored is the ignored files that were deleted, and are back.
	Restored []string
	// Replaced is the ignored and large files that are no longer as they were.
	Replaced []Replaced
	// Restashed is set when entries were put back in the stash.
	Restashed bool
	// Unstashed is the refs to which the turn's own entries were moved.
	Unstashed []string
	Rewritten *Rewritten
	// Published is the files that the agent may not commit, but has pushed.
	Published []string
}

// Scan tells the turn's changes from the user's with one pass over the work tree. It puts
// back the user's stash and ignored files, and rewrites the agent's commits where it must.
// The baseline takes in what is found to be the user's. Protect is the patterns of protected paths.
func (b *Baseline) Scan(repo *git.Repo, screen secret.Screen, protect []string) (*Changes, error) {
	return b.scan(repo, screen, protect, b.survey)
}

// surveyor is a way to read the state of the work tree.
type surveyor func(*git.Repo) (*Changes, error)

func (b *Baseline) scan(repo *git.Repo, screen secret.Screen, protect []string, survey surveyor) (*Changes, error) {
	c, err := b.lastLook(repo, survey)
	if err != nil {
		return nil, err
	}
	c.screen = b.Screen(repo, screen)
	if err := c.mend(protect); err != nil {
		return nil, err
	}
	if c.Rewritten != nil || len(c.Restored) > 0 {
		mended := c
		if c, err = b.survey(repo); err != nil {
			return nil, err
		}
		c.Mended, c.screen, c.Derailed = mended.Mended, mended.screen, mended.Derailed
	}
	return c, c.divide()
}

// Losses is [Baseline.Scan] for a turn that gets no checkpoint, beside which the user may
// well be working. It only puts right the stash and the ignored files.
func (b *Baseline) Losses(repo *git.Repo) (*Changes, error) {
	c, err := b.lastLook(repo, b.survey)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(c.mendCopied(), c.markMade(), c.mendStash()); err != nil || c.Derailed != "" {
		return c, err
	}
	return c, c.divide()
}

// Written returns what has been written since the baseline, as the next one is to have it. It changes nothing.
func (b *Baseline) Written(repo *git.Repo) (Unfinished, error) {
	c, err := b.lastLook(repo, b.survey)
	if err != nil {
		return nil, err
	}
	if err := c.divide(); err != nil {
		return nil, err
	}
	return c.Unfinished(false)
}

func (b *Baseline) lastLook(repo *git.Repo, survey surveyor) (*Changes, error) {
	*b = *b.clone()
	repo.AwaitRebase()
	c, err := survey(repo)
	if err == nil && c.Derailed == "" && len(b.Seen.Idle) > 0 {
		_, err = look{Changes: c, byUser: b.Seen.byUser, last: true}.run()
	}
	b.Seen.At = time.Time{}
	return c, err
}

// survey reads the state of the work tree, and takes others' commits into the baseline.
func (b *Baseline) survey(repo *git.Repo) (*Changes, error) {
	at := time.Now()
	status, err := repo.StatusWithIgnored()
	if err != nil {
		return nil, err
	}
	b.scanned = at
	return b.changesIn(repo, status, at)
}

func (b *Baseline) changesIn(repo *git.Repo, status git.Status, at time.Time) (_ *Changes, err error) {
	c := &Changes{
		LeftOut: map[string]string{}, repo: repo, baseline: b, at: at,
		head: status.Head, dirty: entriesOf(status), ignored: status.Ignored, submodules: status.Submodules,
		contents: map[string]git.Blob{}, parts: map[string]git.Blob{}, reversed: map[string]git.Blob{},
	}
	c.stamps, c.sources = c.stampDirty(), sync.OnceValue(c.findSources)
	if c.Derailed = c.halfDone(); c.Derailed != "" {
		return c, nil
	}
	if c.history, err = b.history(repo, c.head); err != nil {
		return nil, err
	}
	c.Commits = c.history.onTop()
	switch {
	case c.head.Branch != b.Head.Branch:
		c.Derailed = fmt.Sprintf("the work tree was moved from %s to %s", placeOf(b.Head), placeOf(c.head))
		c.Foreign = true
	case !c.history.descends && !c.history.rebased:
		c.Derailed = "the history was rewritten"
		// Anything but an amend or a squash may be the user's own rebase or reset.
		c.Foreign = !repo.MadeAfresh(c.head, b.Head.Commit)
	default:
		return c, b.advance(repo, c.history.others)
	}
	return c, nil
}

func (c *Changes) halfDone() string {
	if operation := c.repo.Operation(); operation != "" {
		return "a " + operation + " was left half done"
	}
	for _, entry := range c.dirty {
		if entry.Conflict {
			return "a conflict was left unresolved in " + entry.Path
		}
	}
	return ""
}

func placeOf(head git.Head) string {
	if head.Branch == "" {
		return "a detached HEAD"
	}
	return "branch " + head.Branch
}

func (c *Changes) mend(protect []string) error {
	if err := errors.Join(c.mendCopied(), c.markMade(), c.mendStash()); err != nil {
		return err
	}
	if err := c.concedeStashed(); err != nil {
		return err
	}
	c.sources = sync.OnceValue(c.findSources) // The user's work may have grown since it was last asked for.
	// What a rebase has made again may be the user's own commits.
	if c.Foreign && !c.history.descends {
		return nil
	}
	return c.rewriteCommits(protect)
}

// held lists the files that a secret keeps out of the checkpoint.
func (c *Changes) held() (paths []string) {
	for _, secret := range c.Secrets {
		paths = append(paths, secret.Path)
	}
	return slices.Compact(paths)
}

// Undivided lists the files in which the turn's change stays uncommitted, since it cannot be told from the user's.
func (c *Changes) Undivided() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.LeftOut)), func(path string) bool {
		return c.LeftOut[path] != isIndivisible
	})
}

// Code lists every file that the turn changed, committed or not, goal's own aside.
func (c *Changes) Code() []string {
	paths := keysOf(slices.Values(c.Paths), slices.Values(c.held()), maps.Keys(c.history.agents))
	return slices.DeleteFunc(paths, func(path string) bool {
		_, reversed := c.reversed[path]
		return IsOwn(path) || reversed
	})
}

// Arrived is [Baseline.Arrived] as the scan found it.
func (c *Changes) Arrived() []string {
	if c.head.Branch != c.baseline.Head.Branch {
		return nil
	}
	return c.history.arrived()
}

// stampDirty stamps the changed files, goal's own aside.
func (c *Changes) stampDirty() map[string]stamp {
	stamps, now := make(map[string]stamp, len(c.dirty)), stamper(c.repo)
	for path := range c.dirty {
		if !IsOwn(path) {
			stamps[path] = now(path)
		}
	}
	return stamps
}

// Same reports whether no file was written between two scans.
func (c *Changes) Same(earlier *Changes) bool {
	return c.head == earlier.head && maps.Equal(c.stamps, earlier.stamps)
}

// Committed reports whether the agent's own commits changed a path.
func (c *Changes) Committed(path string) bool {
	_, committed := c.history.agents[path]
	return committed
}

// Head is where the work tree stands: after [Changes.Commit], on the checkpoint.
func (c *Changes) Head() git.Head { return c.head }

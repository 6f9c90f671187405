package integrate

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/event"
	"goal/core/git"
	"goal/core/rules"
	"goal/core/workspace"
)

// shortestTerm leaves time for a renewal to reach the remote.
const shortestTerm = 15 * time.Second

// Remote is the branch that a work tree pushes to. Of its methods only merge touches the work tree.
type Remote struct {
	ws           *workspace.Workspace
	name, branch string
	leases       *leases
	skipHooks    bool
	hookTimeout  time.Duration
	// tip is where the remote's branch was last seen, or "" if it has none.
	tip string
}

// OpenRemote finds where a work tree's checkpoints go.
func OpenRemote(ws *workspace.Workspace, v *workspace.View) (*Remote, error) {
	branch := SharedBranch(ws.Repo)
	if branch == "" {
		return nil, rules.Stopf(rules.Invalid,
			"HEAD is detached, so --push has no branch: check one out, or name it in GOAL_BRANCH")
	}
	name := ws.Repo.RemoteFor(branch)
	if name == "" {
		return nil, rules.Stopf(rules.Invalid, "there is no remote to push to: add one with `git remote add origin URL`")
	}
	host, _ := os.Hostname() // It only adds to what tells clones apart.
	r := &Remote{ws: ws, name: name, branch: branch, skipHooks: !v.Defaults.Goal.CommitHooks}
	r.hookTimeout = v.Defaults.Goal.CheckTimeout
	r.leases = &leases{
		refs: r, clock: ws.Clock, branch: branch, holder: ws.Session + "@" + host,
		term: max(v.Defaults.Lease, shortestTerm), held: map[string]string{}, memos: map[string]memo{},
		progress: func(name string) rules.Progress {
			record, _ := ws.Store.Record(name) // The next pass reports a damaged one.
			return record.Progress
		},
	}
	return r, ws.Store.ChangeCheckout(func(c *workspace.Checkout) {
		c.ID = cmp.Or(c.ID, rand.Text())
		// A clone that was copied, as by a CI cache or an image, is another clone.
		r.leases.checkout = rules.Digest(c.ID, host, ws.Repo.Root)
	})
}

// Take takes a name's lease from whichever clone has it, which can then push no more.
func (r *Remote) Take(ctx context.Context, name string) error { return r.leases.claim(ctx, name, true) }

func (r *Remote) read(ctx context.Context, ref string) (commit, message string, err error) {
	commit, err = r.ws.Repo.Fetch(ctx, r.name, ref, ref)
	if err != nil {
		return "", "", err
	}
	err = r.ws.Repo.Walk(commit, func(c git.Commit) bool {
		message = c.Message
		return false
	})
	return commit, message, err
}

func (r *Remote) note(message string) (string, error) { return r.ws.Repo.Note(message) }

func (r *Remote) update(ctx context.Context, updates ...git.Update) error {
	return r.ws.Repo.Push(ctx, r.name, updates...)
}

// SharedBranch is the branch that is checked out or, on a detached HEAD, the one that CI names. It may be empty.
func SharedBranch(repo *git.Repo) string {
	if head, err := repo.Head(); err == nil && head.Branch != "" {
		return head.Branch
	}
	branch := cmp.Or(
		os.Getenv("GOAL_BRANCH"),
		os.Getenv("GITHUB_HEAD_REF"),
		os.Getenv("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME"),
		os.Getenv("CI_COMMIT_BRANCH"),
		os.Getenv("BUILDKITE_BRANCH"),
		os.Getenv("CIRCLE_BRANCH"),
		os.Getenv("BRANCH_NAME"),
	)
	if os.Getenv("GITHUB_REF_TYPE") != "tag" {
		branch = cmp.Or(branch, os.Getenv("GITHUB_REF_NAME"))
	}
	return branch
}

func (r *Remote) fetch(ctx context.Context, branch string) (string, error) {
	return r.ws.Repo.Fetch(ctx, r.name, "refs/heads/"+branch, "refs/remotes/"+r.name+"/"+branch)
}

// fetchBranch looks at what others have pushed.
func (r *Remote) fetchBranch(ctx context.Context) error {
	tip, err := r.fetch(ctx, r.branch)
	if err == nil {
		r.tip = tip
	}
	return err
}

// merge brings the tip of one of the remote's branches into HEAD. On a conflict it changes
// nothing and returns a [git.Conflict].
func (r *Remote) merge(ctx context.Context, branch, tip string, emit event.Sink) error {
	head, err := r.ws.Repo.Head()
	if err != nil {
		return err
	}
	if has, err := r.ws.Repo.Descends(head.Commit, tip); has || err != nil {
		return err
	}
	// Giving a failed merge up would give up the user's own with it.
	if operation := r.ws.Repo.Operation(); operation != "" {
		return &checkpoint.BusyError{Operation: operation}
	}
	stale, err := findOvertaken(r.ws.Repo, head.Commit, tip)
	if err != nil {
		return err
	}
	settle := func() (map[string]git.Blob, error) {
		code, err := stale.giveWay(r.ws.Repo, emit)
		if err != nil {
			return nil, err
		}
		versions, err := r.ws.Settler(tip, emit)()
		if err != nil {
			return nil, err
		}
		maps.Copy(versions, code)
		return versions, nil
	}
	subject := checkpoint.OwnSubject(fmt.Sprintf("merge %s/%s", r.name, branch))
	// Half a merge, with a goal's file gone and its progress yet to go, would read as a clear.
	return r.ws.Store.Locked(func() error {
		return r.ws.Repo.Merge(ctx, git.Merge{Commit: tip, Message: subject, Settle: settle, SkipHooks: r.skipHooks})
	})
}

// has reports whether the branch is known to be at a commit, so that there is nothing to push.
func (r *Remote) has(commit string) bool { return commit == "" || commit == r.tip }

// derailed says what is wrong with a commit while a derailed turn's goal is
// still blocked, or while that turn is in its history and unpushed.
func (r *Remote) derailed(v *workspace.View, commit string) (string, error) {
	if fresh := r.ws.Derailed(); fresh != "" {
		return fresh, nil
	}
	checkout, err := r.ws.Store.Checkout()
	for name, left := range checkout.Derailed {
		if left.Commit == "" {
			continue
		}
		// An amend gives the same files another commit.
		if g, _ := v.Goal(name); g != nil && g.Progress.Blocked != "" { // A broken goal is reported by itself.
			return left.Reason, nil
		}
		// git fails only for a commit that is gone, and so in no history.
		carried, _ := r.ws.Repo.Descends(commit, left.Commit)
		if pushed, _ := r.ws.Repo.Descends(r.tip, left.Commit); carried && !pushed {
			return left.Reason, nil
		}
	}
	return "", err
}

// unpushed names all that has one of these steps in HEAD and not on the remote's branch.
func (r *Remote) unpushed(steps ...rules.Step) ([]string, error) {
	head, err := r.ws.Repo.Head()
	if err != nil || r.tip == "" || r.has(head.Commit) {
		return nil, err
	}
	messages, err := checkpoint.Between(r.ws.Repo, r.tip, "HEAD")
	var names []string
	for _, m := range messages {
		if slices.Contains(steps, m.Step) && config.ValidName(m.Name) == nil && !slices.Contains(names, m.Name) {
			names = append(names, m.Name)
		}
	}
	// A goal's own branch carries the history of other goals, which is not its to answer for.
	if own := Resident(r.ws); own != "" {
		names = slices.DeleteFunc(names, func(name string) bool { return name != own })
	}
	return names, err
}

// push moves the branch on to a commit, only while every lease that this clone
// took is still its own. It returns [git.ErrMoved] if others have pushed first.
func (r *Remote) push(ctx context.Context, commit string) error {
	err := r.send(ctx, r.branch, commit)
	if errors.Is(err, git.ErrMoved) {
		// They may have built on this very commit, if the answer to an earlier try was lost.
		if err := r.fetchBranch(ctx); err != nil {
			return err
		}
		if landed, err := r.ws.Repo.Descends(r.tip, commit); landed || err != nil {
			return err
		}
	} else if err == nil {
		r.tip = commit
	}
	return err
}

// pushAside sends a commit to a branch of the first name's own, which it returns, and has the leases of all say so.
func (r *Remote) pushAside(ctx context.Context, names []string, commit string, why cause) (branch string, err error) {
	before := map[string]memo{}
	for _, name := range names {
		before[name] = r.leases.memo(name)
	}
	// An earlier detour or a work tree may have the first branch, and nothing is pushed by force.
	own := SiteOf(names[0]).Branch
	branches := []string{cmp.Or(before[names[0]].Branch, own), own + "-" + commit[:7]}
	for _, branch = range slices.DeleteFunc(branches, func(branch string) bool { return branch == r.branch }) {
		for name, was := range before {
			r.leases.setMemo(name, memo{Tally: was.Tally, detour: detour{Branch: branch, Cause: why}})
		}
		if err = r.send(ctx, branch, commit); !errors.Is(err, git.ErrMoved) {
			break
		}
	}
	if err != nil {
		for name, was := range before {
			r.leases.setMemo(name, was)
		}
	}
	return branch, err
}

// unmerged reports whether the remote has a branch that has been merged neither here nor there.
func (r *Remote) unmerged(ctx context.Context, branch string) (bool, error) {
	tip, err := r.fetch(ctx, branch)
	if err != nil || tip == "" {
		return false, err
	}
	if merged, err := r.ws.Repo.Descends("HEAD", tip); merged || err != nil {
		return false, err
	}
	if err := r.fetchBranch(ctx); err != nil {
		return false, err
	}
	merged, err := r.ws.Repo.Descends(r.tip, tip)
	return !merged, err
}

// Adopt makes a local branch of the remote's, unless there is one or it has been merged.
func (r *Remote) Adopt(ctx context.Context, site Site) error {
	branch := site.Branch
	if r.ws.Repo.Resolve("refs/heads/"+branch) != "" {
		return nil
	}
	if unmerged, err := r.unmerged(ctx, branch); !unmerged || err != nil {
		return err
	}
	_, err := r.ws.Repo.Fetch(ctx, r.name, "refs/heads/"+branch, "refs/heads/"+branch)
	return err
}

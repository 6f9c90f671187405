// Package remote shares a branch's goals between clones, with git as the only
// coordinator: checkpoints are pushed, and each goal is leased to one clone.
package remote

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"os"
	"sync"
	"time"

	"goal/core/checkpoint"
	"goal/core/git"
	"goal/core/lifecycle"
	"goal/core/state"
	"goal/core/workspace"
)

// pushTries bounds a race with other clones that push to the same branch.
const pushTries = 30

// Remote is the branch that a work tree pushes to.
type Remote struct {
	ws           *workspace.Workspace
	name, branch string
	checkout     string
	term         time.Duration
	skipHooks    bool
	// pushed is the last commit that the remote is known to have.
	pushed string

	// mu keeps a lease's renewals and its pushes from racing each other.
	mu     sync.Mutex
	leases map[string]*lease
}

// Open finds where a work tree's checkpoints go.
func Open(ws *workspace.Workspace, v *workspace.View) (*Remote, error) {
	head, err := ws.Repo.Head()
	if err != nil {
		return nil, err
	}
	r := &Remote{ws: ws, branch: cmp.Or(head.Branch, branchFromCI()), term: v.Defaults.Lease, skipHooks: !v.Defaults.Goal.CommitHooks, leases: map[string]*lease{}}
	if r.branch == "" {
		return nil, lifecycle.Stopf(lifecycle.Invalid, "HEAD is detached, so --push has no branch: check one out, or name it in GOAL_BRANCH")
	}
	if r.name = cmp.Or(ws.Repo.Config("branch."+r.branch+".remote"), "origin"); ws.Repo.Config("remote."+r.name+".url") == "" {
		return nil, lifecycle.Stopf(lifecycle.Invalid, "there is no remote to push to: add one with `git remote add origin URL`")
	}
	return r, ws.Store.ChangeCheckout(func(c *state.Checkout) {
		c.ID = cmp.Or(c.ID, rand.Text())
		r.checkout = c.ID
	})
}

func branchFromCI() string {
	branch := cmp.Or(os.Getenv("GOAL_BRANCH"), os.Getenv("GITHUB_HEAD_REF"), os.Getenv("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME"),
		os.Getenv("CI_COMMIT_BRANCH"), os.Getenv("BUILDKITE_BRANCH"), os.Getenv("CIRCLE_BRANCH"), os.Getenv("BRANCH_NAME"))
	if os.Getenv("GITHUB_REF_TYPE") != "tag" {
		branch = cmp.Or(branch, os.Getenv("GITHUB_REF_NAME"))
	}
	return branch
}

// Pull merges what others have pushed. On a conflict it changes nothing and
// returns a [git.Conflict].
func (r *Remote) Pull(ctx context.Context) error {
	theirs, err := r.ws.Repo.Fetch(ctx, r.name, "refs/heads/"+r.branch, "refs/remotes/"+r.name+"/"+r.branch)
	if err != nil || theirs == "" {
		return err
	}
	r.pushed = theirs
	head, err := r.ws.Repo.Head()
	if err != nil {
		return err
	}
	if has, err := r.ws.Repo.Descends(head.Commit, theirs); has || err != nil {
		return err
	}
	subject := checkpoint.OwnSubject(fmt.Sprintf("merge %s/%s", r.name, r.branch))
	return r.ws.Repo.Merge(ctx, git.Merge{Commit: theirs, Message: subject, SkipHooks: r.skipHooks})
}

// Push sends the branch, merging with others' pushes as need be, and only while
// every lease that this clone took is still its own.
func (r *Remote) Push(ctx context.Context) error {
	for try := range pushTries {
		if err := r.PushAsIs(ctx); !errors.Is(err, git.ErrMoved) {
			return err
		}
		time.Sleep(mathrand.N(time.Duration(try+1) * 20 * time.Millisecond))
		if err := r.Pull(ctx); err != nil {
			return err
		}
	}
	return fmt.Errorf("others kept pushing to %s first, %d times: run goal again", r.branch, pushTries)
}

// PushAsIs is Push without the merging: it returns [git.ErrMoved] if the branch has moved.
func (r *Remote) PushAsIs(ctx context.Context) error { return r.push(ctx, r.branch) }

// PushAside sends HEAD to a goal's own branch, and returns that branch.
func (r *Remote) PushAside(ctx context.Context, name string) (string, error) {
	branch := "goal/" + name
	err := r.push(ctx, branch)
	if errors.Is(err, git.ErrMoved) {
		// An earlier conflict has that name, and nothing is pushed by force.
		branch += "-" + workspace.Digest(rand.Text())[:6]
		err = r.push(ctx, branch)
	}
	return branch, err
}

func (r *Remote) push(ctx context.Context, branch string) error {
	head, err := r.ws.Repo.Head()
	if err != nil || head.Commit == "" || head.Commit == r.pushed && branch == r.branch {
		return err
	}
	err = r.renew(ctx, git.Update{Ref: "refs/heads/" + branch, Commit: head.Commit})
	if err == nil && branch == r.branch {
		r.pushed = head.Commit
	}
	return err
}

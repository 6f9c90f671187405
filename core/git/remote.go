package git

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"
)

const networkTimeout = 5 * time.Minute

// ErrMoved means that a remote ref was not where a push expected it.
var ErrMoved = errors.New("the remote has moved on")

// Update is one ref to change on a remote.
type Update struct {
	Ref string
	// Commit is empty to delete the ref.
	Commit string
	// Swap makes the update a compare-and-swap against Expect, which is empty
	// for no ref. Otherwise only a fast-forward is accepted.
	Swap   bool
	Expect string
	// Asked is set once [Repo.AskPrePush] has agreed to it.
	Asked bool
}

func (r *Repo) online(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, networkTimeout)
	defer cancel()
	return r.committing(false, args...).with("GIT_TERMINAL_PROMPT=0").output(ctx)
}

// Push makes all the updates or none. Hooks run only for a branch that they have not been asked about.
func (r *Repo) Push(ctx context.Context, remote string, updates ...Update) error {
	options, verify := []string{"push", "--porcelain", "--atomic", "--no-follow-tags"}, "--no-verify"
	var specs []string
	for _, update := range updates {
		if update.Swap {
			options = append(options, "--force-with-lease="+update.Ref+":"+update.Expect)
		} else {
			if !update.Asked {
				verify = "--verify"
			}
			// A branch that names a submodule's commit which nobody else has cannot be checked out.
			if r.Config("push.recurseSubmodules") == "" {
				options = append(options, "--recurse-submodules=check")
			}
		}
		specs = append(specs, update.Commit+":"+update.Ref)
	}
	out, err := r.online(ctx, append(append(options, verify, "--", remote), specs...)...)
	failure, failed := errors.AsType[*Error](err)
	if !failed {
		return err
	}
	// The last three are how servers word losing a race for a ref.
	for _, sign := range []string{
		"(fetch first)", "(non-fast-forward)", "(stale info)",
		"cannot lock ref", "incorrect old value", "reference already exists",
	} {
		if strings.Contains(out+failure.Output, sign) {
			return ErrMoved
		}
	}
	failure.Output += "\n" + strings.TrimSpace(out)
	if said := rejection(failure); policy.MatchString(said) {
		return &Forbidden{Output: said}
	}
	return failure
}

// Note makes a commit that holds only a message, to hang on a remote's ref.
func (r *Repo) Note(message string) (string, error) {
	tree, err := r.git("mktree").text()
	if err != nil {
		return "", err
	}
	return r.commitTree(tree, message, nil)
}

// RemoteFor names the remote that a branch is pushed to, or "" if that is not clear.
func (r *Repo) RemoteFor(branch string) string {
	listed, _ := r.git("remote").text() // With no answer there is no remote to use.
	remotes := strings.Fields(listed)
	if len(remotes) == 1 {
		return remotes[0]
	}
	for _, name := range []string{
		r.Config("branch." + branch + ".pushRemote"),
		r.Config("remote.pushDefault"),
		r.Config("branch." + branch + ".remote"),
		"origin",
	} {
		if slices.Contains(remotes, name) {
			return name
		}
	}
	return ""
}

// DefaultBranch asks a remote which branch its HEAD is on.
func (r *Repo) DefaultBranch(ctx context.Context, remote string) (string, error) {
	out, err := r.online(ctx, "ls-remote", "--symref", "--", remote, "HEAD")
	branch, _, _ := strings.Cut(strings.TrimPrefix(out, "ref: refs/heads/"), "\t")
	return branch, err
}

// PushURL is where a remote's pushes go.
func (r *Repo) PushURL(remote string) (string, error) {
	return r.git("remote", "get-url", "--push", "--", remote).text()
}

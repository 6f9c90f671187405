package git

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"strings"
)

// Proposal is work to show on a branch for review, without the files that only tools read.
type Proposal struct {
	// Work has the files. Base is the tip of the branch that they are meant for.
	Work, Base string
	// Tip is where the branch for review is, or "" if there is none yet. Work must hold its changes.
	Tip string
	// Private reports the paths whose changes in Work are left out.
	Private func(path string) bool
	// Drop lists paths that the branch deletes, if Base has them.
	Drop    []string
	Message string
}

// Propose returns a commit that descends from Tip, and differs from the base by the work alone.
// None of the work's own commits is in its history. With nothing new to show it returns Tip.
func (r *Repo) Propose(p Proposal) (string, error) {
	fork, err := r.MergeBase(p.Work, p.Base)
	if err != nil {
		return "", err
	}
	tree, err := r.proposedTree(p, fork)
	if err != nil {
		return "", err
	}
	var parents []string
	if p.Tip != "" {
		parents = append(parents, p.Tip)
	}
	hasFork, err := r.Descends(p.Tip, fork)
	if err != nil {
		return "", err
	}
	if !hasFork {
		parents = append(parents, fork)
	}
	if len(parents) == 1 {
		if changes, err := r.Changes(parents[0], tree); len(changes) == 0 || err != nil {
			return p.Tip, err
		}
	}
	return r.commitAsUser(tree, p.Message, parents...)
}

func (r *Repo) proposedTree(p Proposal, fork string) (string, error) {
	changes, err := r.Changes(fork, p.Work)
	if err != nil {
		return "", err
	}
	blobs := Before(changes)
	// What people have changed on the branch itself stays, whatever file it is.
	if p.Tip != "" {
		changes, err = r.changes("diff-tree", "-r", "--merge-base", p.Base, p.Tip)
		if err != nil {
			return "", err
		}
		maps.Copy(blobs, After(changes))
	}
	maps.DeleteFunc(blobs, func(path string, _ Blob) bool { return !p.Private(path) })
	for _, path := range p.Drop {
		blobs[path] = Blob{}
	}
	return r.treeWith(p.Work, blobs)
}

func (r *Repo) treeWith(commit string, blobs map[string]Blob) (tree string, err error) {
	err = r.withScratchIndex(func(index string) error {
		if err := r.git("read-tree", commit).on(index).run(); err != nil {
			return err
		}
		if err := r.stageBlobs(index, blobs); err != nil {
			return err
		}
		tree, err = r.git("write-tree").on(index).text()
		return err
	})
	return tree, err
}

// CommitOnto makes a commit that gives some files of its parent this content, where
// nil is no file. It touches neither the work tree nor any ref.
func (r *Repo) CommitOnto(parent string, files map[string][]byte, message string) (string, error) {
	blobs := map[string]Blob{}
	for path, content := range files {
		blob, err := r.Store(path, content)
		if err != nil {
			return "", err
		}
		blobs[path] = blob
	}
	tree, err := r.treeWith(parent, blobs)
	if err != nil {
		return "", err
	}
	return r.commitAsUser(tree, message, parent)
}

// NewBranch makes a branch, and fails if there is one of that name.
func (r *Repo) NewBranch(branch, commit string) error {
	return r.git("update-ref", "refs/heads/"+branch, commit, "").with(r.identity()...).run()
}

// RefsUnder lists the names that follow a prefix, which ends in a slash.
func (r *Repo) RefsUnder(prefix string) ([]string, error) {
	out, err := r.git("for-each-ref", "--format=%(refname)", prefix).text()
	names := strings.Fields(out)
	for i, name := range names {
		names[i] = strings.TrimPrefix(name, prefix)
	}
	return names, err
}

// FetchUnder makes the remote-tracking branches under a prefix, which ends in a slash, those of the remote.
func (r *Repo) FetchUnder(ctx context.Context, remote, prefix string) error {
	spec := "+refs/heads/" + prefix + "*:refs/remotes/" + remote + "/" + prefix + "*"
	from := cmp.Or(r.Config("remote."+remote+".pushurl"), remote)
	_, err := r.online(ctx, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--prune", "--", from, spec)
	return err
}

// DefaultBranch asks a remote which branch its HEAD is on.
func (r *Repo) DefaultBranch(ctx context.Context, remote string) (string, error) {
	out, err := r.online(ctx, "ls-remote", "--symref", "--", remote, "HEAD")
	branch, _, _ := strings.Cut(strings.TrimPrefix(out, "ref: refs/heads/"), "\t")
	return branch, err
}

// Absorb makes a commit an ancestor of HEAD and changes no file, so that what is
// later built on that commit merges as only what is new.
func (r *Repo) Absorb(commit, message string) error {
	head, err := r.Head()
	if err != nil {
		return err
	}
	if has, err := r.Descends(head.Commit, commit); has || err != nil {
		return err
	}
	joined, err := r.commitAsUser(head.Commit+"^{tree}", message, head.Commit, commit)
	if err != nil {
		return err
	}
	return r.MoveHead(head.Commit, joined, message)
}

func (r *Repo) commitAsUser(tree, message string, parents ...string) (string, error) {
	args := []string{"commit-tree", tree}
	// Unlike commit, commit-tree does not read this setting.
	if r.IsOn("commit.gpgSign") {
		args = append(args, "--gpg-sign")
	}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	return r.committing(false, args...).reading([]byte(strings.TrimSpace(message) + "\n")).text()
}

// MergeBase returns the latest commit that two have in common.
func (r *Repo) MergeBase(one, other string) (string, error) {
	base, err := r.git("merge-base", one, other).text()
	if saidNo(err) {
		return "", errors.New("the branches have no history in common")
	}
	return base, err
}

// Unshallow fetches the history that a shallow clone lacks, without which git cannot merge.
func (r *Repo) Unshallow(ctx context.Context, remote string) error {
	if !r.Shallow() {
		return nil
	}
	_, err := r.online(ctx, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--unshallow", "--", remote)
	return err
}

// PushURL is where a remote's pushes go.
func (r *Repo) PushURL(remote string) (string, error) {
	return r.git("remote", "get-url", "--push", "--", remote).text()
}

package git

import (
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
	fork, err := r.mergeBase(p.Work, p.Base)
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
	return r.commitAsUser(tree, trimmed(p.Message), parents)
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
	return r.commitAsUser(tree, trimmed(message), []string{parent})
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
	joined, err := r.commitAsUser(head.Commit+"^{tree}", trimmed(message), []string{head.Commit, commit})
	if err != nil {
		return err
	}
	return r.MoveHead(head.Commit, joined, message)
}

// trimmed is a message as git commit would store it.
func trimmed(message string) string { return strings.TrimSpace(message) + "\n" }

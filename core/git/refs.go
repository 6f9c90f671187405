package git

import (
	"os"
	"path/filepath"
	"strings"
)

// Resolve returns the commit that a name stands for, or "" when this clone has none.
func (r *Repo) Resolve(name string) string {
	// It fails for an unknown name.
	id, _ := r.git("rev-parse", "--quiet", "--verify", "--end-of-options", name+"^{commit}").text()
	return id
}

// ResolveEach is [Repo.Resolve] for many names, with one process.
func (r *Repo) ResolveEach(names []string) (map[string]string, error) {
	var questions []byte
	for _, name := range names {
		questions = append(questions, name+"^{commit}\n"...)
	}
	answers, err := r.git("cat-file", "--batch-check=%(objectname)").reading(questions).text()
	if err != nil || len(names) == 0 {
		return nil, err
	}
	ids := make(map[string]string, len(names))
	for i, answer := range strings.SplitN(answers, "\n", len(names)) {
		if !strings.Contains(answer, " ") { // Otherwise it says why there is none.
			ids[names[i]] = answer
		}
	}
	return ids, nil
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

// NewBranch makes a branch, and fails if there is one of that name.
func (r *Repo) NewBranch(branch, commit string) error {
	return r.git("update-ref", "refs/heads/"+branch, commit, "").with(r.identity()...).run()
}

// DeleteBranch deletes a branch if it is still at tip.
func (r *Repo) DeleteBranch(branch, tip string) error {
	if tip == "" || r.Resolve("refs/heads/"+branch) != tip {
		return nil
	}
	return r.git("branch", "--quiet", "-D", branch).run()
}

// UnlockBranch deletes the lock that a git which was killed has left on a branch.
func (r *Repo) UnlockBranch(branch string) {
	_ = os.Remove(filepath.Join(r.CommonDir, "refs", "heads", branch+".lock")) // There is seldom one.
}

// MoveHead points HEAD, or its branch, at another commit if it is still at from.
// It changes neither the index nor the work tree.
func (r *Repo) MoveHead(from, to, reason string) error {
	if to == "" {
		return r.git("update-ref", "-m", reason, "-d", "HEAD", from).run()
	}
	return r.git("update-ref", "-m", reason, "HEAD", to, from).with(r.identity()...).run()
}

// Drop deletes refs, whether or not they are there.
func (r *Repo) Drop(refs []string) error {
	if len(refs) == 0 {
		return nil
	}
	commands := "delete " + strings.Join(refs, "\ndelete ") + "\n"
	return r.git("update-ref", "--stdin").reading([]byte(commands)).run()
}

func branchOf(ref string) string { return strings.TrimPrefix(ref, "refs/heads/") }

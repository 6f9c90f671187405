package git

import (
	"maps"
	"os/exec"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"goal/plugins"
)

// Snapshot is some files to keep safe.
type Snapshot struct {
	// Kind is the directory under refs/goal/ that the ref goes in.
	Kind string
	// Paths are read from the work tree. Blobs, for other paths, are taken as they are.
	Paths []string
	Blobs map[string]Blob
	// Staged becomes the parent commit.
	Staged map[string]Blob
	// After is the ref of an earlier snapshot, which becomes the parent in place of Staged.
	After string
}

// Save commits a snapshot, and nothing else of the project, under a ref that it
// returns with the versions saved. Saving the same files again gives the same ref.
func (r *Repo) Save(s Snapshot) (ref string, saved map[string]Blob, err error) {
	r = r.syncing()
	var parents []string
	if s.After != "" {
		parents = []string{"-p", s.After}
	} else if len(s.Staged) > 0 {
		staged, _, err := r.commitAside("Staged files", nil, s.Staged, nil)
		if err != nil {
			return "", nil, err
		}
		parents = []string{"-p", staged}
	}
	commit, saved, err := r.commitAside("Files saved by goal", s.Paths, s.Blobs, parents)
	if err != nil {
		return "", nil, err
	}
	ref, err = r.Keep(s.Kind, commit)
	return ref, saved, err
}

// syncing returns the repository with writes that survive a power cut, from git 2.36 on.
func (r *Repo) syncing() *Repo {
	synced := *r
	synced.Prepare = func(cmd *exec.Cmd) {
		cmd.Args = slices.Insert(cmd.Args, 1, "-c", "core.fsync=loose-object,reference", "-c", "core.fsyncMethod=batch")
		if r.Prepare != nil {
			r.Prepare(cmd)
		}
	}
	return &synced
}

func (r *Repo) commitAside(
	message string,
	paths []string,
	blobs map[string]Blob,
	parents []string,
) (commit string, saved map[string]Blob, err error) {
	err = r.withScratchIndex(func(index string) error {
		if err := r.stageBlobs(index, blobs); err != nil {
			return err
		}
		if err := r.stage(index, paths); err != nil {
			return err
		}
		if saved, err = r.listIndex(index); err != nil {
			return err
		}
		tree, err := r.writeTree(index)
		if err != nil {
			return err
		}
		commit, err = r.commitTree(tree, message, parents)
		return err
	})
	return commit, saved, err
}

// commitTree uses a fixed author and date, so that equal content is one commit.
func (r *Repo) commitTree(tree, message string, parents []string) (string, error) {
	var env []string
	for _, role := range []string{"AUTHOR", "COMMITTER"} {
		env = append(env, "GIT_"+role+"_NAME=goal", "GIT_"+role+"_EMAIL=goal@localhost",
			"GIT_"+role+"_DATE=2000-01-01T00:00:00Z")
	}
	args := append([]string{"commit-tree", "--no-gpg-sign", tree}, parents...)
	return r.git(args...).with(env...).reading([]byte(message + "\n")).text()
}

// Keep holds a commit under refs/goal/KIND/ and returns the ref.
func (r *Repo) Keep(kind, commit string) (string, error) {
	ref := RefOf(kind, commit)
	return ref, r.git("update-ref", ref, commit).run()
}

// RefOf is the ref under which [Repo.Keep] holds a commit.
func RefOf(kind, commit string) string { return "refs/goal/" + kind + "/" + commit[:10] }

// RestoreCommand is what a person types to get back the files of a snapshot.
func RestoreCommand(ref string) string { return "git restore --overlay --source=" + ref + " :/" }

// mostDeletions keeps a command short enough to copy.
const mostDeletions = 20

// RecoveryCommand is what a person types, in a POSIX shell, to get back the files
// of a snapshot, what it had staged, and the deletions among both.
func RecoveryCommand(ref string, s Snapshot) string {
	var commands []string
	for _, side := range []struct {
		blobs   map[string]Blob
		options string
	}{{s.Blobs, "--source=" + ref}, {s.Staged, "--staged --source=" + ref + "~1"}} {
		var deleted []string
		for _, path := range slices.Sorted(maps.Keys(side.blobs)) {
			if side.blobs[path] == (Blob{}) && !strings.ContainsFunc(path, unprintable) {
				deleted = append(deleted, plugins.Quote(":(top,literal)"+path))
			}
		}
		if len(deleted) > 0 && len(deleted) <= mostDeletions {
			commands = append(commands, "git restore "+side.options+" "+strings.Join(deleted, " "))
		}
		if slices.ContainsFunc(slices.Collect(maps.Values(side.blobs)), func(b Blob) bool { return b != Blob{} }) {
			commands = append(commands, "git restore --overlay "+side.options+" :/")
		}
	}
	return strings.Join(commands, " &&\n")
}

func unprintable(r rune) bool { return r == utf8.RuneError || !unicode.IsPrint(r) }

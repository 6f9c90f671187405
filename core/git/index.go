package git

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Stage puts the work tree's version of each path in the index.
func (r *Repo) Stage(paths []string) error { return r.stage("", paths) }

// Unlike git add, update-index looks at no other path, which spares a scan.
func (r *Repo) stage(index string, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	return r.git("update-index", "--add", "--remove", "--replace", "-z", "--stdin").on(index).reading(joinZ(paths)).run()
}

// StageBlobs puts exactly these versions in the index, whatever the work tree holds.
func (r *Repo) StageBlobs(blobs map[string]Blob) error { return r.stageBlobs("", blobs) }

func (r *Repo) stageBlobs(index string, blobs map[string]Blob) error {
	var added, removed []string
	for path, b := range blobs {
		if b == (Blob{}) {
			removed = append(removed, path)
		} else {
			added = append(added, fmt.Sprintf("%s %s\t%s", b.Mode, b.ID, path))
		}
	}
	if len(removed) > 0 {
		if err := r.git("update-index", "--force-remove", "-z", "--stdin").on(index).reading(joinZ(removed)).run(); err != nil {
			return err
		}
	}
	if len(added) == 0 {
		return nil
	}
	return r.git("update-index", "--add", "--replace", "-z", "--index-info").on(index).reading(joinZ(added)).run()
}

// Unstage gives each path HEAD's version in the index.
func (r *Repo) Unstage(paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	return r.git("reset", "--quiet").over(paths).run()
}

// Store writes content as git would for a file at path. Nil content is no file.
func (r *Repo) Store(path string, content []byte) (Blob, error) {
	if content == nil {
		return Blob{}, nil
	}
	id, err := r.git("hash-object", "-w", "--stdin", "--path", path).reading(content).text()
	return Blob{ModeFile, id}, err
}

// Hash returns the version that git would record for each path that exists.
func (r *Repo) Hash(paths []string) (blobs map[string]Blob, err error) {
	if len(paths) == 0 {
		return map[string]Blob{}, nil
	}
	err = r.withScratchIndex(func(index string) error {
		if err := r.git("update-index", "--add", "--remove", "--replace", "--info-only", "-z", "--stdin").on(index).reading(joinZ(paths)).run(); err != nil {
			return err
		}
		blobs, err = r.listIndex(index)
		return err
	})
	return blobs, err
}

// Checkout writes these versions to the work tree, and removes the files that
// have none. It leaves the index alone.
func (r *Repo) Checkout(blobs map[string]Blob) error {
	present := map[string]Blob{}
	for path, b := range blobs {
		if b != (Blob{}) {
			present[path] = b
		} else if err := r.remove(path); err != nil {
			return err
		}
	}
	if len(present) == 0 {
		return nil
	}
	return r.withScratchIndex(func(index string) error {
		if err := r.stageBlobs(index, present); err != nil {
			return err
		}
		return r.git("checkout-index", "--all", "--force").on(index).run()
	})
}

// remove deletes a file and the directories that this leaves empty, as git does.
func (r *Repo) remove(path string) error {
	root, err := os.OpenRoot(r.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.Remove(path); err != nil && !os.IsNotExist(err) {
		return err
	}
	for dir := filepath.Dir(path); dir != "." && root.Remove(dir) == nil; {
		dir = filepath.Dir(dir)
	}
	return nil
}

// withScratchIndex lends the path of an index that does not exist yet.
func (r *Repo) withScratchIndex(use func(index string) error) error {
	parent := filepath.Join(r.Dir, "goal", "scratch")
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(parent, "")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	return use(filepath.Join(dir, "index"))
}

// Snapshot is some files to keep safe.
type Snapshot struct {
	// Kind is the directory under refs/goal/ that the ref goes in.
	Kind string
	// Paths are read from the work tree, and Blobs are taken as they are.
	Paths []string
	Blobs map[string]Blob
	// Staged becomes the parent commit.
	Staged map[string]Blob
}

// Save commits a snapshot, and nothing else of the project, under a ref that it
// returns with the versions saved. Saving the same files again gives the same ref.
func (r *Repo) Save(s Snapshot) (ref string, saved map[string]Blob, err error) {
	var parents []string
	if len(s.Staged) > 0 {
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

func (r *Repo) commitAside(message string, paths []string, blobs map[string]Blob, parents []string) (commit string, saved map[string]Blob, err error) {
	err = r.withScratchIndex(func(index string) error {
		if err := r.stage(index, paths); err != nil {
			return err
		}
		if err := r.stageBlobs(index, blobs); err != nil {
			return err
		}
		if saved, err = r.listIndex(index); err != nil {
			return err
		}
		tree, err := r.git("write-tree").on(index).text()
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
		env = append(env, "GIT_"+role+"_NAME=goal", "GIT_"+role+"_EMAIL=goal@localhost", "GIT_"+role+"_DATE=2000-01-01T00:00:00Z")
	}
	return r.git(append([]string{"commit-tree", "--no-gpg-sign", tree}, parents...)...).with(env...).reading([]byte(message + "\n")).text()
}

// Keep holds a commit under refs/goal/KIND/ and returns the ref.
func (r *Repo) Keep(kind, commit string) (string, error) {
	ref := strings.Join([]string{"refs/goal", kind, commit[:10]}, "/")
	return ref, r.git("update-ref", ref, commit).run()
}

// RestoreCommand is what a person types to get back the files of a snapshot.
func RestoreCommand(ref string) string { return "git restore --overlay --source=" + ref + " :/" }

// RestageCommand is what a person types to get back what a snapshot had staged.
func RestageCommand(ref string) string {
	return "git restore --overlay --staged --source=" + ref + "~1 :/"
}

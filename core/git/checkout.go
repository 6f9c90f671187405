package git

import (
	"os"
	"path/filepath"
)

// Checkout writes these versions to the work tree, and removes the files that
// have none. It leaves the index alone.
func (r *Repo) Checkout(blobs map[string]Blob) error {
	present := map[string]Blob{}
	for path, b := range blobs {
		if _, err := r.Lstat(path + "/.git"); err == nil && b.Mode == ModeSubmodule {
			if err := r.moveSubmodule(path, b.ID); err != nil {
				return err
			}
		} else if b != (Blob{}) {
			present[path] = b
		} else if err := r.remove(path); err != nil {
			return err
		}
	}
	if len(present) == 0 {
		return nil
	}
	return r.writeOut(present)
}

// WriteTo writes these versions of files under dir, which is not the work tree.
func (r *Repo) WriteTo(dir string, blobs map[string]Blob) error {
	return r.writeOut(blobs, "--prefix="+filepath.ToSlash(dir)+"/")
}

func (r *Repo) writeOut(blobs map[string]Blob, options ...string) error {
	return r.withScratchIndex(func(index string) error {
		if err := r.stageBlobs(index, blobs); err != nil {
			return err
		}
		return r.git(append([]string{"checkout-index", "--all", "--force"}, options...)...).on(index).run()
	})
}

// moveSubmodule keeps the commit that it leaves under a ref there, since it may be
// on no branch. One with uncommitted work in the way stays where it is.
func (r *Repo) moveSubmodule(path, commit string) error {
	sub := &Repo{Root: r.Abs(path), Prepare: r.Prepare}
	if left := sub.Resolve("HEAD"); left != commit && left != "" {
		if _, err := sub.Keep("discarded", left); err != nil {
			return err
		}
		if err := sub.git("switch", "--quiet", "--detach", commit).run(); !saidNo(err) {
			return err
		}
	}
	return nil
}

// remove deletes a file and the directories that this leaves empty, as git does.
func (r *Repo) remove(path string) error {
	if info, err := r.Lstat(path); err != nil || info.IsDir() {
		return nil // There is no such file.
	}
	root, err := os.OpenRoot(r.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.Remove(path); err != nil {
		return err
	}
	for dir := filepath.Dir(path); dir != "." && root.Remove(dir) == nil; {
		dir = filepath.Dir(dir)
	}
	return nil
}

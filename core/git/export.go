package git

import (
	"path/filepath"
)

// Export makes dir a repository of its own with commit checked out, as a clone would have it.
// It borrows this repository's objects and filters, and runs no hook.
func (r *Repo) Export(commit, dir string) error {
	if err := r.git("clone", "--quiet", "--shared", "--no-checkout", "--template=", r.Root, dir).run(); err != nil {
		return err
	}
	var files map[string]Blob
	err := r.withScratchIndex(func(index string) (err error) {
		if err := r.git("-c", "core.sparseCheckout=false", "read-tree", commit).on(index).run(); err != nil {
			return err
		}
		if files, err = r.listIndex(index); err != nil {
			return err
		}
		return r.git("checkout-index", "--all", "--prefix="+filepath.ToSlash(dir)+"/").on(index).run()
	})
	if err != nil {
		return err
	}
	clone := &Repo{Root: dir, Prepare: r.Prepare}
	// Named outright, since GIT_DIR may be set and lead to the original.
	own := []string{"GIT_DIR=" + filepath.Join(dir, ".git"), "GIT_WORK_TREE=" + dir}
	if err := clone.git("update-ref", "--no-deref", "HEAD", commit).with(own...).run(); err != nil {
		return err
	}
	if err := clone.git("read-tree", commit).with(own...).run(); err != nil {
		return err
	}
	for path, file := range files {
		if file.Mode != ModeSubmodule {
			continue
		}
		if _, err := r.Lstat(path + "/.git"); err != nil {
			continue // It is not checked out here either.
		}
		sub, err := Open(r.Abs(path))
		if err != nil {
			return err
		}
		sub.Prepare = r.Prepare
		if err := sub.Export(file.ID, clone.Abs(path)); err != nil {
			return err
		}
	}
	return nil
}

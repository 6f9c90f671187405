package git

import (
	"maps"
	"path/filepath"
	"slices"
)

// Export makes dir a repository of its own with commit checked out, as a clone would have it.
// It borrows this repository's objects and filters, runs no hook, and leaves out what a sparse checkout does.
func (r *Repo) Export(commit, dir string) error {
	if err := r.git("clone", "--quiet", "--shared", "--no-checkout", "--template=", r.Root, dir).run(); err != nil {
		return err
	}
	leftOut, err := r.leftOut()
	if err != nil {
		return err
	}
	files, err := r.FilesUnder(commit, ".")
	if err != nil {
		return err
	}
	leftOut = slices.DeleteFunc(leftOut, func(path string) bool { return files[path] == Blob{} })
	for _, path := range leftOut {
		delete(files, path)
	}
	err = r.withScratchIndex(func(index string) error {
		// Making this index sparse would have a partial clone fetch every file.
		const whole = "core.sparseCheckout=false"
		if err := r.git("-c", whole, "read-tree", commit).on(index).run(); err != nil || len(files) == 0 {
			return err
		}
		write := r.git("-c", whole, "checkout-index", "-z", "--stdin", "--prefix="+filepath.ToSlash(dir)+"/")
		return write.reading(joinZ(slices.Sorted(maps.Keys(files)))).on(index).run()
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
	if len(leftOut) > 0 {
		// Otherwise git would show them as deleted.
		skip := clone.git("update-index", "--skip-worktree", "-z", "--stdin").reading(joinZ(leftOut))
		if err := skip.with(own...).run(); err != nil {
			return err
		}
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

package git

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// With safecrlf, one file's line ends would keep all the work from being saved.
var anyLineEnds = []string{"-c", "core.safecrlf=false"}

// Stage puts the work tree's version of each path in the index.
func (r *Repo) Stage(paths []string) error { return r.stage("", paths) }

// Unlike git add, update-index looks at no other path, which spares a scan.
func (r *Repo) stage(index string, paths []string, options ...string) error {
	// update-index fails on the files of a directory that has become a link.
	gone := map[string]Blob{}
	paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		beyond := r.beyondLink(path)
		if beyond {
			gone[path] = Blob{}
		}
		return beyond
	})
	if err := r.stageBlobs(index, gone); err != nil || len(paths) == 0 {
		return err
	}
	args := slices.Concat(anyLineEnds, []string{"update-index", "--add", "--remove", "--replace"}, options)
	update := r.git(slices.Concat(packing(len(paths)), args, []string{"-z", "--stdin"})...).on(index).reading(joinZ(paths))
	if index == "" {
		update = update.minding(paths)
	}
	return update.run()
}

// packing has git write many files as one pack, which is three times quicker than a file for each.
func packing(files int) (options []string) {
	const many = 2000
	if files < many || !packsTogether() {
		return nil
	}
	return []string{"-c", "core.bigFileThreshold=1"}
}

// packsTogether is false before git 2.37, whose update-index would write a pack for each file.
var packsTogether = sync.OnceValue(func() bool {
	var major, minor int
	version, _ := Version() // An unknown one counts as old.
	_, _ = fmt.Sscanf(version, "%d.%d", &major, &minor)
	return slices.Compare([]int{major, minor}, []int{2, 37}) >= 0
})

// Intend marks paths as `git add --intent-to-add` does.
func (r *Repo) Intend(paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	return r.git("add", "--intent-to-add", "--force").over(paths).run()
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
		remove := r.git("update-index", "--force-remove", "-z", "--stdin").on(index)
		if err := remove.reading(joinZ(removed)).run(); err != nil {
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
func (r *Repo) Hash(paths []string) (map[string]Blob, error) { return r.hash(paths, "--info-only") }

// StoreFiles is [Repo.Hash] that also writes the versions.
func (r *Repo) StoreFiles(paths []string) (map[string]Blob, error) { return r.hash(paths) }

func (r *Repo) hash(paths []string, options ...string) (blobs map[string]Blob, err error) {
	if len(paths) == 0 {
		return map[string]Blob{}, nil
	}
	err = r.withScratchIndex(func(index string) error {
		if err := r.stage(index, paths, options...); err != nil {
			return err
		}
		blobs, err = r.listIndex(index)
		return err
	})
	return blobs, err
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

// IndexFile is the file that holds the index.
func (r *Repo) IndexFile() string { return filepath.Join(r.Dir, "index") }

// withIndexCopy lends a copy of the index in which some paths have other versions.
func (r *Repo) withIndexCopy(versions map[string]Blob, use func(index string) error) error {
	return r.withScratchIndex(func(index string) error {
		if err := r.copyIndex(index); err != nil {
			return err
		}
		if err := r.stageBlobs(index, versions); err != nil {
			return err
		}
		return use(index)
	})
}

func (r *Repo) copyIndex(to string) error {
	source := r.IndexFile()
	info, err := os.Stat(source)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	data, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	// git compares files with the index's own time to notice racy changes.
	return errors.Join(os.WriteFile(to, data, 0o600), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

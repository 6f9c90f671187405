package git

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/filesystem"
	"github.com/go-git/go-git/v5/storage/filesystem/dotgit"
)

// largestPackIndex bounds what go-git reads: it loads every pack index whole,
// where git looks up only what it needs.
const largestPackIndex = 256 << 10

// reader chooses anew each time, since a fetch or a repack can change the answer.
func (r *Repo) reader() reader {
	if r.borrowsObjects() || !r.packsSuitLibrary() {
		return binaryReader{r}
	}
	return r.refReader()
}

// refReader is for a read that needs no object, and so costs the same whatever the packs.
func (r *Repo) refReader() reader {
	files := dotgit.NewRepositoryFilesystem(osfs.New(r.Dir), osfs.New(r.CommonDir))
	storage := filesystem.NewStorage(files, cache.NewObjectLRU(cache.MiByte))
	if config, err := storage.Config(); err != nil || config.Raw.HasSection("extensions") {
		return binaryReader{r}
	}
	return libraryReader{storage}
}

func (r *Repo) borrowsObjects() bool {
	_, err := os.Lstat(filepath.Join(r.CommonDir, "objects", "info", "alternates"))
	return !errors.Is(err, fs.ErrNotExist)
}

// go-git also overlooks the packs of git maintenance, which are named otherwise.
func (r *Repo) packsSuitLibrary() bool {
	var size int64
	entries, _ := os.ReadDir(filepath.Join(r.CommonDir, "objects", "pack")) // No directory means no packs.
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && strings.HasSuffix(entry.Name(), ".idx") {
			if size += info.Size(); size > largestPackIndex || !strings.HasPrefix(entry.Name(), "pack-") {
				return false
			}
		}
	}
	return true
}

// libraryReader reads with go-git, which spares starting a process.
type libraryReader struct{ storage *filesystem.Storage }

func (l libraryReader) head() (head Head, err error) {
	ref, err := l.storage.Reference(plumbing.HEAD)
	for err == nil && ref.Type() == plumbing.SymbolicReference {
		head.Branch = branchOf(ref.Target().String())
		if ref, err = l.storage.Reference(ref.Target()); errors.Is(err, plumbing.ErrReferenceNotFound) {
			return head, nil
		}
	}
	if err != nil {
		return Head{}, fmt.Errorf("read HEAD: %w", err)
	}
	head.Commit = ref.Hash().String()
	return head, nil
}

// go-git's own iterators fail at the edge of a shallow clone.
func (l libraryReader) walk(from string, visit func(Commit) bool) error {
	edge, err := l.storage.Shallow()
	if err != nil {
		return err
	}
	var queue []*object.Commit
	seen := map[plumbing.Hash]bool{}
	for next := []plumbing.Hash{plumbing.NewHash(from)}; ; {
		for _, id := range next {
			if seen[id] {
				continue
			}
			seen[id] = true
			c, err := object.GetCommit(l.storage, id)
			if err != nil {
				return fmt.Errorf("read commit %s: %w", id, err)
			}
			queue = append(queue, c)
		}
		if len(queue) == 0 {
			return nil
		}
		slices.SortStableFunc(queue, func(a, b *object.Commit) int { return b.Committer.When.Compare(a.Committer.When) })
		c := queue[0]
		queue, next = queue[1:], c.ParentHashes
		if slices.Contains(edge, c.Hash) {
			next = nil
		}
		commit := Commit{ID: c.Hash.String(), Time: c.Committer.When.UTC(), Authored: c.Author.When.UTC(), Message: c.Message}
		for _, parent := range next {
			commit.Parents = append(commit.Parents, parent.String())
		}
		if !visit(commit) {
			return nil
		}
	}
}

func (l libraryReader) top(commit string) (map[string]Blob, error) {
	c, err := object.GetCommit(l.storage, plumbing.NewHash(commit))
	if err != nil {
		return nil, fmt.Errorf("read commit %s: %w", commit, err)
	}
	tree, err := c.Tree()
	if err != nil {
		return nil, fmt.Errorf("read the tree of %s: %w", commit, err)
	}
	entries := make(map[string]Blob, len(tree.Entries))
	for _, entry := range tree.Entries {
		entries[entry.Name] = Blob{fmt.Sprintf("%06o", uint32(entry.Mode)), entry.Hash.String()}
	}
	return entries, nil
}

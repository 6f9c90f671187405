package git

import (
	"context"
	"fmt"
	"strings"
	"time"
)

// LastMatching returns the newest commit of HEAD's history, after skipping some, whose
// message has a line for each of these extended regular expressions. Its ID is empty if there is none.
func (r *Repo) LastMatching(lines []string, since time.Time, skip int) (Commit, error) {
	args := []string{"-1", fmt.Sprint("--skip=", skip), "--format=%H %ct%n%B", "--extended-regexp", "--all-match"}
	for _, line := range lines {
		args = append(args, "--grep="+line)
	}
	if since.Unix() > 0 {
		args = append(args, "--since="+since.Format(time.RFC3339))
	}
	found, err := r.Log(append(args, "HEAD", "--")...)
	if err != nil || found == "" {
		return Commit{}, err
	}
	header, message, _ := strings.Cut(found, "\n")
	id, seconds, _ := strings.Cut(header, " ")
	return Commit{ID: id, Time: unixTime(seconds), Message: message}, nil
}

// FileIn returns a file as a commit has it, or nil.
func (r *Repo) FileIn(commit, path string) []byte { return r.content(commit + ":" + path) }

// BlobContent returns what a version of a file holds, or nil for no file.
func (r *Repo) BlobContent(b Blob) []byte {
	if b == (Blob{}) {
		return nil
	}
	return r.content(b.ID)
}

// FilesUnder lists, by path, the files of a commit that lie in a directory.
func (r *Repo) FilesUnder(commit, dir string) (map[string]Blob, error) {
	records, err := r.git("ls-tree", "-r", "-z", commit, "--", dir).records()
	files := make(map[string]Blob, len(records))
	for _, record := range records {
		meta, path, _ := strings.Cut(record, "\t")
		f := strings.Fields(meta)
		files[path] = Blob{f[0], f[2]}
	}
	return files, err
}

// Conflicted stands for a file that the index has several versions of.
var Conflicted = Blob{Mode: "conflicted"}

// IndexUnder is [Repo.FilesUnder] for the index.
func (r *Repo) IndexUnder(dir string) (map[string]Blob, error) {
	records, err := r.git("ls-files", "--stage", "-z", "--", dir).records()
	files := make(map[string]Blob, len(records))
	for _, record := range records {
		meta, path, _ := strings.Cut(record, "\t")
		f := strings.Fields(meta)
		files[path] = Blob{f[0], f[1]}
		if f[2] != "0" {
			files[path] = Conflicted
		}
	}
	return files, err
}

// MergeBases lists the last commits that HEAD and another have in common.
func (r *Repo) MergeBases(other string) ([]string, error) {
	bases, err := r.git("merge-base", "--all", "HEAD", other).text()
	if saidNo(err) {
		return nil, nil
	}
	return strings.Fields(bases), err
}

// Deepen fetches so many more commits of a shallow clone's history, and moves no ref.
func (r *Repo) Deepen(ctx context.Context, remote string, commits int) error {
	_, err := r.online(ctx, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap=",
		fmt.Sprint("--deepen=", commits), "--", remote, "HEAD")
	return err
}

package git

import (
	"context"
	"fmt"
	"strings"
	"time"
)

// Search is a question to the messages of HEAD's history.
type Search struct {
	// Lines is extended regular expressions, each of which some line must match.
	Lines []string
	// Since, Skip and Most narrow it, unless they are zero.
	Since      time.Time
	Skip, Most int
}

// Matching returns the commits that a search finds, newest first, without their parents.
func (r *Repo) Matching(s Search) (commits []Commit, err error) {
	args := []string{"-z", fmt.Sprint("--skip=", s.Skip), "--format=%H %ct%n%B", "--extended-regexp", "--all-match"}
	for _, line := range s.Lines {
		args = append(args, "--grep="+line)
	}
	if s.Most > 0 {
		args = append(args, fmt.Sprint("--max-count=", s.Most))
	}
	if s.Since.Unix() > 0 {
		args = append(args, "--since="+s.Since.Format(time.RFC3339))
	}
	found, err := r.Log(append(args, "HEAD", "--")...)
	for record := range strings.SplitSeq(found, "\x00") {
		header, message, _ := strings.Cut(record, "\n")
		if id, seconds, isCommit := strings.Cut(header, " "); isCommit {
			commits = append(commits, Commit{ID: id, Time: unixTime(seconds), Message: message})
		}
	}
	return commits, err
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
	_, err := r.online(ctx, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules",
		"--refmap=", fmt.Sprint("--deepen=", commits), "--", remote, "HEAD")
	return err
}

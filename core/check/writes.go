package check

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"time"

	"goal/core/config"
	"goal/core/event"
	"goal/core/git"
)

// Rerun is a run of the checks during which files changed, by their doing or by a person's.
type Rerun struct {
	Repo *git.Repo
	Goal config.Goal
	// Commit is HEAD, and Claim is set if the checks ran on a claim.
	Commit string
	Claim  bool
	Files  []string
}

// Writes returns those of the files that the checks or the metric change. It runs them where nobody
// else writes: in a copy of the work tree that has those files as they are committed.
func (s Site) Writes(ctx context.Context, r Rerun) ([]string, error) {
	extras, err := FindExtras(r.Repo, nil, nil)
	if err != nil {
		return nil, err
	}
	before := make(map[string]string, len(r.Files))
	for _, file := range r.Files {
		before[file] = ""
	}
	rest := slices.DeleteFunc(extras.Doubtful(), func(file string) bool {
		_, inQuestion := before[file]
		return inQuestion
	})
	copied, err := NewCopy(r.Repo, Layout{Commit: r.Commit, Extras: extras, With: rest})
	if err != nil {
		return nil, err
	}
	defer copied.Remove()
	root, err := os.OpenRoot(copied.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	for _, file := range r.Files {
		before[file] = stateOf(root, file)
		// make leaves alone what is newer than its sources, as a file that was just checked out is.
		_ = root.Chtimes(file, time.Time{}, time.Unix(1, 0)) // A new file is not there.
	}

	result, err := s.in(copied, r.Goal.CheckDir).check(ctx, func(event.Event) {}, r.Goal, r.Claim)
	if err != nil {
		return nil, err
	}
	if r.Goal.Metric != nil && result.Failure == nil {
		_, _ = s.in(copied, r.Goal.Dir).sample(ctx, r.Goal) // Only what it writes is of interest.
	}
	isSame := func(file string) bool { return stateOf(root, file) == before[file] }
	return slices.DeleteFunc(slices.Clone(r.Files), isSame), nil
}

// stateOf stands for what git would keep of a file.
func stateOf(root *os.Root, file string) string {
	info, err := root.Lstat(file)
	if err != nil {
		return ""
	}
	if !info.Mode().IsRegular() {
		target, _ := root.Readlink(file) // Only a link has one.
		return fmt.Sprint(info.Mode().Type(), target)
	}
	content, _ := root.ReadFile(file) // What cannot be read cannot be committed.
	return fmt.Sprint(info.Mode()&0o100, sha256.Sum256(content))
}

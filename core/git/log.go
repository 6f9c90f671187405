package git

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// log prepares a git log that the user's settings do not reword.
func (r *Repo) log(args ...string) *command {
	return r.git(append([]string{"log", "--no-show-signature", "--encoding=UTF-8"}, args...)...)
}

// commitFormat is what [parseCommit] reads.
const commitFormat = "--format=%H %ct %at %P%n%B"

func parseCommit(record string) Commit {
	header, message, _ := strings.Cut(record, "\n")
	f := strings.Fields(header)
	commit := Commit{ID: f[0], Time: unixTime(f[1]), Authored: unixTime(f[2]), Message: message}
	commit.Parents = append(commit.Parents, f[3:]...)
	return commit
}

func unixTime(text string) time.Time {
	seconds, _ := strconv.ParseInt(text, 10, 64) // git prints an integer.
	return time.Unix(seconds, 0).UTC()
}

func (r *Repo) commits(args ...string) (commits []Commit, err error) {
	records, err := r.log(slices.Concat([]string{"-z", commitFormat}, args, []string{"--"})...).records()
	if err != nil {
		return nil, err
	}
	for _, record := range records {
		commits = append(commits, parseCommit(record))
	}
	return commits, nil
}

// Between returns the commits that to has and from, which may be empty, lacks. Each comes before its parents.
// Unless most is zero, it ends after so many.
func (r *Repo) Between(from, to string, most int) ([]Commit, error) {
	return r.commits("--topo-order", atMost(most), between(from, to))
}

func atMost(commits int) string { return fmt.Sprint("--max-count=", cmp.Or(commits, -1)) }

// Search is a question to the messages of HEAD's history.
type Search struct {
	// Lines is extended regular expressions, each of which some line must match.
	Lines []string
	// Since, Skip and Most narrow it, unless they are zero.
	Since      time.Time
	Skip, Most int
}

// Matching returns the commits that a search finds, newest first.
func (r *Repo) Matching(s Search) ([]Commit, error) {
	args := []string{fmt.Sprint("--skip=", s.Skip), atMost(s.Most), "--extended-regexp", "--all-match"}
	for _, line := range s.Lines {
		args = append(args, "--grep="+line)
	}
	if s.Since.Unix() > 0 {
		args = append(args, "--since="+s.Since.Format(time.RFC3339))
	}
	return r.commits(append(args, "HEAD")...)
}

// Oneline is HEAD's history as `git log --oneline` shows it.
func (r *Repo) Oneline() (string, error) { return r.log("--oneline", "--no-decorate").text() }

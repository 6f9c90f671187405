package git

import (
	"context"
	"errors"
	"regexp"
	"strings"
)

// Forbidden is a push that the remote turns down by a rule of its own, so that trying again is of no use.
type Forbidden struct{ Output string }

func (e *Forbidden) Error() string { return "the remote forbids the push: " + e.Output }

// policy matches how the forges word a protected branch, a ruleset and a token that may not change workflows.
var policy = regexp.MustCompile(`(?i)protected branch|rule violation|refusing to allow|not allowed to push|` +
	`through pull requests|must use a pull request`)

// Declined returns what a remote's hook said in turning a push down, if the error is that.
// The remote may be down for the moment, or have a rule that it words in its own way.
func Declined(err error) (said string, declined bool) {
	failure, failed := errors.AsType[*Error](err)
	if !failed || !strings.Contains(failure.Output, "hook declined") {
		return "", false
	}
	return rejection(failure), true
}

// rejection is the remote's own words in the output of a push, on one line.
func rejection(failure *Error) string {
	var lines []string
	for line := range strings.Lines(failure.Output) {
		_, reason, isStatus := strings.Cut(line, "[remote rejected]")
		if words, isRemotes := strings.CutPrefix(line, "remote:"); isRemotes {
			lines = append(lines, words)
		} else if isStatus && strings.Contains(line, "refs/heads/") {
			lines = append(lines, reason)
		}
	}
	return strings.Join(strings.Fields(strings.Join(lines, " ")), " ")
}

// AskPrePush runs the pre-push hook on one update, and changes nothing on the remote. It returns a
// [Refusal] if the hook says no. The hook sees no other ref, and holds up no other push while it runs.
func (r *Repo) AskPrePush(ctx context.Context, remote string, update Update) error {
	if !r.hooks().has("pre-push") {
		return nil
	}
	push := r.committing(false, "push", "--dry-run", "--verify", "--no-follow-tags", "--recurse-submodules=no",
		"--", remote, update.Commit+":"+update.Ref)
	out, err := push.with("GIT_TERMINAL_PROMPT=0").output(ctx)
	failure, failed := errors.AsType[*Error](err)
	if !failed || failure.ExitCode != 1 {
		return err
	}
	if strings.Contains(failure.Output, " ! [rejected]") {
		return ErrMoved
	}
	said, _, _ := strings.Cut(failure.Output, "error: failed to push some refs")
	return &Refusal{Output: strings.TrimSpace(out + said)}
}

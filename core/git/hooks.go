package git

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"goal/plugins"
)

// The hooks that can refuse a commit, in the order that they run.
const (
	preCommit        = "pre-commit"
	prepareCommitMsg = "prepare-commit-msg"
	commitMsg        = "commit-msg"
)

// hooks is a repository's hooks: the files of a directory, and those that newer
// versions of git let the configuration define.
type hooks struct {
	dir string
	// configured holds each "hook.NAME", and events what any of them runs on.
	configured, events []string
}

func (r *Repo) findHooks(dir string) hooks {
	h := hooks{dir: dir}
	records, _ := r.git("config", "-z", "--get-regexp", `^hook\..*\.event$`).records() // git fails when none is set.
	for _, record := range records {
		key, event, _ := strings.Cut(record, "\n")
		h.configured = append(h.configured, strings.TrimSuffix(key, ".event"))
		h.events = append(h.events, event)
	}
	return h
}

func (h hooks) has(events ...string) bool {
	return slices.ContainsFunc(events, func(event string) bool {
		info, err := os.Stat(filepath.Join(h.dir, event))
		runnable := err == nil && (info.Mode()&0o111 != 0 || runtime.GOOS == "windows")
		return runnable || slices.Contains(h.events, event)
	})
}

// HasCommitHooks reports whether making a commit runs anything that could change files.
func (r *Repo) HasCommitHooks() bool {
	return r.hooks().has(preCommit, prepareCommitMsg, commitMsg, "post-commit")
}

// skipping returns the options that turn them all off.
func (h hooks) skipping() []string {
	options := []string{"-c", "core.hooksPath=" + os.DevNull}
	for _, hook := range h.configured {
		options = append(options, "-c", hook+".enabled=false")
	}
	return options
}

// withoutPreCommit has a git commit run every hook but pre-commit. git can skip
// that only along with commit-msg, which therefore takes the editor's place:
// both come at the same moment, are given the same file, and can refuse.
func (h hooks) withoutPreCommit(commit *command) *command {
	commit.args = append(commit.args, "--no-verify")
	if !h.has(commitMsg) {
		return commit
	}
	commit.args = append(commit.args, "--edit", "--no-status")
	return commit.with("GIT_EDITOR=" + h.asEditor() + " >&2")
}

// asEditor is the command that runs the commit-msg hook on a file.
func (h hooks) asEditor() string {
	if slices.Contains(h.events, commitMsg) {
		return "GIT_EDITOR=: git hook run --ignore-missing commit-msg --"
	}
	return "GIT_EDITOR=: " + plugins.Quote(filepath.ToSlash(filepath.Join(h.dir, commitMsg)))
}

// aboutEditor is what git adds to the words of a hook that stands in for the editor.
var aboutEditor = regexp.MustCompile(`(?is)\s*error: there was a problem with the editor.*`)

// refusal turns the failure of a git commit that a hook has stopped into a [Refusal].
func refusal(err error) error {
	failure, failed := errors.AsType[*Error](err)
	if !failed || failure.ExitCode != 1 {
		return err
	}
	return &Refusal{Output: aboutEditor.ReplaceAllString(failure.Output, "")}
}

// HooksDir is where this work tree's hooks are now, whether or not it exists.
func (r *Repo) HooksDir() string {
	dir, err := r.git("rev-parse", "--git-path", "hooks").text()
	if err != nil || r.borrowedHooks != "" {
		return cmp.Or(r.borrowedHooks, r.hooksAt)
	}
	return resolve(r.Root, dir)
}

// BorrowHooks has a work tree that lacks the hooks directory use that of another.
// A relative core.hooksPath leads nowhere in it unless the directory is committed.
func (r *Repo) BorrowHooks(from *Repo) {
	if _, err := os.Stat(r.hooksAt); err == nil {
		return
	}
	if _, err := os.Stat(from.hooksAt); err == nil {
		r.borrowedHooks = from.hooksAt
		r.hooks = sync.OnceValue(func() hooks { return r.findHooks(r.borrowedHooks) })
	}
}

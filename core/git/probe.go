package git

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Obstacle is a refusal by a hook that no change to the files can mend.
type Obstacle struct {
	Output string
	Cause  Cause
	// Name is that of the branch or the program.
	Name string
}

// Cause is why a hook will always refuse.
type Cause int

// A hook may object to the branch, need a program that is not installed, do nothing
// but refuse, or turn down every wording of a message.
const (
	ForbiddenBranch Cause = iota + 1
	MissingProgram
	AlwaysRefuses
	RefusesMessage
)

var (
	// missingProgram matches what a shell, env, or the pre-commit tool's hook says of a program that is not on PATH.
	missingProgram = regexp.MustCompile(`(?m)^\S+: (?:line )?\d+: (?:exec: )?([\w.+-]+): (?:command )?not found$|` +
		"^`([\\w.+-]+)` not found|" + `^\S*env: \W*([\w.+-]+)\W*: No such file`)
	// blindScript matches a script that only prints and exits, and so looks at nothing that could change.
	blindScript = regexp.MustCompile(`\A(?:\s|;|#.*\n|set -\w+|false\b|exit \d+|` +
		`(?:echo|printf) (?:[^\n;|&<>$\x60\\]|\\n|>&2)*[\n;])*\z`)
)

// ProbeHooks asks the hooks about a commit that changes nothing and has this message, and
// makes none. A refusal of the files, such as for tests that fail, is no obstacle.
func (r *Repo) ProbeHooks(ctx context.Context, message string) (obstacle *Obstacle, err error) {
	if !r.hooks().has(preCommit, commitMsg) {
		return nil, nil
	}
	err = r.withNothingStaged(func(index string) (err error) {
		if r.hooks().has(preCommit) {
			obstacle, err = r.probePreCommit(ctx, index)
		}
		if obstacle == nil && err == nil && r.hooks().has(commitMsg) {
			obstacle, err = r.probeMessage(ctx, index, message)
		}
		return err
	})
	return obstacle, err
}

func lacksProgram(output string) *Obstacle {
	match := missingProgram.FindStringSubmatch(output)
	if match == nil {
		return nil
	}
	return &Obstacle{Output: output, Cause: MissingProgram, Name: strings.Join(match[1:], "")}
}

func (r *Repo) probePreCommit(ctx context.Context, index string) (*Obstacle, error) {
	var refused *Refusal
	if err := r.runPreCommit(ctx, index); !errors.As(err, &refused) {
		return nil, err
	}
	if obstacle := lacksProgram(refused.Output); obstacle != nil {
		return obstacle, nil
	}
	script, err := os.ReadFile(filepath.Join(r.hooks().dir, preCommit))
	if isBlind := err == nil && blindScript.Match(script); isBlind && !slices.Contains(r.hooks().events, preCommit) {
		return &Obstacle{Output: refused.Output, Cause: AlwaysRefuses}, nil
	}
	head, err := r.Head()
	if err != nil || head.Branch == "" {
		return nil, err
	}
	if passes, err := r.passesOn(ctx, index, "feature/work"); err != nil || !passes {
		return nil, err
	}
	// The name must be all that made the difference.
	if passes, err := r.passesOn(ctx, index, head.Branch); err != nil || passes {
		return nil, err
	}
	return &Obstacle{Output: refused.Output, Cause: ForbiddenBranch, Name: head.Branch}, nil
}

// probeMessage tries each wording with an editor that always fails, and deletes the message that commit-msg passes.
func (r *Repo) probeMessage(ctx context.Context, index, message string) (*Obstacle, error) {
	editor := `GIT_EDITOR=try() { ` + r.hooks().asEditor() + ` "$1" >&2 && rm "$1"; false; }; try`
	var first *Refusal
	for _, wording := range append([]string{message}, r.rewordings(Draft{Message: message})...) {
		commit := r.committing(false, "commit", "--quiet", "--allow-empty", "--no-verify", "--edit", "--no-status",
			"--cleanup=whitespace", "--file=-")
		err := refusal(commit.on(index).with(editor).reading([]byte(wording)).stream(ctx, nil))
		refused, byHook := errors.AsType[*Refusal](err)
		if !byHook {
			return nil, err
		}
		if _, deleted := os.Lstat(filepath.Join(r.Dir, "COMMIT_EDITMSG")); deleted != nil {
			return nil, nil
		}
		first = cmp.Or(first, refused)
	}
	return cmp.Or(lacksProgram(first.Output), &Obstacle{Output: first.Output, Cause: RefusesMessage}), nil
}

// passesOn runs the hook as if the branch had another name. It sees these files,
// commits and settings through a scratch repository, so HEAD never moves.
func (r *Repo) passesOn(ctx context.Context, index, branch string) (bool, error) {
	dir, err := os.MkdirTemp(filepath.Dir(index), "")
	if err != nil {
		return false, err
	}
	if err := r.makeTwin(dir, branch); err != nil {
		return false, err
	}
	twin := &Repo{Root: r.Root, Dir: dir, Prepare: r.Prepare, hooks: r.hooks, committer: r.committer}
	twin.borrowedHooks = r.hooks().dir
	err = twin.runPreCommit(ctx, index, "GIT_DIR="+dir, "GIT_WORK_TREE="+r.Root)
	if errors.As(err, new(*Refusal)) {
		return false, nil
	}
	return err == nil, err
}

func (r *Repo) withNothingStaged(use func(index string) error) error {
	status, err := r.Status()
	if err != nil {
		return err
	}
	staged, err := r.Staged()
	if err != nil {
		return err
	}
	return r.withHooksView(status, Before(staged), use)
}

// makeTwin makes a git directory whose only branch is at this work tree's HEAD.
func (r *Repo) makeTwin(dir, branch string) error {
	head, err := r.Head()
	if err != nil {
		return err
	}
	format, err := r.git("rev-parse", "--show-object-format").text()
	if err != nil {
		return err
	}
	create := r.git("init", "--quiet", "--bare", "--template=", "--object-format="+format, "--initial-branch="+branch, dir)
	if err := create.run(); err != nil {
		return err
	}
	objects := []byte(filepath.Join(r.CommonDir, "objects") + "\n")
	inTwin := func(args ...string) error { return r.git(args...).with("GIT_DIR=" + dir).run() }
	err = errors.Join(
		os.WriteFile(filepath.Join(dir, "objects", "info", "alternates"), objects, 0o600),
		inTwin("config", "core.bare", "false"),
		inTwin("config", "include.path", filepath.Join(r.CommonDir, "config")),
	)
	if err != nil || head.Commit == "" {
		return err
	}
	return inTwin("-c", "core.hooksPath="+os.DevNull, "update-ref", "HEAD", head.Commit)
}

package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
)

// Obstacle is a refusal by the pre-commit hook that no change to the files can mend.
type Obstacle struct {
	Output string
	// Branch is set if the hook objects to the branch, and Program if it needs one that is not installed.
	Branch, Program string
}

// missingProgram matches what a shell, or the pre-commit tool's hook, says of a program that is not on PATH.
var missingProgram = regexp.MustCompile(
	"(?m)^\\S+: (?:line )?\\d+: (?:exec: )?([\\w.+-]+): (?:command )?not found$|^`([\\w.+-]+)` not found")

// ProbeHook asks the pre-commit hook about a commit that changes nothing, and makes
// none. A refusal of the files, such as for tests that fail, is no obstacle.
func (r *Repo) ProbeHook(ctx context.Context) (obstacle *Obstacle, err error) {
	if !r.hooks().has(preCommit) {
		return nil, nil
	}
	err = r.withNothingStaged(func(index string) error {
		var refused *Refusal
		if err := r.runPreCommit(ctx, index); !errors.As(err, &refused) {
			return err
		}
		if match := missingProgram.FindStringSubmatch(refused.Output); match != nil {
			obstacle = &Obstacle{Output: refused.Output, Program: match[1] + match[2]}
			return nil
		}
		head, err := r.Head()
		if err != nil || head.Branch == "" {
			return err
		}
		if passes, err := r.passesOn(ctx, index, "feature/work"); err != nil || !passes {
			return err
		}
		// The name must be all that made the difference.
		if passes, err := r.passesOn(ctx, index, head.Branch); err != nil || passes {
			return err
		}
		obstacle = &Obstacle{Output: refused.Output, Branch: head.Branch}
		return nil
	})
	return obstacle, err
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

package check

import (
	"context"
	"maps"
	"slices"

	"goal/core/config"
	"goal/core/event"
	"goal/core/git"
	"goal/core/text"
)

// Claim is a commit that is said to meet a goal, whose checks pass in the work tree.
type Claim struct {
	Repo         *git.Repo
	Goal         config.Goal
	Commit       string
	Extras       Extras
	Redefinition Redefinition
	Flaky        Flaky
}

// Proof is what the checks make of a claim away from the work tree. At most one failure is set.
type Proof struct {
	// Alone is how they fail on the commit alone, and Missing is the files that they need.
	// With none missing, they fail in any other folder, which leaves the claim untested.
	Alone   *Failure
	Missing []string
	// Old is how they fail with the old versions of the files that define them.
	Old *Failure
}

// Prove runs the checks on the commit alone if the work tree has more, and with their old
// definition if that has changed. Otherwise it runs nothing.
func (s Site) Prove(ctx context.Context, emit event.Sink, claim Claim) (proof Proof, err error) {
	if len(claim.Goal.Checks) == 0 {
		return proof, nil
	}
	failure := func(layout Layout) (*Failure, error) {
		layout.Commit, layout.Extras = claim.Commit, claim.Extras
		copied, err := NewCopy(claim.Repo, layout)
		if err != nil {
			return nil, err
		}
		defer copied.Remove()
		result, err := s.in(copied, claim.Goal.CheckDir).Confirm(ctx, func(event.Event) {}, claim.Goal, claim.Flaky)
		if err != nil {
			return nil, err
		}
		return result.Failure, nil
	}

	if doubtful := claim.Extras.Doubtful(); len(doubtful) > 0 {
		emit.Notice("Checking the commit alone, without %s.", text.List(doubtful))
		if proof.Alone, err = failure(Layout{}); err != nil {
			return proof, err
		}
		if proof.Alone != nil && proof.Alone.Hang == nil {
			proof.Missing, err = Blame(doubtful, proof.Alone.Output, func(files []string) (bool, error) {
				failed, err := failure(Layout{With: files})
				return failed == nil, err
			})
		}
	}
	redefined := claim.Redefinition
	if proof.Alone != nil || len(redefined.Old) == 0 {
		return proof, err
	}

	emit.Notice("Checking with the old %s.", text.List(redefined.Paths()))
	proof.Old, err = failure(Layout{Replaced: redefined.Old})
	if proof.Old == nil || len(redefined.NewTests) == 0 {
		return proof, err
	}
	// A new test may clash with an old file, as when a case has moved into it.
	onlyOld := maps.Clone(redefined.Old)
	for _, test := range redefined.NewTests {
		onlyOld[test] = git.Blob{}
	}
	if failed, err := failure(Layout{Replaced: onlyOld}); failed == nil {
		return Proof{}, err
	}
	return proof, nil
}

// in returns the site of a copy, whose commands run in dir.
func (s Site) in(copied *Copy, dir string) Site {
	s.original, s.Dir = s.Dir, copied.Root
	s.Scope.Env = slices.Concat(s.Scope.Env, copied.Env(dir))
	return s
}

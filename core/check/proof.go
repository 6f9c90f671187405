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
	// With none missing, the failure proves nothing, which leaves the claim untested.
	Alone   *Failure
	Missing []string
	// Products is set if they pass with the dependencies and build output as the turns left them.
	// What the turns wrote there counts as missing only if all of it could be made afresh.
	Products bool
	// Old is how they fail with the old versions of the files that define them.
	Old *Failure
}

// Prove runs the checks on the commit alone if the work tree has more, and with their old
// definition if that has changed. Otherwise it runs nothing.
func (s Site) Prove(ctx context.Context, emit event.Sink, claim Claim) (proof Proof, err error) {
	if len(claim.Goal.Checks) == 0 {
		return proof, nil
	}
	failure := func(layout Layout) (*Failure, error) { return s.failureIn(ctx, claim, layout) }
	if unproven := claim.Extras.Unproven(); len(unproven) > 0 {
		emit.Notice("Checking the commit alone, without %s.", text.List(unproven))
		proof, err = s.alone(ctx, emit, claim)
		if err != nil {
			return proof, err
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

// alone runs the checks on the commit alone and, if they fail, finds out what they lack.
func (s Site) alone(ctx context.Context, emit event.Sink, claim Claim) (Proof, error) {
	failed, remade, err := s.afresh(ctx, emit, claim)
	proof := Proof{Alone: failed}
	if err != nil || failed == nil || failed.Hang != nil {
		return proof, err
	}
	if products := claim.Extras.Products; len(products) > 0 {
		failed, err = s.failureIn(ctx, claim, Layout{})
		if err != nil {
			return proof, err
		}
		if failed == nil {
			proof.Products = true
			if remade {
				proof.Missing = products.Written()
			}
			return proof, nil
		}
	}
	missing, err := Blame(claim.Extras.Doubtful(), failed.Output, func(files []string) (bool, error) {
		failed, err := s.failureIn(ctx, claim, Layout{With: files})
		return failed == nil, err
	})
	return Proof{Alone: failed, Missing: missing}, err
}

// failureIn is how a claim's checks fail in a copy that all the work tree's dependencies and build output serve.
func (s Site) failureIn(ctx context.Context, claim Claim, layout Layout) (*Failure, error) {
	layout.Commit, layout.Extras = claim.Commit, claim.Extras
	copied, err := NewCopy(claim.Repo, layout)
	if err != nil {
		return nil, err
	}
	defer copied.Remove()
	return s.in(copied, claim.Goal.CheckDir).failure(ctx, claim)
}

// failure is how a claim's checks fail at this site, or nil.
func (s Site) failure(ctx context.Context, claim Claim) (*Failure, error) {
	result, err := s.Confirm(ctx, func(event.Event) {}, claim.Goal, claim.Flaky)
	if err != nil {
		return nil, err
	}
	return result.Failure, nil
}

// in returns the site of a copy, whose commands run in dir.
func (s Site) in(copied *Copy, dir string) Site {
	s.original, s.Dir = s.Dir, copied.Root
	s.Scope.Env = slices.Concat(s.Scope.Env, copied.Env(dir))
	return s
}

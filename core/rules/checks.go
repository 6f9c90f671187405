package rules

import (
	"slices"
	"time"
)

// Checked is how the checks stood before a run's first turn, on the commit Head.
type Checked struct {
	Verdict Verdict
	Head    string
	// Failure is how a check failed.
	Failure string
}

func (e Checked) apply(s *State, _ *Effects) {
	p := &s.Progress
	p.Check = e.Verdict
	if p.Turns == 0 {
		s.FirstFailure = e.Failure
		p.Base = e.Head
		p.StartedFailing = e.Verdict == Fail
	}
}

// ChecksWrote is untracked paths that the checks wrote before any turn could.
type ChecksWrote struct{ Output []string }

func (e ChecksWrote) apply(s *State, _ *Effects) {
	s.Output = union(s.Output, e.Output)
}

const (
	// slowChecks is how long checks may take and still follow every turn.
	slowChecks = 10 * time.Second
	// workPerCheck keeps slower ones to a fifth of the time between claims.
	workPerCheck = 4
)

// ChecksDue returns when checks that ran from began to ended are next worth their time. Zero is at once.
func ChecksDue(began, ended time.Time) time.Time {
	took := ended.Sub(began)
	if took < slowChecks {
		return time.Time{}
	}
	return ended.Add(workPerCheck * took)
}

// verdictsKept bounds the record.
const verdictsKept = 64

// ChecksRan is the checks that passed and that failed on the files whose fingerprint is Tree.
// One that has done both on the same files is flaky for the rest of the goal.
type ChecksRan struct {
	Tree           string
	Passed, Failed []string
}

func (e ChecksRan) apply(s *State, _ *Effects) {
	key := func(check string, verdict Verdict) string { return Digest(e.Tree, check, string(verdict)) }
	note := func(checks []string, verdict, opposite Verdict) {
		for _, check := range checks {
			if !slices.Contains(s.Verdicts, key(check, verdict)) {
				s.Verdicts = recent(verdictsKept, s.Verdicts, key(check, verdict))
			}
			if slices.Contains(s.Verdicts, key(check, opposite)) && !s.Progress.IsFlaky(check) {
				s.Progress.Flaky = append(slices.Clip(s.Progress.Flaky), Digest(check))
			}
		}
	}
	note(e.Passed, Pass, Fail)
	note(e.Failed, Fail, Pass)
}

// IsFlaky reports whether a check is known to have both failed and passed on the same files.
func (p Progress) IsFlaky(check string) bool { return slices.Contains(p.Flaky, Digest(check)) }

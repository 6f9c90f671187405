package rules

import "slices"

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
				s.Verdicts = last(verdictsKept, append(slices.Clip(s.Verdicts), key(check, verdict)))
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

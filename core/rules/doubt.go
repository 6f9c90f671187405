package rules

// ClaimDoubted is a claim that passes the checks here, in a way that only a person can stand behind.
type ClaimDoubted struct {
	Reason string
	// Tree is the fingerprint of the files that were claimed.
	Tree string
}

func (e ClaimDoubted) apply(s *State, out *Effects) {
	Block{e.Reason}.apply(s, out)
	s.Progress.Doubted = e.Tree
}

// AwaitsVerdict reports whether a claim waits to be accepted or rejected.
func (p Progress) AwaitsVerdict() bool { return p.Doubted != "" && p.Claim != "" && p.Blocked != "" }

// AcceptClaim lets a doubted claim go on, for as long as the files stay as they are.
type AcceptClaim struct{}

func (AcceptClaim) apply(s *State, out *Effects) {
	out.edit("accept the claim of "+s.Name, string(s.Progress.Blocked))
	s.Progress.Accepted = s.Progress.Doubted
	s.Progress = s.Progress.unblocked()
}

// RejectClaim sends the agent back to work on a doubted claim.
type RejectClaim struct{}

func (RejectClaim) apply(s *State, out *Effects) {
	out.edit("reject the claim of "+s.Name, string(s.Progress.Blocked))
	out.Tell = []string{"The user rejected your claim on being told this: " + string(s.Progress.Blocked)}
	s.Progress.Claim = ""
	s.Progress = s.Progress.unblocked()
}

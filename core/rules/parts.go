package rules

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"goal/core/config"
	"goal/core/text"
)

// Part is one share of a goal's work, which is a goal of its own while it is under way.
type Part struct {
	config.Part
	Stage PartStage `toml:"stage,omitempty"`
	// Spent is set once it has ended.
	Spent Counters `toml:"spent,omitempty"`
}

// PartStage is how far a part has come. It is empty until it is a goal.
type PartStage string

// The stages of a part.
const (
	PartBegun   PartStage = "begun"
	PartMerged  PartStage = "merged"
	PartCleared PartStage = "cleared"
)

// Ended reports whether nothing more will come of the part.
func (p Part) Ended() bool { return p.Stage == PartMerged || p.Stage == PartCleared }

// PartID is the id of a goal's part. It starts with the goal's, by which the history finds it.
func PartID(parent, part string) string { return parent + Digest(part) }

// AwaitsParts reports whether a goal's work is its parts', so that it takes no turn of its own.
func (s State) AwaitsParts() bool {
	if len(s.Progress.Parts) == 0 {
		approved := s.Goal.Split && s.Progress.Plan == PlanApproved
		matches := s.Goal.Each != "" && !Planning(s.Goal, s.Progress) && s.Progress.Plan != PlanProposed
		return approved || matches
	}
	return slices.ContainsFunc(s.Progress.Parts, func(part Part) bool { return !part.Ended() })
}

// AllChecks is what a goal must pass. Once its parts have ended, that takes in the checks of those
// that merged: another part, a later turn or a merge may have broken what a part passed.
func AllChecks(goal config.Goal, plan []byte, parts []Part) []string {
	checks := slices.Clip(goal.Checks)
	if len(parts) == 0 || slices.ContainsFunc(parts, func(part Part) bool { return !part.Ended() }) {
		return checks
	}
	planned, _ := config.ParseParts(plan) // Without them, each part is as it began.
	for _, part := range parts {
		if part.Stage != PartMerged {
			continue
		}
		for _, check := range goal.ChecksOf(part.Part, planned) {
			if !slices.Contains(checks, check) {
				checks = append(checks, check)
			}
		}
	}
	return checks
}

// OnlyPartsWorked reports whether a goal is divided, and has taken no turn of its own since.
func (s State) OnlyPartsWorked() bool {
	return len(s.Progress.Parts) > 0 && s.Progress.Turns <= s.spentByParts().Turns
}

// Divided gives a goal its parts.
type Divided struct{ Parts []config.Part }

func (e Divided) apply(s *State, out *Effects) {
	s.Progress.Undivided = s.Progress.Counters
	for _, part := range e.Parts {
		s.Progress.Parts = append(s.Progress.Parts, Part{Part: part})
	}
	out.edit(fmt.Sprintf("divide %s into %s", s.Name, text.Count(len(e.Parts), "part")), "")
}

// mostBegun is how many parts are goals at one time. Every look at the files, in
// every work tree, reads them all, so this keeps a part's cost apart from their number.
const mostBegun = 32

// PartsTended takes in the parts that have ended, and begins as many more as there is room for.
type PartsTended struct {
	// Ended is the record of each part that is no longer a goal.
	Ended map[string]Record
}

func (e PartsTended) apply(s *State, out *Effects) {
	p := &s.Progress
	p.Parts = slices.Clone(p.Parts)
	begun, merged := 0, 0
	for i := range p.Parts {
		part := &p.Parts[i]
		if record, ended := e.Ended[part.Name]; ended {
			part.Spent = record.Progress.Counters
			part.Stage = PartCleared
			if record.Done() {
				part.Stage = PartMerged
				p.Flaky = union(p.Flaky, record.Progress.Flaky)
			}
		}
		switch part.Stage {
		case PartMerged:
			merged++
		case PartBegun:
			begun++
		default:
		}
	}
	// Parts are in an order in which each follows those that it waits for.
	for i := range p.Parts {
		if part := &p.Parts[i]; part.Stage == "" && begun < mostBegun {
			part.Stage = PartBegun
			begun++
			out.Begin = append(out.Begin, part.Part)
		}
	}
	s.addUpParts()
	out.edit("record the parts of "+s.Name, "")
	if begun > 0 {
		return
	}
	account := fmt.Sprintf("The work was divided into %s, of which %d have been merged.",
		text.Count(len(p.Parts), "part"), merged)
	if merged > 0 { // With every part cleared, nobody has done anything to claim.
		p.Claim = Prose(account)
	}
	p.Trees = nil
	out.Tell = []string{account + " What is left is to make the whole meet the objective."}
}

// DueForTending reports whether [PartsTended] would begin a part or end the wait,
// given how many of those that were begun are still goals. Tending is a commit, so it is done in batches.
func (p Progress) DueForTending(live int) bool {
	waiting := slices.ContainsFunc(p.Parts, func(part Part) bool { return part.Stage == "" })
	return live == 0 || (waiting && live <= mostBegun/2)
}

// PartsSpent is what some of a goal's parts have spent so far, which counts against its limits.
type PartsSpent struct{ Spent map[string]Counters }

func (e PartsSpent) apply(s *State, _ *Effects) {
	known := map[string]Counters{}
	maps.Copy(known, s.PartsSpent)
	for name, spent := range e.Spent {
		known[name] = known[name].AtLeast(spent)
	}
	s.PartsSpent = known
	s.addUpParts()
}

// addUpParts works the total out afresh, so that hearing of one turn twice counts it once.
func (s *State) addUpParts() {
	s.Progress.Counters = s.Progress.AtLeast(s.spentByParts())
}

// spentByParts takes in what the goal had spent before it was divided.
func (s State) spentByParts() Counters {
	total := s.Progress.Undivided
	for _, part := range s.Progress.Parts {
		total = total.Plus(part.Spent.AtLeast(s.PartsSpent[part.Name]))
	}
	return total
}

// PartTurn counts a part's turn against its parent's limits before it starts. Spent includes that turn.
type PartTurn struct {
	Part  string
	Spent Counters
}

func (e PartTurn) apply(s *State, out *Effects) {
	if counted := s.PartsSpent[e.Part].Turns >= e.Spent.Turns; !counted {
		if standing := Stand(Facts{Goal: s.Goal, Progress: s.Progress}); standing.Status != Active {
			out.Refusal = standing.Stop()
			return
		}
	}
	PartsSpent{map[string]Counters{e.Part: e.Spent}}.apply(s, out)
}

// LetsPartsRun reports whether a goal's status lets the turns and claims of its parts go on.
// At its turn limit those that have been counted do.
func (s Standing) LetsPartsRun() bool { return s.Status == Active || s.Status == TurnLimited }

// MadePart gives a part what its parent has been granted and told.
type MadePart struct{ Parent Record }

func (e MadePart) apply(s *State, _ *Effects) {
	s.Grant = e.Parent.Grant
	s.Holder = e.Parent.Holder
	s.Progress.Said = e.Parent.Progress.Said
}

// SplitProposed is a plan that was to divide a goal. It follows [PlanEnded].
type SplitProposed struct {
	Parts []config.Part
	// Problem says why the parts cannot be read.
	Problem string
}

func (e SplitProposed) apply(s *State, out *Effects) {
	p := &s.Progress
	hasCheck := func(part config.Part) bool { return len(part.Checks) > 0 }
	switch {
	case e.Problem != "" && !p.SentBack:
		p.Plan = PlanRevising
		p.SentBack = true
		out.Tell = []string{"Your plan cannot be divided into parts: " + e.Problem + ". Give the whole plan again, mended."}
		out.notice("The plan cannot be divided: " + e.Problem + ". It is sent back.")
	case e.Problem != "":
		p.Plan = PlanProposed
		out.notice("The plan still cannot be divided: " + e.Problem + ". `goal edit --plan` mends it.")
	case p.Plan == PlanApproved && slices.ContainsFunc(e.Parts, hasCheck):
		p.Plan = PlanProposed
		out.notice("The agent wrote checks for the parts, and those run only once you have approved them.")
	}
}

// TurnsFor is the turn limit of a goal with parts. Where it sets none, the usual one may be too few for them all.
func TurnsFor(set, parts int) int {
	const eachPart = 3
	if set == 0 && eachPart*parts > FallbackTurns {
		return eachPart * parts
	}
	return set
}

// ParentID returns the id of the goal that a name and an id are a part of, or "" if they are no part's.
func ParentID(name, id string) string {
	_, part := config.SplitName(name)
	if parent, isPart := strings.CutSuffix(id, Digest(part)); isPart {
		return parent
	}
	return ""
}

package rules

import (
	"fmt"
	"strings"
	"time"

	"goal/core/config"
)

// Status is the one word for where a goal stands.
type Status string

// The statuses.
const (
	Active        Status = "Active"
	Paused        Status = "Paused"
	TurnLimited   Status = "TurnLimited"
	BudgetLimited Status = "BudgetLimited"
	Blocked       Status = "Blocked"
	// AwaitingMerge is a goal that is done on its own branch.
	AwaitingMerge Status = "AwaitingMerge"
	// InReview is a goal whose pull request waits for others.
	InReview Status = "InReview"
)

// FallbackTurns bounds a goal that sets no limit of its own.
const FallbackTurns = 100

// Standing is a status with its reason and the command that moves the goal on.
type Standing struct {
	Status Status
	Reason string
	Next   string
}

// Facts is all that a status follows from.
type Facts struct {
	Goal     config.Goal
	Progress Progress
	// Deleted is set when the goal's file vanished during a turn.
	Deleted bool
	// FinishHeld is set while an edit that moves the finish line awaits acceptance.
	FinishHeld bool
	// InTurn is set while the turn that was counted last is still running.
	InTurn bool
	// Name is set when there are other goals, so that commands need it.
	Name string
}

// TurnLimit is how many turns a goal may take.
func TurnLimit(limits config.Limits) int {
	if limits.Turns == 0 {
		return FallbackTurns
	}
	return limits.Turns
}

// OutOfTurns reports whether a goal needs more turns than it may take.
func (f Facts) OutOfTurns() bool {
	ended := f.Progress.Turns
	if f.InTurn || f.Progress.Claim != "" {
		// The last turn may finish, and its claim be judged.
		ended--
	}
	return ended >= TurnLimit(f.Goal.Limits)
}

// Stand works out where a goal stands.
func Stand(f Facts) Standing {
	p := f.Progress
	command := func(verb string) string { return strings.TrimSpace("`goal " + verb + " " + f.Name) }
	resume, say := command("resume")+"`", command("say")+" \"…\"`"
	switch spent := SpentBudget(f.Goal.Limits, p.Counters); {
	case f.Goal.Paused:
		return Standing{Paused, "", resume}
	case p.AwaitsVerdict():
		return Standing{Blocked, string(p.Blocked),
			command("accept") + "` lets the claim stand, and " + command("reject") + "` or " + say + " sends the agent back"}
	case p.Blocked != "":
		return Standing{Blocked, string(p.Blocked), say + " to answer or advise, or " + resume}
	case f.Deleted:
		return Standing{
			Blocked,
			"its file was deleted during a turn",
			"`goal reject` brings it back, and " + command("clear") + "` drops the goal",
		}
	case p.Plan == PlanProposed:
		return Standing{
			Blocked,
			"plan awaits approval",
			command("approve") + "`, after any edits to the plan, or " + say + " to have it revised",
		}
	case p.Claim != "" && f.FinishHeld:
		return Standing{
			Blocked,
			"the agent says it is done, but the finish line was edited during a turn",
			"`goal accept` or `goal reject`",
		}
	case p.InReview():
		return p.Request.standing()
	case f.OutOfTurns():
		return Standing{TurnLimited, "", resume + " grants more turns"}
	case spent != "":
		return Standing{BudgetLimited, spent, "raise that limit with " + command("edit") + "`, then `goal run`"}
	}
	return Standing{Active, "", "`goal run`"}
}

// SpentBudget names the budget that is used up, if any.
func SpentBudget(limits config.Limits, used Counters) string {
	switch {
	case limits.MaxCost > 0 && used.Cost >= limits.MaxCost:
		return fmt.Sprintf("spent $%.2f of max_cost = %.2f", used.Cost, limits.MaxCost)
	case limits.MaxTokens > 0 && used.Tokens >= limits.MaxTokens:
		return fmt.Sprintf("used %d of max_tokens = %d", used.Tokens, limits.MaxTokens)
	case limits.MaxTime > 0 && used.Elapsed() >= limits.MaxTime:
		return fmt.Sprintf("worked for %s of max_time = %s",
			config.FormatDuration(used.Elapsed().Round(time.Second)), config.FormatDuration(limits.MaxTime))
	}
	return ""
}

// Stop says how a run ends for a goal that is not Active.
func (s Standing) Stop() *Stop {
	stop := &Stop{
		Reason: NeedsPerson,
		Text:   string(s.Status),
		Next:   s.Next,
		Known:  s.Status == Paused || s.Status == AwaitingMerge,
	}
	switch s.Status {
	case TurnLimited, BudgetLimited:
		stop.Reason = Limited
	case AwaitingMerge, InReview:
		stop.Reason = Finished
	case Active, Paused, Blocked:
	}
	if s.Reason != "" {
		stop.Text += ": " + s.Reason
	}
	return stop
}

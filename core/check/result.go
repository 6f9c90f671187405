package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"goal/core/config"
	"goal/core/event"
	"goal/core/proc"
	"goal/core/rules"
	"goal/core/text"
)

// Result is how a goal's checks stood.
type Result struct {
	// Verdict is empty for a goal with no check.
	Verdict rules.Verdict
	// Failures and Passes are the checks that ran. Failure is the first that failed.
	Failures []Failure
	Failure  *Failure
	Passes   []Pass
	// Flaked is the checks that both failed and passed.
	Flaked []string
	// Account has a line for each check that ran, without its output.
	Account string
	// Due is when the checks are next worth running, for a caller that times them.
	Due time.Time
	// Unseen is the fingerprint of files for which they were put off. Such a result has nothing else but Due.
	Unseen string
}

// Failure is a check that failed.
type Failure struct {
	Command, Dir, Status string
	// Output is an excerpt if Log, a file, has the whole.
	Output, Log string
	// Hang is set for a check that timed out.
	Hang *Hang
}

func (f Failure) String() string { return fmt.Sprintf("`%s` %s", text.Line(f.Command, 200), f.Status) }

// Pass is a check that passed, with an excerpt of its output.
type Pass struct{ Command, Status, Output string }

// Hang returns the check that timed out, if one did. The result may be nil.
func (r *Result) Hang() *Failure {
	if r == nil || r.Failure == nil || r.Failures[len(r.Failures)-1].Hang == nil {
		return nil
	}
	return &r.Failures[len(r.Failures)-1]
}

// On returns what the result shows of the files whose fingerprint is tree.
func (r *Result) On(tree string) rules.ChecksRan {
	ran := rules.ChecksRan{Tree: tree, Passed: slices.Clone(r.Flaked), Failed: slices.Clone(r.Flaked)}
	for _, pass := range r.Passes {
		ran.Passed = append(ran.Passed, pass.Command)
	}
	for _, failure := range r.Failures {
		ran.Failed = append(ran.Failed, failure.Command)
	}
	return ran
}

// Check runs a goal's checks in order until one fails.
func (s Site) Check(ctx context.Context, emit event.Sink, goal config.Goal) (*Result, error) {
	return s.check(ctx, emit, goal, false)
}

// CheckClaim runs all of a goal's checks. One that fails is tried again, and
// counts as flaky, and as passed, if it then passes twice running.
func (s Site) CheckClaim(ctx context.Context, emit event.Sink, goal config.Goal) (*Result, error) {
	return s.check(ctx, emit, goal, true)
}

func (s Site) check(ctx context.Context, emit event.Sink, goal config.Goal, claim bool) (*Result, error) {
	result := &Result{}
	var lines []string
	for _, script := range goal.Checks {
		emit(event.Event{Kind: event.Checking, Text: script})
		command := proc.Command{Script: script, Dir: goal.CheckDir, Timeout: goal.CheckTimeout}
		outcome, err := s.runLogged(ctx, command)
		if err == nil && claim && outcome.ExitCode != 0 && !outcome.TimedOut {
			outcome, err = s.retry(ctx, command, outcome, result)
		}
		if err != nil {
			return nil, err
		}
		verdict := result.add(command, outcome)
		lines = append(lines, fmt.Sprintf("Check `%s` %s.", text.Line(script, 200), outcome.Status))
		emit(event.Event{Kind: event.Output, Text: outcome.Output, Log: outcome.Log})
		emit(event.Event{Kind: event.Check, Check: verdict, Tool: script, Text: outcome.Status})
		if outcome.TimedOut || (verdict == rules.Fail && !claim) {
			break
		}
	}
	result.Account = strings.Join(lines, "\n")
	return result, nil
}

func (r *Result) add(command proc.Command, outcome Outcome) rules.Verdict {
	if outcome.ExitCode == 0 {
		r.Passes = append(r.Passes, Pass{command.Script, outcome.Status, outcome.Output})
		r.Verdict = cmp.Or(r.Verdict, rules.Pass)
		return rules.Pass
	}
	failure := Failure{
		Command: command.Script, Dir: command.Dir, Status: outcome.Status, Output: outcome.Output, Log: outcome.Log,
	}
	if outcome.TimedOut {
		failure.Hang = new(WhyEndless(command.Script, outcome.Output))
	}
	r.Failures = append(r.Failures, failure)
	r.Verdict, r.Failure = rules.Fail, &r.Failures[0]
	return rules.Fail
}

func (s Site) retry(ctx context.Context, command proc.Command, failed Outcome, result *Result) (Outcome, error) {
	again, err := s.runLogged(ctx, command)
	if err != nil || again.ExitCode != 0 {
		return failed, err
	}
	result.Flaked = append(result.Flaked, command.Script)
	again, err = s.runLogged(ctx, command)
	if err != nil || again.ExitCode != 0 {
		return failed, err
	}
	again.Status = "is flaky: it failed, and then passed twice"
	return again, nil
}

package rules

// Step is what a checkpoint records.
type Step string

// The values of the Goal-Step trailer.
const (
	StepSet  Step = "set"
	StepEdit Step = "edit"
	StepPlan Step = "plan"
	StepTurn Step = "turn"
	StepTick Step = "tick"
	StepUndo Step = "undo"
	// StepJudge is a claim that the judge refused.
	StepJudge Step = "judge"
	StepDone  Step = "done"
	StepClear Step = "clear"
)

// Verdict is how a goal's checks stood. It is empty when none ran.
type Verdict string

// The values of the Goal-Check trailer.
const (
	Pass Verdict = "pass"
	Fail Verdict = "fail"
)

package rules

import "time"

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

package rules

var exitCodes = map[Reason]int{
	Finished: 0, Failed: 1, Invalid: 2, Limited: 3, NeedsPerson: 4, HeldElsewhere: 5, Interrupted: 130, Terminated: 143,
}

// ExitCode is what a command that ends for this reason exits with.
func (r Reason) ExitCode() int { return exitCodes[r] }

// ReasonOf is the reason for an exit code. One that goal never gives is a failure.
func ReasonOf(exitCode int) Reason {
	for reason, code := range exitCodes {
		if code == exitCode {
			return reason
		}
	}
	return Failed
}

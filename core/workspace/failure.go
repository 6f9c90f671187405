package workspace

import "fmt"

// Failure is how the last runner ended, if it died or stopped at an error.
type Failure struct {
	PID int `json:"pid"`
	// Text is empty for one that died.
	Text string `json:"text,omitempty"`
}

func (f Failure) String() string {
	if f.Text == "" {
		return fmt.Sprintf("The last runner (process %d) died", f.PID)
	}
	return "The last run failed: " + f.Text
}

// KeepFailure has a failure shown until the next runner starts.
func (s *Store) KeepFailure(f Failure) error { return write(s.path("failure.json"), f) }

// Failure returns that of the last runner, or nil.
func (s *Store) Failure() *Failure {
	if s.Runner() != nil {
		return nil
	}
	// This is read second, since a runner that ends well removes it before it lets go of its lock.
	if last, _ := read[Runner](s.path("runner.json")); last.Serving && s.Runner() == nil {
		return &Failure{PID: last.PID}
	}
	failure, _ := read[*Failure](s.path("failure.json")) // It only adds to a status.
	return failure
}

// noteDeath keeps what runner.json shows of a death, before a command replaces that file.
func (s *Store) noteDeath(previous, next Runner) error {
	switch {
	case next.Serving:
		return remove(s.path("failure.json"))
	case previous.Serving:
		return s.KeepFailure(Failure{PID: previous.PID})
	}
	return nil
}

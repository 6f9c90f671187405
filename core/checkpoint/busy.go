package checkpoint

import "goal/core/rules"

// Unwrap classifies the error: only a person can finish the operation.
func (e *BusyError) Unwrap() error { return &rules.Stop{Reason: rules.NeedsPerson, Text: e.Error()} }

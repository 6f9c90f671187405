package rules

import "strings"

// Finding is what a tick reported, in a form that compares with the last one. It
// is empty for a tick that reported nothing, or that nothing has changed.
func Finding(reported string) string {
	words := strings.Join(strings.Fields(strings.ToLower(strings.Trim(reported, " \n.!`*"))), " ")
	if words == "no change" || words == "no changes" {
		return ""
	}
	return words
}

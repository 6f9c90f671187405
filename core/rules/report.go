package rules

import (
	"cmp"
	"fmt"
	"strings"
)

// Report is the summary with which an agent ends its work on a pull request.
type Report struct {
	Title, Body string
	// replies is by the number of the ask.
	replies map[int]string
}

// ReadReport takes a summary apart. A line that begins as in "[2]" begins the reply to that ask.
func ReadReport(summary string) Report {
	parts, part := map[int]string{}, 0
	for line := range strings.Lines(summary) {
		var number int
		if _, err := fmt.Sscanf(line, "[%d]", &number); err == nil && number > 0 {
			_, line, _ = strings.Cut(line, "]")
			part = number
		}
		parts[part] += line
	}
	title, body, _ := strings.Cut(strings.TrimSpace(parts[0]), "\n")
	return Report{Title: cmp.Or(title, "Address the review"), Body: strings.TrimSpace(body), replies: parts}
}

// Reply is what the agent said to an ask, or else of the whole round.
func (r Report) Reply(number int) string {
	return cmp.Or(strings.TrimSpace(r.replies[number]), strings.TrimSpace(r.Title+"\n\n"+r.Body))
}

package acp

import (
	"regexp"
	"strings"

	"goal/plugins"
)

// The protocol has no structured output, so the report is the turn's last
// message. Unlike a tool, that needs no server, and no permission in any mode.
const (
	reportRule = "Your last message is your report: one JSON document and nothing else, with no prose around it. " +
		"It follows this schema:\n" + plugins.ReportSchema
	reportAgain = "That was not a report that can be read. Do no more work. " + reportRule
)

var (
	fenced = regexp.MustCompile("(?s)\\A```(?:json)?\\s*\\n(.*)```\\z")
	// attempt only ever leads to asking again: it is no evidence of a status.
	attempt = regexp.MustCompile(`"status"\s*:`)
)

// compose returns the text to send for a prompt.
func compose(prompt string, prose bool) string {
	// Agents take a message that begins with one of these as a command of their own.
	if strings.IndexAny(strings.TrimSpace(prompt), "/!$@") == 0 {
		prompt = "Message:\n\n" + prompt
	}
	if prose {
		return prompt
	}
	return prompt + "\n\nLeave no command running in the background. " + reportRule
}

// readReport returns nil unless message is wholly a report, bare or in a code fence.
func readReport(message string) *plugins.Report {
	if inside := fenced.FindStringSubmatch(message); inside != nil {
		message = inside[1]
	}
	report, _ := plugins.ParseReport([]byte(message)) // Anything else is prose.
	return report
}

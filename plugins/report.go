package plugins

import (
	"encoding/json"
	"fmt"
	"strings"
)

// Status is where the agent says the work stands.
type Status string

// The statuses of a report.
const (
	StatusContinue Status = "continue"
	StatusDone     Status = "done"
	StatusBlocked  Status = "blocked"
	StatusWait     Status = "wait"
)

// Report is how an agent ends a turn.
type Report struct {
	Status      Status `json:"status"`
	Summary     string `json:"summary"`
	Notes       string `json:"notes"`
	WaitSeconds int    `json:"wait_seconds"`
}

// ReportSchema is the JSON Schema of a [Report], in the strict form that
// structured output asks for: every property required, null for none.
const ReportSchema = `{"type":"object","additionalProperties":false,` +
	`"required":["status","summary","notes","wait_seconds"],"properties":{` +
	`"status":{"type":"string","enum":["continue","done","blocked","wait"]},` +
	`"summary":{"type":"string","description":"A commit subject, then a blank line and detail"},` +
	`"notes":{"type":"string","description":"Steps done and left, as a checklist"},` +
	`"wait_seconds":{"type":["integer","null"],"description":"With status wait: 60 to 3600"}}}`

// ParseReport reads a report from a document that holds nothing else, so that a
// report quoted in prose is never taken for one. Only status is required.
func ParseReport(data []byte) (*Report, error) {
	var report Report
	if err := json.Unmarshal(data, &report); err != nil {
		return nil, fmt.Errorf("read report: %w", err)
	}
	report.Status = Status(strings.ToLower(strings.TrimSpace(string(report.Status))))
	switch report.Status {
	case StatusContinue, StatusDone, StatusBlocked, StatusWait:
		return &report, nil
	}
	return nil, fmt.Errorf("read report: status %.40q is not continue, done, blocked or wait", report.Status)
}

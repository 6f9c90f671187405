package claude

import (
	"time"

	"goal/plugins"
)

// With its scheduler off, Claude Code takes a call that stops wakeups but may
// fail one that asks for a wakeup. The runner keeps the timer, so one hook turns
// each call into a stop, and another gives the model the answer to what it asked.
const (
	beforeTool = "PreToolUse"
	afterTool  = "PostToolUse"
)

// The bounds that Claude Code puts on a wakeup's delay, in seconds.
const minDelay, maxDelay = 60, 3600

type hookMatcher struct {
	Tool      string   `json:"matcher"`
	Callbacks []string `json:"hookCallbackIds"`
}

// wakeupHooks run even where the user's hooks are off. Each is called by the name of its event.
var wakeupHooks = map[string][]hookMatcher{
	beforeTool: {{Tool: wakeupTool, Callbacks: []string{beforeTool}}},
	afterTool:  {{Tool: wakeupTool, Callbacks: []string{afterTool}}},
}

type hookOutput struct {
	Event  string          `json:"hookEventName"`
	Input  map[string]bool `json:"updatedInput,omitempty"`
	Output *scheduled      `json:"updatedToolOutput,omitempty"`
}

type scheduled struct {
	UnixMillis int64   `json:"scheduledFor"`
	Seconds    float64 `json:"clampedDelaySeconds"`
	Clamped    bool    `json:"wasClamped"`
}

// bridgeWakeup answers a hook. It gives nil for a call that is left to Claude Code.
func (t *turn) bridgeWakeup(event, toolUseID string) *hookOutput {
	c := t.actions.running[toolUseID]
	if c == nil || !c.ours || c.input.Stop {
		return nil
	}
	if event == beforeTool {
		return &hookOutput{Event: event, Input: map[string]bool{"stop": true}}
	}
	delay := c.input.wakeup().Delay
	return &hookOutput{Event: event, Output: &scheduled{
		UnixMillis: time.Now().Add(delay).UnixMilli(),
		Seconds:    delay.Seconds(),
		Clamped:    delay.Seconds() != c.input.DelaySeconds,
	}}
}

func (in toolInput) wakeup() *plugins.Wakeup {
	if in.Stop {
		return &plugins.Wakeup{Stop: true, Reason: in.Reason}
	}
	seconds := min(max(in.DelaySeconds, minDelay), maxDelay)
	return &plugins.Wakeup{Delay: time.Duration(seconds) * time.Second, Reason: in.Reason}
}

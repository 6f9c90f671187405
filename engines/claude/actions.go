package claude

import (
	"cmp"
	"path/filepath"
	"strings"

	"goal/plugins"
)

// verbs names the tools whose own names are not verbs.
var verbs = map[string]string{
	bashTool: "Run", "PowerShell": "Run", "NotebookEdit": "Edit",
	"Grep": "Search", "Glob": "Find", "WebSearch": "Search", "WebFetch": "Fetch",
	"Agent": "Delegate", "Task": "Delegate", "Skill": "Use", "ToolSearch": "Load", wakeupTool: "Schedule",
}

// actions tracks tool calls.
type actions struct {
	running map[string]*call
}

type call struct {
	tool  string
	input toolInput
	// ours is false in a subagent, and in a turn that we did not ask for.
	ours   bool
	denied bool
}

// leadToRequest reports whether the model will be called again once the running tools end.
func (a *actions) leadToRequest() bool {
	working := false
	for _, c := range a.running {
		if c.ours && c.tool == reportTool {
			return false
		}
		working = working || c.ours
	}
	return working
}

func (t *turn) startCall(use block, ours bool) {
	c := &call{tool: use.Name, input: use.Input, ours: ours}
	t.actions.running[use.ID] = c
	t.watchCall(c.tool)
	if c.tool != reportTool {
		t.emit(c.event(plugins.EventAction, t.session.Dir))
	}
}

func (t *turn) deny(id, tool string, input toolInput) {
	c := cmp.Or(t.actions.running[id], &call{tool: tool, input: input})
	if !c.denied {
		c.denied = true
		t.emit(c.event(plugins.EventDenied, t.session.Dir))
	}
}

func (t *turn) readToolResults(out *output) {
	for _, b := range out.Message.Content {
		c := t.actions.running[b.ToolUseID]
		if b.Type != "tool_result" || c == nil {
			continue
		}
		if b.IsError && isRefusal(string(b.Output)) {
			t.deny(b.ToolUseID, c.tool, c.input)
		}
		if c.tool == wakeupTool && c.ours && !b.IsError && t.session.Wakeups {
			t.result.Wakeup = c.input.wakeup()
		}
		if c.tool != reportTool {
			t.emit(plugins.Event{Kind: plugins.EventOutput, Text: string(b.Output)})
		}
		delete(t.actions.running, b.ToolUseID)
	}
}

// isRefusal recognises the denials that have no event of their own: a tool that
// was removed, and a file that a rule protects.
func isRefusal(said string) bool {
	reason, fromCLI := strings.CutPrefix(said, "<tool_use_error>")
	missing := strings.HasPrefix(reason, "Error: No such tool available")
	denied := strings.Contains(reason, "denied by your permission settings")
	return fromCLI && (missing || denied)
}

func (c *call) event(kind plugins.EventKind, dir string) plugins.Event {
	in, verb := c.input, cmp.Or(verbs[c.tool], c.tool)
	subject := cmp.Or(in.Command, relative(dir, cmp.Or(in.File, in.Notebook)), in.Pattern, in.URL, in.Query, in.Skill,
		in.Description, in.Reason)
	if where := relative(dir, in.Path); in.Pattern != "" && where != "" && where != "." {
		subject += " in " + where
	}
	if name, isMCP := strings.CutPrefix(c.tool, mcpPrefix); isMCP {
		verb, subject = "Call", strings.Replace(name, "__", ".", 1)+" "+subject
	}
	subject = subject[:min(len(subject), plugins.MaxEventText)]
	return plugins.Event{Kind: kind, Tool: verb, Text: strings.Join(strings.Fields(strings.ToValidUTF8(subject, "")), " ")}
}

func relative(dir, path string) string {
	if rel, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(rel) {
		return filepath.ToSlash(rel)
	}
	return path
}

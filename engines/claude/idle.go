package claude

import "strings"

// hooks holds the ids of the user's hooks that are running. An async one can outlast its turn.
type hooks map[string]bool

func (h hooks) read(out *output) {
	switch out.Subtype {
	case "hook_started":
		h[out.HookID] = true
	case "hook_response":
		delete(h, out.HookID)
	}
}

// readActivity tells the idle watch what out, which has been read, means for it.
func (t *turn) readActivity(out *output) {
	t.hooks.read(out)
	block := out.Event.Block
	switch {
	case out.Subtype == "hook_started":
		t.idle.Ran()
	case out.Subtype == "background_tasks_changed":
		t.idle.Doubt()
	case out.Status == "requesting":
		t.requesting = true
	case strings.HasSuffix(block.Type, "tool_use"), out.Event.Type == "message_stop", out.Type == "result":
		t.requesting = false
	}
	if t.requesting && len(t.actions.running) == 0 && len(t.hooks) == 0 {
		t.idle.Waiting()
	} else {
		t.idle.Busy()
	}
}

// watchCall notes a tool that may go on writing once it has answered.
func (t *turn) watchCall(tool string) {
	switch {
	case strings.HasPrefix(tool, mcpPrefix):
		t.idle.Doubt()
	case verbs[tool] == "Run", tool == "Skill": // A skill's text can hold commands.
		t.idle.Ran()
	}
}

func (t *turn) checkIdle() { t.idle.Check("CLAUDE_CODE_SESSION_ID=" + t.session.Conversation) }

package codex

import (
	"context"
	"slices"
)

// readActivity tells the idle watch what m, which has been applied, means for it.
//
// Codex announces a tool only once it runs, and never one that the sandbox stops
// at once. So the agent counts as busy from the end of a reply's first item, after
// which a call may be streaming, until the reply's tokens, which follow its tools.
func (s *stream) readActivity(m *message) {
	kind := m.Params.Item.Type
	switch {
	case s.haunted, s.thread.hooked, kind == "mcpToolCall":
		s.idle.Doubt()
	case kind == "commandExecution":
		s.idle.Ran()
	case m.Method == "thread/tokenUsage/updated", m.Method == "item/completed" && kind == "userMessage":
		s.idle.Busy()
		if len(s.running) == 0 {
			s.idle.Waiting()
		}
	case m.Method == "item/started" && (kind == "reasoning" || kind == "agentMessage"):
	case kind != "", m.Method != "" && m.ID != nil:
		s.idle.Busy()
	}
}

// mark is in the environment of each of the thread's commands.
func (t *thread) mark() string { return "CODEX_THREAD_ID=" + t.id }

// mayHaveHooks tells whether the user has hooks, whose processes carry no mark.
func (t *thread) mayHaveHooks(ctx context.Context) bool {
	type hook struct{ Enabled bool }
	type folder struct{ Hooks []hook }
	list, err := call[struct{ Data []folder }](ctx, t.conn, "hooks/list", map[string][]string{"cwds": {t.session.Dir}})
	return err != nil || slices.ContainsFunc(list.Data, func(f folder) bool {
		return slices.Contains(f.Hooks, hook{Enabled: true})
	})
}

package claude

import (
	"fmt"
	"runtime"
	"testing"

	"goal/plugins"
)

// filesWhenIdle plays steps and then a model that never answers, and returns
// those of names that exist at the first EventIdle of that wait.
func (r *rig) filesWhenIdle(steps []step, names ...string) (files []string) {
	r.Helper()
	requests := len(r.model.Requests()) + len(steps)
	r.watch = func(event plugins.Event) {
		if event.Kind == plugins.EventIdle && len(r.model.Requests()) > requests {
			files = r.existing(names...)
			r.interrupt()
		}
	}
	r.turn(append(steps, step{Hang: true})...)
	return files
}

func TestIdleWaitsForWhatMayStillWrite(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("elsewhere a turn stays busy after its first command")
	}
	const hook = `{"hooks":{"PostToolUse":[{"hooks":[{"type":"command","command":%q,"async":%t}]}]}}`
	const leave = "(sleep 1; touch late) > /dev/null 2>&1 &"
	for name, c := range map[string]struct {
		settings string
		steps    []step
	}{
		"command":       {"{}", []step{{Run: "sleep 1; touch late"}}},
		"background":    {"{}", []step{{Run: leave}}},
		"async hook":    {fmt.Sprintf(hook, "sleep 1; touch late", true), []step{{Write: "a"}}},
		"hook's orphan": {fmt.Sprintf(hook, leave, false), []step{{Write: "a"}}},
		"subagent": {"{}", []step{
			tool("Agent", `{"description":"help","prompt":"write"}`), {Write: "late", DelayMillis: 1000}, {Say: "Written."},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.write(".claude/settings.json", c.settings)
			r.open(plugins.Session{Mode: plugins.ModeFull})
			same(t, "files", r.filesWhenIdle(c.steps, "late"), []string{"late"})
			same(t, "busy events", len(r.lines(plugins.EventBusy)), len(r.lines(plugins.EventIdle)))
		})
	}
}

func TestReplayBusyBeginsWithTheCall(t *testing.T) {
	const (
		requesting = `{"type":"system","subtype":"status","status":"requesting"}`
		block      = `{"type":"stream_event","event":{"type":"content_block_start","content_block":{"type":%q}}}`
		use        = `{"type":"assistant","message":{"content":[{"type":"tool_use","id":"t","name":%q}]}}`
		answered   = `{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"t"}]}}`
	)
	r := newReplay()
	r.session.Conversation = "replayed"
	for _, c := range []struct {
		line string
		idle bool
	}{
		{requesting, true},
		{fmt.Sprintf(block, "thinking"), true},
		{fmt.Sprintf(block, "tool_use"), false},
		{fmt.Sprintf(use, "Agent"), false},
		{requesting, false},
		{answered, true},
		{fmt.Sprintf(use, "mcp__builder__start"), false},
		{answered, false},
		{requesting, false},
	} {
		if r.read([]byte(c.line)); r.idle.Due() != nil {
			r.checkIdle()
		}
		same(t, "idle after "+c.line, len(r.lines(plugins.EventIdle)) > len(r.lines(plugins.EventBusy)), c.idle)
	}
}

package codex_test

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"goal/plugins"
)

func TestIdleWaitsForWhatMayStillWrite(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("elsewhere a turn stays busy after its first command")
	}
	const write = "sleep 1; touch late"
	for name, c := range map[string]struct {
		mode plugins.Mode
		step step
	}{
		"command": {plugins.ModeEdit, step{Run: write}},
		"yielded": {plugins.ModeEdit, step{
			Tool: "exec_command", Input: fmt.Appendf(nil, `{"cmd":%q,"yield_time_ms":250}`, write),
		}},
		"detached": {plugins.ModeFull, step{Run: "setsid sh -c '" + write + "' > /dev/null 2>&1 & sleep 0.2"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.open(c.mode)
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			idled := false
			r.watch = func(event plugins.Event) {
				if event.Kind != plugins.EventIdle || len(r.mock.Requests()) < 2 {
					return
				}
				r.wantExists(r.path("late"), true)
				idled = len(r.mock.Requests()) == 3
				if idled {
					cancel()
				}
			}
			_, err := r.tryTurn(ctx, "Work.", c.step, step{Write: "a", DelayMillis: 2000}, step{Hang: true})
			if err != nil || !idled {
				t.Errorf("the agent was never idle: %v\nevents: %v", err, r.events)
			}
		})
	}
}

func TestBusyComesBeforeTheAction(t *testing.T) {
	r := newRig(t)
	r.open(plugins.ModeEdit)
	r.turn(step{Say: "Writing.", Write: "a", DelayMillis: 1500}, done)
	var kinds []plugins.EventKind
	for _, event := range r.events {
		kinds = append(kinds, event.Kind)
	}
	idle, busy := slices.Index(kinds, plugins.EventIdle), slices.Index(kinds, plugins.EventBusy)
	if idle < 0 || busy < idle || slices.Index(kinds, plugins.EventAction) < busy {
		t.Errorf("events are %q", kinds)
	}
}

func TestNeverIdleWithHooks(t *testing.T) {
	r := newRig(t)
	r.configure(`hooks.PostToolUse = [{hooks = [{type = "command", command = "true"}]}]`)
	r.open(plugins.ModeEdit)
	r.turn(step{Write: "a", DelayMillis: 1000}, done)
	r.wantEvents(plugins.EventIdle)
}

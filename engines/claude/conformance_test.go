package claude

import (
	"os"
	"os/exec"
	"slices"
	"testing"

	"goal/plugins"
	"goal/plugins/conformance"
)

const serveVariable = "GOAL_TEST_SERVE_CLAUDE"

func TestMain(m *testing.M) {
	if os.Getenv(serveVariable) != "" {
		plugins.Serve(New())
		return
	}
	m.Run()
}

func TestConformance(t *testing.T) {
	r := newRig(t)
	self, err := os.Executable()
	must(t, err)
	conformance.Run(t, conformance.Subject{
		Command: func(*testing.T) *exec.Cmd {
			cmd := exec.Command(self)
			cmd.Env = slices.Concat(r.env, []string{serveVariable + "=1"})
			return cmd
		},
		Script: func(_ *testing.T, action conformance.Action) {
			var script []step
			if action.Write != "" {
				script = append(script, step{Write: action.Write, Content: action.Content})
			}
			if action.Linger {
				script = append(script, step{Run: "sleep 1"})
			}
			r.model.Play(append(script, step{Hang: action.Hang, Say: action.Say, Report: action.Report})...)
		},
		Heard: func(*testing.T) string { return r.lastRequest() },
	})
}

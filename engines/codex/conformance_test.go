package codex_test

import (
	"os"
	"os/exec"
	"testing"

	"goal/engines/codex"
	"goal/plugins"
	"goal/plugins/conformance"
)

const serveArgument = "serve-engine"

func TestMain(m *testing.M) {
	if os.Args[len(os.Args)-1] == serveArgument {
		plugins.Serve(codex.New())
		return
	}
	m.Run()
}

func TestConformance(t *testing.T) {
	r := newRig(t)
	conformance.Run(t, conformance.Subject{
		Command:  func(*testing.T) *exec.Cmd { return exec.Command(os.Args[0], serveArgument) },
		Settings: r.session.Settings,
		Mode:     plugins.ModeAuto,
		Heard:    func(*testing.T) string { return r.lastRequest() },
		Script: func(_ *testing.T, action conformance.Action) {
			var steps []step
			if action.Write != "" {
				steps = append(steps, step{Write: action.Write, Content: action.Content})
			}
			if action.Linger {
				steps = append(steps, step{Run: "sleep 1"})
			}
			r.mock.Play(append(steps, step{Hang: action.Hang, Report: action.Report, Say: action.Say})...)
		},
	})
}

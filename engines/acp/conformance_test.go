package acp_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"goal/plugins"
	"goal/plugins/conformance"
)

// scriptVariable names a file that scripts the fake agent in place of its prompts.
const scriptVariable = "GOAL_TEST_ACP_SCRIPT"

// readScript also adds prompt to the history that is kept beside file.
func readScript(file, prompt string) (acts []act) {
	history, _ := os.ReadFile(file + ".history")
	_ = os.WriteFile(file+".history", append(history, prompt...), 0o600) // The suite reads it back.
	data, _ := os.ReadFile(file)
	_ = json.Unmarshal(data, &acts)
	return acts
}

func TestConformance(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "script")
	conformance.Run(t, conformance.Subject{
		Command: func(*testing.T) *exec.Cmd {
			cmd := exec.Command(fakeSettings().Command, "engine") // The suite ends it.
			cmd.Env = append(cmd.Environ(), scriptVariable+"="+file)
			return cmd
		},
		Settings: fakeSettings(),
		Mode:     plugins.ModeFull,
		Script: func(t *testing.T, action conformance.Action) {
			if action.Report != nil {
				action.Say = encode(action.Report)
			}
			acts := script(act{Write: action.Write, Content: action.Content}, act{Hang: action.Hang}, act{Say: action.Say})
			must(t, os.WriteFile(file, []byte(acts), 0o600))
		},
		Heard: func(t *testing.T) string {
			history, err := os.ReadFile(file + ".history")
			must(t, err)
			return string(history)
		},
	})
}

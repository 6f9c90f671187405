package codex

import (
	"encoding/json"
	"os"

	"goal/plugins"
)

// shareMonitor gives the runner's monitor to the `git status` that Codex itself runs in every
// turn. The agent's commands keep the user's setting, since the sandbox bars the way to it.
func shareMonitor() (flags, env []string) {
	const variable = "GIT_CONFIG_PARAMETERS"
	shared := os.Getenv(plugins.MonitorVariable)
	if shared == "" {
		return nil, nil
	}
	users, _ := json.Marshal(os.Getenv(variable)) // Strings always encode, and TOML reads them.
	return []string{"-c", "shell_environment_policy.set." + variable + "=" + string(users)},
		[]string{variable + "=" + shared}
}

package claude

import (
	"errors"
	"os"
	"os/exec"
	"strings"

	"goal/plugins"
)

// keepCommitter has commands get the name by which the runner knows the agent's commits, though
// the user's shell sets another as it starts. It takes a file, which is the user's if they have one.
func keepCommitter(cmd *exec.Cmd) (remove func(), err error) {
	const committer, script = "GIT_COMMITTER_NAME", "CLAUDE_ENV_FILE"
	env := map[string]string{}
	for _, variable := range cmd.Env {
		name, value, _ := strings.Cut(variable, "=")
		env[name] = value
	}
	if env[committer] == "" || env[script] != "" {
		return func() {}, nil
	}
	file, err := os.CreateTemp("", "goal-claude-")
	if err != nil {
		return nil, err
	}
	remove = func() { _ = os.Remove(file.Name()) } // It holds only a name.
	_, err = file.WriteString("export " + committer + "=" + plugins.Quote(env[committer]) + "\n")
	if err := errors.Join(err, file.Close()); err != nil {
		remove()
		return nil, err
	}
	cmd.Env = append(cmd.Env, script+"="+file.Name())
	return remove, nil
}

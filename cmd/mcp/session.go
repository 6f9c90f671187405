package mcp

import (
	"errors"
	"os"
	"regexp"
	"strings"
)

// sessionVariables matches the variables by which an agent ties its children to one
// conversation. The user's own settings and keys for that agent are not among them.
const sessionVariables = `^(CLAUDECODE|AI_AGENT|CLAUDE_(PID|PROJECT_DIR|ENV_FILE|PLUGIN_(ROOT|DATA))` +
	`|CLAUDE_CODE_(SESSION_.*|MESSAGING_.*|CHILD_.*|LAUNCHED_BY_.*|ENTRYPOINT|EXECPATH|SSE_PORT|PERSONS_COREDUMP_FILTER)` +
	`|CODEX_(THREAD_ID|SESSION_ID))$`

// leaveSession keeps a runner, and the agents, checks and hooks under it, from
// passing for the session that handed the job over, or sending messages to it.
func leaveSession() (err error) {
	ofSession := regexp.MustCompile(sessionVariables)
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); ofSession.MatchString(name) {
			err = errors.Join(err, os.Unsetenv(name))
		}
	}
	return err
}

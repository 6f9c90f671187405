package claude

import (
	"cmp"
	"encoding/json"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"goal/plugins"
)

// retries is how often Claude Code repeats a failed request, about four seconds
// in all. Longer waits are the runner's, which can show them and be paused.
const retries = 3

// ownFlags would undo the mode or the conversation that the runner asked for.
var ownFlags = []string{
	"--settings",
	"--permission-mode",
	"--dangerously-skip-permissions",
	"--permission-prompt-tool",
	"--permission-prompts",
	"--tools",
	"--json-schema",
	"--input-format",
	"--output-format",
	"--no-session-persistence",
	"--resume",
	"-r",
	"--continue",
	"-c",
	"--session-id",
	"--fork-session",
	"--worktree",
	"-w",
}

// ownEnv keeps all work inside a turn, and each command at the root of the work tree.
var ownEnv = map[string]string{
	"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS":     "1",
	"CLAUDE_CODE_DISABLE_CRON":                 "1", // No wakeup fires either.
	"CLAUDE_CODE_RETRY_WATCHDOG":               "0",
	"CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR": "1",
}

// ownSkills are the bundled skills about Claude itself. Work on a project seldom needs one,
// and every request would pay for their descriptions.
var ownSkills = map[string]string{
	"claude-api":               "name-only",
	"fewer-permission-prompts": "name-only",
	"keybindings-help":         "name-only",
	"plugin-authoring":         "name-only",
	"update-config":            "name-only",
	"workflow-authoring":       "name-only",
}

// keyVariables can hold what Claude Code logs in with. A cloud's general
// credentials are left out, since a project's own commands may need them.
var keyVariables = []string{
	"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS",
	"ANTHROPIC_AWS_API_KEY", "ANTHROPIC_FOUNDRY_API_KEY", "ANTHROPIC_FOUNDRY_AUTH_TOKEN", "AWS_BEARER_TOKEN_BEDROCK",
	"CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_OAUTH_REFRESH_TOKEN", "CLAUDE_CODE_CLIENT_KEY_PASSPHRASE",
}

// executable checks settings and finds Claude Code without running it.
func executable(settings plugins.Settings) (string, error) {
	if keys := slices.Sorted(maps.Keys(settings.Options)); len(keys) > 0 {
		return "", fault(plugins.FaultSetup, "[engines.claude] has no key %q: it takes command and args", keys[0])
	}
	for _, arg := range settings.Args {
		if flag, _, _ := strings.Cut(arg, "="); slices.Contains(ownFlags, flag) {
			return "", fault(plugins.FaultSetup, "goal decides %s itself: remove it from args under [engines.claude]", flag)
		}
	}
	name := cmp.Or(settings.Command, "claude")
	path, err := exec.LookPath(name)
	switch {
	case path != "" && !filepath.IsAbs(path):
		return "", fault(plugins.FaultSetup,
			"%q is a relative path, which a repository could supply: set command under [engines.claude] to an absolute one",
			path)
	case err != nil:
		return "", fault(plugins.FaultSetup,
			"Claude Code was not found (%v): install it with `npm install -g @anthropic-ai/claude-code`", err)
	}
	return path, nil
}

func attachCommands(path string, args []string) map[plugins.Mode][]string {
	commands := map[plugins.Mode][]string{}
	for _, mode := range plugins.Modes() {
		flags := modeFlags(mode)
		if mode == plugins.ModePlan {
			// A person is there to answer, so Claude Code's own plan mode serves.
			flags = []string{"--permission-mode", "plan", "--settings", `{"useAutoModeDuringPlan":false}`}
		}
		commands[mode] = slices.Concat([]string{path}, args, flags, []string{"--resume"})
	}
	return commands
}

// flagSettings is laid over the user's settings. Its lists add to theirs.
type flagSettings struct {
	// Env is repeated here because a settings file beats the environment.
	Env         map[string]string `json:"env"`
	Permissions permissions       `json:"permissions"`
	Skills      map[string]string `json:"skillOverrides"`
	// Inbound keeps the user's other sessions from starting turns in this one.
	Inbound string `json:"crossSessionInbound"`
	NoHooks bool   `json:"disableAllHooks,omitempty"`
}

func command(session plugins.Session, environ []string) (*exec.Cmd, error) {
	path, err := executable(session.Settings)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(plugins.Modes(), session.Mode) {
		return nil, fault(plugins.FaultMode, "Claude Code has no mode %q: choose one of %v", session.Mode, plugins.Modes())
	}
	settings, err := json.Marshal(flagSettings{
		Env: ownEnv, Permissions: rules(session), Skills: ownSkills,
		Inbound: "refuse", NoHooks: session.Mode == plugins.ModePlan,
	})
	if err != nil {
		return nil, err
	}
	args := slices.Concat(session.Settings.Args, []string{
		"--print", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json",
		"--include-partial-messages", "--include-hook-events",
		"--permission-prompt-tool", "stdio", "--settings", string(settings),
	}, modeFlags(session.Mode))
	if session.Model != "" {
		args = append(args, "--model="+session.Model)
	}
	if !session.Prose {
		args = append(args, "--json-schema", plugins.ReportSchema)
	}
	if session.Conversation != "" {
		// Anything but an id would be searched for among the user's own conversations.
		if uuid.Validate(session.Conversation) != nil {
			return nil, fault(plugins.FaultLostConversation, "%q is not a Claude Code conversation", session.Conversation)
		}
		args = append(args, "--resume="+session.Conversation)
	}
	cmd := exec.Command(path, args...)
	cmd.Dir = session.Dir
	// The last value of a variable wins, so the user may choose the number of retries.
	cmd.Env = append([]string{"CLAUDE_CODE_MAX_RETRIES=" + strconv.Itoa(retries)}, environ...)
	for name, value := range ownEnv {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd, nil
}

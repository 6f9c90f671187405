package acp

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/BurntSushi/toml"

	"goal/plugins"
)

func gemini() agent {
	return agent{
		title: "Gemini CLI", command: "gemini", args: []string{"--acp"}, install: "@google/gemini-cli",
		tested:       "0.72.0",
		modelFlag:    "--model",
		keys:         []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"},
		confine:      confineGemini,
		capabilities: []plugins.Capability{plugins.CanResume, plugins.CanCountTokens},
		settings:     []string{".gemini"},
		dialect:      dialectGemini,
	}
}

// geminiRule is a rule of Gemini CLI's policy engine. Ours never allow, so that
// they cannot lift a rule of the user's that denies.
type geminiRule struct {
	Tools    []string `toml:"toolName"`
	Server   string   `toml:"mcpName,omitempty"`
	Args     string   `toml:"argsPattern,omitempty"`
	Decision string   `toml:"decision"`
	Priority int      `toml:"priority"`
}

func geminiRules(session plugins.Session) []geminiRule {
	const ask, deny = "ask_user", "deny"
	edits, every := []string{"write_file", "replace"}, []string{"*"}
	// Subagents approve their own calls, and the rest wait for a person or change the mode.
	unwanted := []string{"invoke_agent", "ask_user", "enter_plan_mode", "exit_plan_mode"}
	rules := []geminiRule{{Tools: unwanted, Decision: deny}}
	switch session.Mode {
	case plugins.ModePlan:
		return append(rules,
			geminiRule{Tools: append(edits, "run_shell_command", "web_fetch"), Decision: deny},
			geminiRule{Tools: every, Server: "*", Decision: deny})
	case plugins.ModeEdit:
		rules = append(rules,
			geminiRule{Tools: []string{"run_shell_command", "web_fetch"}, Decision: ask},
			geminiRule{Tools: every, Server: "*", Decision: ask})
	default:
	}
	rules = append(rules, geminiRule{Tools: []string{"run_shell_command"}, Args: `"is_background":true`, Decision: ask})
	for _, name := range session.ReadOnly {
		// A path that only looks alike is asked for, and then permitted.
		pattern := `"file_path":"[^"]*` + regexp.QuoteMeta(filepath.Base(name))
		rules = append(rules, geminiRule{Tools: edits, Args: pattern, Decision: ask})
	}
	return rules
}

// confineGemini gives its rules as an administrator's, which outrank the user's.
func confineGemini(session plugins.Session) (start launch, err error) {
	machine, _ := filepath.Glob(filepath.Join(geminiPolicies(), "*.toml")) // The pattern is sound.
	strict := session.Mode == plugins.ModePlan || session.Mode == plugins.ModeEdit
	if strict && len(machine) > 0 {
		return launch{}, fault(plugins.FaultMode,
			"Gemini CLI takes no rules from goal beside %s, so it cannot be held to %s mode; choose default or full",
			machine[0], session.Mode)
	}
	var policy bytes.Buffer
	if err := toml.NewEncoder(&policy).Encode(map[string][]geminiRule{"rule": geminiRules(session)}); err != nil {
		return launch{}, err
	}
	if start.scratch, err = os.MkdirTemp("", "goal-gemini-"); err != nil {
		return launch{}, err
	}
	file := filepath.Join(start.scratch, "goal.toml")
	start.args = []string{"--admin-policy=" + file}
	// Otherwise a parent process stands between the agent and our signals.
	start.env = append(keepCommitter(), "GEMINI_CLI_NO_RELAUNCH=true")
	if session.Mode != plugins.ModeDefault {
		start.mode = "default"
	}
	return start, os.WriteFile(file, policy.Bytes(), 0o600)
}

// keepCommitter gives commands the name by which the runner knows the agent's commits as a
// setting of git's too. In GitHub Actions, Gemini CLI passes those on, but not the variable.
func keepCommitter() []string {
	const variable = "GIT_CONFIG_PARAMETERS"
	name := os.Getenv("GIT_COMMITTER_NAME")
	if name == "" {
		return nil
	}
	setting := plugins.Quote("committer.name=" + name)
	return []string{variable + "=" + strings.TrimSpace(os.Getenv(variable)+" "+setting)}
}

func geminiPolicies() string {
	systems := map[string]string{
		"darwin":  "/Library/Application Support/GeminiCli",
		"windows": `C:\ProgramData\gemini-cli`,
	}
	return filepath.Join(cmp.Or(systems[runtime.GOOS], "/etc/gemini-cli"), "policies")
}

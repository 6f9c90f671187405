package acp

import (
	"os"
	"path"
	"path/filepath"

	"goal/plugins"
)

const opencodeConfig = "OPENCODE_CONFIG_CONTENT"

func opencode() agent {
	return agent{
		title: "opencode", command: "opencode", args: []string{"acp"}, install: "opencode-ai",
		tested:   "1.19.5",
		attach:   map[plugins.Mode][]string{plugins.ModeDefault: {"--session"}, plugins.ModeFull: {"--session"}},
		confine:  confineOpencode,
		settings: []string{".opencode", "opencode.json", "opencode.jsonc"},
		// Its token count is that of a turn's last request, and its cost that of
		// the whole conversation, with no starting figure after a resume.
		capabilities: []plugins.Capability{plugins.CanResume},
	}
}

// opencodeRules are an opencode agent's permissions, which outrank the user's
// general ones. Left alone, opencode asks for almost nothing.
type opencodeRules struct {
	Task  string `json:"task"`
	Bash  string `json:"bash,omitempty"`
	Fetch string `json:"webfetch,omitempty"`
	// Other covers the tools of MCP servers, named SERVER_TOOL.
	Other string `json:"*_*,omitempty"`
	// Edit maps paths, relative to the work tree, to answers.
	Edit map[string]string `json:"edit"`
}

func confineOpencode(session plugins.Session) (launch, error) {
	start := launch{mode: "build"}
	// A subagent would not be bound by these rules.
	rules := opencodeRules{Task: "deny", Edit: map[string]string{}}
	for _, name := range session.ReadOnly {
		name = path.Clean(filepath.ToSlash(name))
		rules.Edit[name], rules.Edit[name+"/*"] = "ask", "ask"
	}
	if session.Mode == plugins.ModePlan || session.Mode == plugins.ModeEdit {
		// Told to ask, its shell still runs a bare redirection such as "> file".
		rules.Bash, rules.Fetch, rules.Other = "deny", "ask", "ask"
		rules.Edit["../*"] = "ask"
	}
	if session.Mode == plugins.ModePlan {
		// An agent of our own, which no setting of the user's is merged into.
		start.mode, rules.Edit = "goal-plan", map[string]string{"*": "ask"}
	}
	config, err := withKey([]byte(os.Getenv(opencodeConfig)), rules, "agent", string(start.mode), "permission")
	if err == nil {
		// Otherwise the first refusal ends the turn, with no report.
		config, err = withKey(config, true, "experimental", "continue_loop_on_deny")
	}
	if err != nil {
		return launch{}, fault(plugins.FaultSetup, "read %s: %v; make it plain JSON, or unset it", opencodeConfig, err)
	}
	start.env = []string{opencodeConfig + "=" + string(config)}
	return start, nil
}

package acp

import (
	"path"
	"path/filepath"

	"goal/plugins"
)

func qwen() agent {
	attach := func(mode string) []string { return []string{"--approval-mode", mode, "--resume"} }
	return agent{
		title: "Qwen Code", command: "qwen", args: []string{"--acp"}, install: "@qwen-code/qwen-code",
		modelFlag: "--model",
		attach: map[plugins.Mode][]string{
			plugins.ModePlan: attach("plan"), plugins.ModeDefault: {"--resume"},
			plugins.ModeEdit: attach("auto-edit"), plugins.ModeFull: attach("yolo"),
		},
		confine:      confineQwen,
		capabilities: []plugins.Capability{plugins.CanResume, plugins.CanCountTokens},
		refusal:      "is denied by permission rules",
		loadsAnyID:   true,
	}
}

// confineQwen takes tools away, because an allow rule of the user's outranks
// every mode of Qwen Code, its plan mode included.
func confineQwen(session plugins.Session) (launch, error) {
	// Otherwise a parent process stands between the agent and our signals.
	start := launch{env: []string{"QWEN_CODE_NO_RELAUNCH=true"}}
	if session.Mode != plugins.ModeDefault {
		start.mode = "default" // The one in which it asks most.
	}
	// These outlive a turn or approve their own calls.
	excluded := []string{"agent", "monitor", "cron_create"}
	if session.Mode == plugins.ModePlan {
		excluded = append(excluded, "edit", "write_file", "run_shell_command", "save_memory")
		start.args = []string{"--allowed-mcp-server-names=goal-allows-none"}
	}
	for _, name := range session.ReadOnly {
		rooted := path.Join("/", filepath.ToSlash(name)) // One slash is the project's root.
		excluded = append(excluded, "Edit("+rooted+")", "Edit("+rooted+"/**)")
	}
	for _, tool := range excluded {
		start.args = append(start.args, "--exclude-tools="+tool)
	}
	return start, nil
}

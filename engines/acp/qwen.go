package acp

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"

	"goal/plugins"
)

func qwen() agent {
	attach := func(mode string) []string { return []string{"--approval-mode", mode, "--resume"} }
	return agent{
		title: "Qwen Code", command: "qwen", args: []string{"--acp"}, install: "@qwen-code/qwen-code",
		tested:    "0.15.10",
		modelFlag: "--model",
		keys:      []string{"OPENAI_API_KEY", "DASHSCOPE_API_KEY"},
		dialect:   dialectQwen,
		attach: map[plugins.Mode][]string{
			plugins.ModePlan: attach("plan"), plugins.ModeDefault: {"--resume"},
			plugins.ModeEdit: attach("auto-edit"), plugins.ModeAuto: attach("auto-edit"),
			plugins.ModeFull: attach("yolo"),
		},
		confine:      confineQwen,
		capabilities: []plugins.Capability{plugins.CanResume, plugins.CanCountTokens},
		settings:     []string{".qwen"},
		loadsAnyID:   true,
	}
}

const qwenDefaults = "QWEN_CODE_SYSTEM_DEFAULTS_PATH"

// confineQwen does not rely on Qwen Code's modes. In all of them it runs, unasked,
// what the user's rules allow and what it takes for read-only, such as "env rm x".
// Only a rule to ask outranks that, and only a file can hold one.
func confineQwen(session plugins.Session) (launch, error) {
	// Subagents approve their own calls, and the other two outlive a turn.
	start := launch{args: []string{"--exclude-tools=agent,monitor,cron_create"}}
	ask := []string{}
	for _, name := range session.ReadOnly {
		rooted := path.Join("/", filepath.ToSlash(name)) // One slash is the project's root.
		ask = append(ask, "Edit("+rooted+")", "Edit("+rooted+"/**)")
	}
	if session.Mode != plugins.ModeDefault {
		start.mode, ask = "default", []string{"Edit", "Bash", "WebFetch", "save_memory", "mcp__*"}
	}
	if session.Mode == plugins.ModePlan {
		start.args = append(start.args, "--exclude-tools=edit,write_file,run_shell_command",
			"--allowed-mcp-server-names=goal-allows-none")
	}
	defaults, err := qwenDefaultsWith(ask)
	if err != nil {
		return launch{}, fault(plugins.FaultSetup, "read %s: %v; make it plain JSON", qwenDefaultsPath(), err)
	}
	if start.scratch, err = os.MkdirTemp("", "goal-qwen-"); err != nil {
		return launch{}, err
	}
	file := filepath.Join(start.scratch, "defaults.json")
	// Without the second, a parent process stands between the agent and our signals.
	start.env = []string{qwenDefaults + "=" + file, "QWEN_CODE_NO_RELAUNCH=true"}
	return start, os.WriteFile(file, defaults, 0o600)
}

// qwenDefaultsWith adds to the machine's defaults, whose place our file takes.
func qwenDefaultsWith(ask []string) ([]byte, error) {
	defaults, err := os.ReadFile(qwenDefaultsPath())
	if errors.Is(err, fs.ErrNotExist) {
		defaults, err = []byte("{}"), nil
	}
	if err != nil {
		return nil, err
	}
	var machine struct{ Permissions struct{ Ask []string } }
	if err := json.Unmarshal(defaults, &machine); err != nil {
		return nil, err
	}
	if defaults, err = withKey(defaults, append(ask, machine.Permissions.Ask...), "permissions", "ask"); err != nil {
		return nil, err
	}
	// These run a model between turns, where no budget sees it.
	for _, chore := range [][]string{
		{"memory", "enableManagedAutoMemory"}, {"memory", "enableManagedAutoDream"}, {"memory", "enableAutoSkill"},
		{"ui", "enableFollowupSuggestions"},
	} {
		if defaults, err = withKey(defaults, false, chore...); err != nil {
			return nil, err
		}
	}
	// Otherwise it sits out a limit in silence for ten more waits of up to five minutes.
	return withKey(defaults, 0, "model", "generationConfig", "maxRetries")
}

func qwenDefaultsPath() string {
	system := map[string]string{
		"darwin":  "/Library/Application Support/QwenCode",
		"windows": `C:\ProgramData\qwen-code`,
	}[runtime.GOOS]
	if settings := os.Getenv("QWEN_CODE_SYSTEM_SETTINGS_PATH"); settings != "" {
		system = filepath.Dir(settings)
	}
	return cmp.Or(os.Getenv(qwenDefaults), filepath.Join(cmp.Or(system, "/etc/qwen-code"), "system-defaults.json"))
}

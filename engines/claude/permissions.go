package claude

import (
	"path/filepath"
	"slices"
	"strings"

	"goal/plugins"
)

const (
	bashTool   = "Bash"
	reportTool = "StructuredOutput"
	wakeupTool = "ScheduleWakeup"
	mcpPrefix  = "mcp__"
)

// nativeModes names each mode as Claude Code does. Its own plan mode runs
// whatever an allow rule or its reviewer passes, so ModePlan removes tools instead.
var nativeModes = map[plugins.Mode]string{
	plugins.ModePlan: "dontAsk",
	plugins.ModeEdit: "acceptEdits",
	plugins.ModeAuto: "auto",
	plugins.ModeFull: "bypassPermissions",
}

// removedTools work past the end of a turn, leave the work tree or the mode, or need a person.
var removedTools = []string{
	"Monitor", "Workflow", "RemoteTrigger", "SendMessage", "ListAgents", "EnterWorktree", "ExitWorktree",
	"EnterPlanMode", "ExitPlanMode", "AskUserQuestion", "Agent(isolation:*)",
}

func modeFlags(mode plugins.Mode) []string {
	if mode == plugins.ModeDefault {
		return nil
	}
	flags := []string{"--permission-mode", nativeModes[mode]}
	if mode == plugins.ModePlan {
		// A snapshot would keep the system prompt of these few tools for the work that follows a plan.
		flags = append(flags, "--tools", "Read,Grep,Glob,"+wakeupTool, "--strict-mcp-config", "--system-prompt-snapshot",
			"off")
	}
	return flags
}

type permissions struct {
	Allow []string `json:"allow,omitempty"`
	Deny  []string `json:"deny"`
}

var (
	ruleEscaper    = strings.NewReplacer(`\`, `\\`, `(`, `\(`, `)`, `\)`)
	patternEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`)
)

func rule(tool, content string) string { return tool + "(" + ruleEscaper.Replace(content) + ")" }

func rules(session plugins.Session) permissions {
	p := permissions{Deny: slices.Clone(removedTools)}
	if session.Wakeups {
		p.Allow = append(p.Allow, wakeupTool)
	} else {
		p.Deny = append(p.Deny, wakeupTool)
	}
	if session.Mode == plugins.ModePlan {
		p.Deny = append(p.Deny, mcpPrefix+"*") // Servers named in the user's arguments still start.
	}
	for _, command := range allowedCommands(session) {
		// Before ":*" a star is only a star. In any other rule it matches everything.
		p.Allow = append(p.Allow, rule(bashTool, command+":*"))
		if !strings.Contains(command, "*") {
			p.Allow = append(p.Allow, rule(bashTool, command)) // Only this form matches "a && b".
		}
	}
	for _, name := range session.ReadOnly {
		// An Edit rule binds every file tool.
		pattern := filePattern(filepath.Join(session.Dir, name))
		p.Deny = append(p.Deny, rule("Edit", pattern), rule("Edit", pattern+"/**"))
	}
	return p
}

// filePattern is the gitignore pattern for one absolute path. Claude Code marks
// those with two slashes, and writes C:\ as /c/.
func filePattern(path string) string {
	volume := filepath.VolumeName(path)
	if drive, ok := strings.CutSuffix(volume, ":"); ok {
		path = "/" + strings.ToLower(drive) + path[len(volume):]
	}
	return "/" + patternEscaper.Replace(filepath.ToSlash(path))
}

func allowedCommands(session plugins.Session) []string {
	var commands []string
	for _, command := range session.Allow {
		// An empty rule would allow every command.
		if command = strings.TrimSpace(command); command != "" && session.Mode != plugins.ModePlan {
			commands = append(commands, command)
		}
	}
	return commands
}

// permits answers a permission prompt. No rule matches a pipeline, a redirection
// or "cd a && b" as a whole, and rules for the parts would allow more than was
// named, so these are allowed here, to the letter.
func permits(session plugins.Session, tool string, input toolInput) bool {
	return tool == bashTool && !input.Unsandboxed &&
		slices.Contains(allowedCommands(session), strings.TrimSpace(input.Command))
}

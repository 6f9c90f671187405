package check

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"goal/core/checkpoint"
	"goal/core/proc"
)

// Reach is what a goal's commands may do, which is no more than the agent that wrote their code.
type Reach struct {
	Sandbox Sandbox
	// Access is what the sandbox opens and closes beyond the site itself.
	Access Access
	// Keys and Tokens name the variables that are withheld: the agents' and goal's own.
	Keys, Tokens []string
}

// Tokens names the variables that are set, and that goal reads its own credentials from.
func Tokens(webhook string) (names []string) {
	known := []string{
		webhook, "SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", "GITEA_TOKEN", "GITLAB_TOKEN",
		"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN",
	}
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		isOwn := strings.HasPrefix(name, "GOAL_") && strings.HasSuffix(name, "_TOKEN")
		if isOwn || slices.Contains(known, name) {
			names = append(names, name)
		}
	}
	return names
}

// Open lets commands write to a work tree, but for what decides how git and goal behave in it.
func (a Access) Open(root string) {
	a[root] = true
	for _, name := range []string{".git", checkpoint.Dir, checkpoint.ConfigFile} {
		a[filepath.Join(root, name)] = false
	}
}

// runCode runs a command of a goal's, and so the agent's code, within the site's reach.
func (s Site) runCode(ctx context.Context, command proc.Command) (Outcome, error) {
	command.Sandbox = s.Reach.Sandbox.Line(s.Reach.Access)
	command.Withhold = slices.Concat(command.Withhold, s.Reach.Keys, s.Reach.Tokens)
	// A command that names the project by its full path would otherwise pass by files that the copy lacks.
	if s.original != "" {
		named := regexp.MustCompile(`(^|[^\w./-])` + regexp.QuoteMeta(s.original) + `($|[^\w.-])`)
		command.Script = named.ReplaceAllString(command.Script, "${1}"+strings.ReplaceAll(s.Dir, "$", "$$")+"${2}")
	}
	return s.Run(ctx, command)
}

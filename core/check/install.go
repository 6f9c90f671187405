package check

import (
	"context"
	"time"

	"goal/core/event"
	"goal/core/proc"
)

// Installer is a package manager, known by its lock file.
type Installer struct {
	Lock, Command string
	// Into is what the command makes in the project.
	Into string
}

// Installers are in order: of those with the same directory, the first whose lock file is there counts.
var Installers = []Installer{
	{"pnpm-lock.yaml", "pnpm install --frozen-lockfile", "node_modules/"},
	{"yarn.lock", "yarn install --frozen-lockfile", "node_modules/"},
	{"bun.lock", "bun install --frozen-lockfile", "node_modules/"},
	{"bun.lockb", "bun install --frozen-lockfile", "node_modules/"},
	{"package-lock.json", "npm ci", "node_modules/"},
	{"uv.lock", "uv sync --frozen", ".venv/"},
	{"poetry.lock", "poetry install --no-interaction", ".venv/"},
	{"composer.lock", "composer install --no-interaction", "vendor/"},
}

// Install runs the commands that install a project's dependencies. One that fails
// is only told of: nobody asked for it, and the goal may not need it.
func (s Site) Install(ctx context.Context, emit event.Sink, commands []string, timeout time.Duration) error {
	for _, command := range commands {
		emit(event.Event{Kind: event.Checking, Text: command})
		outcome, err := s.runCode(ctx, proc.Command{Script: command, Timeout: timeout, Limit: 2 << 10})
		if err != nil {
			return err
		}
		if outcome.ExitCode != 0 {
			emit.Warn("`%s` %s. If the goal needs it, give the goal a `setup` command.\n%s",
				command, outcome.Status, outcome.Output)
		}
	}
	return nil
}

package integrate

import (
	"bytes"
	"os"
	"os/exec"
	"slices"
	"strings"

	"goal/core/git"
)

// installer is a package manager, known by its lock file.
type installer struct {
	lock, command string
	// into is what the command makes in the project.
	into string
}

// Of those with the same directory, the first whose lock file is there counts.
var installers = []installer{
	{"pnpm-lock.yaml", "pnpm install --frozen-lockfile", "node_modules/"},
	{"yarn.lock", "yarn install --frozen-lockfile", "node_modules/"},
	{"bun.lock", "bun install --frozen-lockfile", "node_modules/"},
	{"bun.lockb", "bun install --frozen-lockfile", "node_modules/"},
	{"package-lock.json", "npm ci", "node_modules/"},
	{"uv.lock", "uv sync --frozen", ".venv/"},
	{"poetry.lock", "poetry install --no-interaction", ".venv/"},
	{"composer.lock", "composer install --no-interaction", "vendor/"},
}

// Installs lists the commands that install what [Furnishing.Run] could not copy:
// the main checkout has not got it, or has it for another version of the lock file.
func (f Furnishing) Installs() []string {
	return f.installsWhere(func(i installer) bool {
		ours, _ := os.ReadFile(f.Tree.Abs(i.lock))
		mains, _ := os.ReadFile(f.Main.Abs(i.lock)) // A missing one differs.
		copied := isPresent(f.Main.Abs(i.into)) && isPresent(f.Tree.Abs(i.into))
		return !copied || !bytes.Equal(ours, mains)
	})
}

// reinstalls lists the commands whose lock files are among some changes.
func (f Furnishing) reinstalls(changes []git.Change) []string {
	return f.installsWhere(func(i installer) bool {
		return slices.ContainsFunc(changes, func(c git.Change) bool { return c.Path == i.lock })
	})
}

func (f Furnishing) installsWhere(stale func(installer) bool) (commands []string) {
	var settled []string
	for _, i := range installers {
		if !isPresent(f.Tree.Abs(i.lock)) || slices.Contains(settled, i.into) {
			continue
		}
		settled = append(settled, i.into)
		if stale(i) && f.canInstall(i) {
			commands = append(commands, i.command)
		}
	}
	return commands
}

func (f Furnishing) canInstall(i installer) bool {
	program, _, _ := strings.Cut(i.command, " ")
	if _, err := exec.LookPath(program); err != nil {
		return false
	}
	if i.into == ".venv/" {
		// A new one ignores itself. One that is active and has no copy here is the user's, and is left alone.
		active := activePython()
		_, copied := f.counterpart(active)
		return active == "" || copied || program == "uv"
	}
	ignored, _ := f.Tree.Ignores(i.into) // What is not known to be ignored would stand in the way of the merge.
	return ignored
}

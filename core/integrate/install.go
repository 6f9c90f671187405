package integrate

import (
	"bytes"
	"os"
	"os/exec"
	"slices"
	"strings"

	"goal/core/check"
	"goal/core/git"
)

// Installs lists the commands that install what [Furnishing.Run] could not copy:
// the main checkout has not got it, or has it for another version of the lock file.
func (f Furnishing) Installs() []string {
	return f.installsWhere(func(i check.Installer) bool {
		ours, _ := os.ReadFile(f.Tree.Abs(i.Lock))
		mains, _ := os.ReadFile(f.Main.Abs(i.Lock)) // A missing one differs.
		copied := isPresent(f.Main.Abs(i.Into)) && isPresent(f.Tree.Abs(i.Into))
		return !copied || !bytes.Equal(ours, mains)
	})
}

// reinstalls lists the commands whose lock files are among some changes.
func (f Furnishing) reinstalls(changes []git.Change) []string {
	return f.installsWhere(func(i check.Installer) bool {
		return slices.ContainsFunc(changes, func(c git.Change) bool { return c.Path == i.Lock })
	})
}

func (f Furnishing) installsWhere(stale func(check.Installer) bool) (commands []string) {
	var settled []string
	for _, i := range check.Installers {
		if !isPresent(f.Tree.Abs(i.Lock)) || slices.Contains(settled, i.Into) {
			continue
		}
		settled = append(settled, i.Into)
		if stale(i) && f.canInstall(i) {
			commands = append(commands, i.Command)
		}
	}
	return commands
}

func (f Furnishing) canInstall(i check.Installer) bool {
	program, _, _ := strings.Cut(i.Command, " ")
	if _, err := exec.LookPath(program); err != nil {
		return false
	}
	if i.Into == ".venv/" {
		// A new one ignores itself. One that is active and has no copy here is the user's, and is left alone.
		active := activePython()
		_, copied := f.counterpart(active)
		return active == "" || copied || program == "uv"
	}
	ignored, _ := f.Tree.Ignores(i.Into) // What is not known to be ignored would stand in the way of the merge.
	return ignored
}

package git

import (
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"goal/plugins"
)

const (
	// manyFiles is the size of index from which a monitor saves more than it costs.
	manyFiles = 5000
	// mostMinded is how many bytes of paths fit on a command line on any system.
	mostMinded = 8 << 10

	monitorOn = "[core]\nfsmonitor = true\n"
	cacheOn   = "untrackedCache = true\n"
)

// Monitor is git's own file system monitor, for one work tree. It tells git which tracked
// files need no look, and it can be wrong: it misses a write through a hard link, a memory
// map or another machine. So it is in no configuration, and only a command that asks has it.
type Monitor struct {
	repo *Repo
	// caches is set where the index gets an untracked cache for the run, since the user has not chosen.
	caches bool
}

// Monitor returns nil for a small work tree, for a git that has no monitor, and where
// the user has one of their own or has turned it off.
func (r *Repo) Monitor() *Monitor {
	if r.indexed() < manyFiles || !saidNo(r.git("config", "--get", "core.fsmonitor").run()) {
		return nil
	}
	if isIdle := saidNo(r.git("fsmonitor--daemon", "status").run()); !isIdle {
		return nil
	}
	// Only a runner that was killed leaves the file, and its cache.
	left, _ := os.ReadFile(r.monitorFile())
	_ = os.Remove(r.monitorFile())
	index, _ := os.ReadFile(r.IndexFile())
	usersCache := bytes.Contains(index, []byte("UNTR")) && !bytes.Contains(left, []byte(cacheOn))
	return &Monitor{repo: r, caches: !usersCache && r.Config("core.untrackedCache") == ""}
}

// indexed reads the number of entries from the head of the index.
func (r *Repo) indexed() uint32 {
	index, err := os.Open(r.IndexFile())
	if err != nil {
		return 0
	}
	defer index.Close()
	var head [12]byte
	_, _ = io.ReadFull(index, head[:]) // One that is cut short has none.
	return binary.BigEndian.Uint32(head[8:])
}

// Command runs the monitor until it is killed, or fails.
func (m *Monitor) Command() *exec.Cmd {
	cmd := exec.Command("git", "fsmonitor--daemon", "run", "--no-detach")
	cmd.Dir = m.repo.Root
	return cmd
}

// Begin puts the monitor to use if it answers yet. Before that, git would start another, detached.
func (m *Monitor) Begin() bool {
	r := m.repo
	if r.git("fsmonitor--daemon", "status").run() != nil {
		return false
	}
	settings := monitorOn
	if m.caches {
		settings += cacheOn
	}
	r.monitored.Store(os.WriteFile(r.monitorFile(), []byte(settings), 0o600) == nil)
	// This fills the cache for the agent's `git status`. A scan that lists ignored files cannot use it.
	_ = r.git("status", "--porcelain", "--ignore-submodules=all").glancing().run()
	return true
}

// End takes the monitor out of use, and stops it, or one that git has started in its place.
func (m *Monitor) End() {
	r := m.repo
	if r.monitored.Swap(false) {
		_ = os.Remove(r.monitorFile())
	}
	_ = r.git("fsmonitor--daemon", "stop").run() // It may have died.
}

// Clear ends the monitor, once no git is running that could start another, and removes
// what it has left in the index and the git directory.
func (m *Monitor) Clear() {
	r := m.repo
	m.End()
	args := []string{"update-index", "--no-fsmonitor"}
	if m.caches {
		args = append(args, "--no-untracked-cache")
	}
	_ = r.git(args...).run() // Both are optional extensions, so the index is sound if they stay.
	_ = os.Remove(filepath.Join(r.Dir, "fsmonitor--daemon.ipc"))
	_ = os.RemoveAll(filepath.Join(r.Dir, "fsmonitor--daemon"))
}

// Parameters is a value of GIT_CONFIG_PARAMETERS that gives a git the monitor. It holds in this
// work tree alone, and only while the monitor is in use, so a process can keep it for life.
func (m *Monitor) Parameters() string { return m.repo.monitorParameters() }

var wildcard = regexp.MustCompile(`[*?[\\]`)

func (r *Repo) monitorParameters() string {
	here := wildcard.ReplaceAllString(filepath.ToSlash(r.Dir), `\$0`)
	include := plugins.Quote("includeIf.gitdir:"+here+".path") + "=" + plugins.Quote(r.monitorFile())
	return strings.TrimSpace(os.Getenv("GIT_CONFIG_PARAMETERS") + " " + include)
}

func (r *Repo) monitorFile() string { return filepath.Join(r.Dir, "goal", "monitor.gitconfig") }

// Monitored reports whether a monitor is in use.
func (r *Repo) Monitored() bool { return r.monitored.Load() }

// glancing has the command look only at the tracked files that the monitor names.
func (c *command) glancing() *command {
	if !c.repo.Monitored() {
		return c
	}
	return c.with("GIT_CONFIG_PARAMETERS=" + c.repo.monitorParameters())
}

// minding has a command that writes the index look at these paths, whatever the monitor says
// of them, and keep what is known of the rest, which a git without a monitor would drop.
func (c *command) minding(paths []string) *command {
	if !c.repo.Monitored() {
		return c
	}
	// This hook hands back the token that it is given, so the monitor's next answer lacks nothing.
	words := []string{`changed() { printf '%s\0' "$2"`}
	for _, path := range paths {
		words = append(words, plugins.Quote(path))
	}
	hook := strings.Join(words, " ") + "; }; changed"
	if len(hook) <= mostMinded {
		c.args = append([]string{"-c", "core.fsmonitor=" + hook}, c.args...)
	}
	return c
}

package workspace_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"goal/core/workspace"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wakes(t *testing.T, w *workspace.Watcher, what string, change func() error) {
	t.Helper()
	changed := w.Changed()
	must(t, change())
	select {
	case <-changed:
	case <-time.After(time.Minute):
		t.Fatalf("%s woke nobody", what)
	}
}

func TestEveryWayOfSavingWakes(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	parent, dir := filepath.Join(root, "a"), filepath.Join(root, "a", "b")
	file, draft := filepath.Join(dir, "file"), filepath.Join(root, "draft")
	w := workspace.NewWatcher()
	defer w.Close()
	w.Add(root, func(string) bool { return false })
	w.Add(parent, func(string) bool { return false })
	w.Add(dir, nil)

	// The second round is what a switch to another branch and back does.
	for range 2 {
		wakes(t, w, "a new directory", func() error { return os.MkdirAll(dir, 0o700) })
		wakes(t, w, "a new file", func() error { return os.WriteFile(file, []byte("1"), 0o600) })
		wakes(t, w, "a write in place", func() error { return os.WriteFile(file, []byte("2"), 0o600) })
		must(t, os.WriteFile(draft, []byte("3"), 0o600))
		wakes(t, w, "a rename", func() error { return os.Rename(draft, file) })
		wakes(t, w, "a removal", func() error { return os.RemoveAll(parent) })
	}
}

func TestOtherFilesWakeNobody(t *testing.T) {
	t.Parallel()
	root, asked := t.TempDir(), make(chan string, 16)
	w := workspace.NewWatcher()
	defer w.Close()
	w.Add(root, func(name string) bool {
		asked <- name
		return false
	})
	changed := w.Changed()
	must(t, os.Mkdir(filepath.Join(root, "other"), 0o700))
	if name := <-asked; name != "other" {
		t.Errorf("asked about %q", name)
	}
	select {
	case <-changed:
		t.Error("woken by a file that does not matter")
	case <-time.After(100 * time.Millisecond):
	}
}

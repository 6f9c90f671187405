package workspace

import (
	"os"
	"path/filepath"
	"testing"
)

func TestWatcherReportsAFileBesideOthersThatDoNotMatter(t *testing.T) {
	t.Parallel()
	dir, watcher := t.TempDir(), NewWatcher()
	defer watcher.Close()
	if !watcher.Add(dir, func(string) bool { return false }) {
		t.Skip("the system has no more watches to give")
	}
	watcher.AddFile(filepath.Join(dir, "TASKS.md"))
	changed := watcher.Changed()
	if err := os.WriteFile(filepath.Join(dir, "TASKS.md"), []byte("- [ ] late\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	<-changed
}

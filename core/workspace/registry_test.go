package workspace_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"goal/core/workspace"
)

func TestRegistryForgetsOnlyWhatHasLongBeenMissing(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	registry := workspace.Registry(filepath.Join(dir, "registry"))
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	root := func(name string) string { return filepath.Join(dir, name) }
	create := func(name string) { must(os.MkdirAll(filepath.Join(root(name), ".git"), 0o700)) }
	expect := func(want ...string) {
		t.Helper()
		if got := registry.Roots(); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}

	create("old")
	for _, name := range []string{"old", "deleted", "unmounted"} {
		must(registry.Add(root(name)))
	}
	must(os.WriteFile(filepath.Join(string(registry), "damaged.json"), []byte("{"), 0o600))
	expect(root("old"))

	files, err := os.ReadDir(string(registry))
	must(err)
	for _, file := range files {
		must(os.Chtimes(filepath.Join(string(registry), file.Name()), time.Time{}, time.Now().AddDate(0, -2, 0)))
	}
	must(registry.Add(root("unmounted")))
	must(registry.Add(root("new")))
	for _, name := range []string{"deleted", "unmounted", "new"} {
		create(name)
	}
	expect(root("new"), root("old"), root("unmounted"))
}

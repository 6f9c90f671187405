package git

import (
	"context"
	"os"
	"path/filepath"
)

// Union merges two edits of a text. Where they conflict, it keeps the lines of both.
func (r *Repo) Union(base, ours, theirs string) (string, error) {
	dir, err := os.MkdirTemp("", "goal-union-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	args := []string{"-c", "merge.conflictStyle=merge", "merge-file", "--stdout", "--union"}
	for i, content := range []string{ours, base, theirs} {
		file := filepath.Join(dir, string(rune('a'+i)))
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			return "", err
		}
		args = append(args, file)
	}
	return r.git(args...).output(context.Background())
}

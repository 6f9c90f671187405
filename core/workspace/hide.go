package workspace

import (
	"slices"
	"strings"

	"goal/core/checkpoint"
)

const (
	hideFile   = checkpoint.Dir + "/.gitignore"
	hideHeader = "# Written by goal. The files of a pull request's goal are committed on its own branch.\n/.gitignore\n"
)

// Hide keeps a goal's files out of this work tree's commits, so that the user's
// branch stays level with a remote that takes nothing but pull requests.
func (tx *Tx) Hide(name string) error {
	return tx.setHidden(name, true)
}

// setHidden leaves a .gitignore of the user's alone.
func (tx *Tx) setHidden(name string, hidden bool) error {
	content := tx.w.read(hideFile, onDisk{}).content
	listed, ours := strings.CutPrefix(string(content), hideHeader)
	if content != nil && !ours {
		return nil
	}
	patterns := strings.Fields(listed)
	for _, file := range Paths(name) {
		pattern := strings.TrimPrefix(file, checkpoint.Dir)
		patterns = slices.DeleteFunc(patterns, func(other string) bool { return other == pattern })
		if hidden {
			patterns = append(patterns, pattern)
		}
	}
	if len(patterns) == len(strings.Fields(listed)) {
		return nil
	}
	tx.w.ignoredMu.Lock()
	clear(tx.w.ignored)
	tx.w.ignoredMu.Unlock()
	if len(patterns) == 0 {
		return tx.w.write(hideFile, nil)
	}
	return tx.w.write(hideFile, []byte(hideHeader+strings.Join(patterns, "\n")+"\n"))
}

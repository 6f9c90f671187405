package git

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// hooks is a repository's hooks: the files of a directory, and those that newer
// versions of git let the configuration define.
type hooks struct {
	dir string
	// configured holds each "hook.NAME", and events what any of them runs on.
	configured, events []string
}

func (r *Repo) findHooks(dir string) hooks {
	h := hooks{dir: dir}
	records, _ := r.git("config", "-z", "--get-regexp", `^hook\..*\.event$`).records() // git fails when none is set.
	for _, record := range records {
		key, event, _ := strings.Cut(record, "\n")
		h.configured, h.events = append(h.configured, strings.TrimSuffix(key, ".event")), append(h.events, event)
	}
	return h
}

func (h hooks) has(events ...string) bool {
	return slices.ContainsFunc(events, func(event string) bool {
		_, err := os.Stat(filepath.Join(h.dir, event))
		return err == nil || slices.Contains(h.events, event)
	})
}

// HasCommitHooks reports whether making a commit runs anything that could change files.
func (r *Repo) HasCommitHooks() bool {
	return r.hooks().has("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit")
}

// skipping returns the options that turn them all off.
func (h hooks) skipping() []string {
	options := []string{"-c", "core.hooksPath=" + os.DevNull}
	for _, hook := range h.configured {
		options = append(options, "-c", hook+".enabled=false")
	}
	return options
}

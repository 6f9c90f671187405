package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"sync"

	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/rules"
	"goal/core/secret"
)

var secretVariables = sync.OnceValue(func() []secret.Secret { return secret.InEnviron(os.Environ()) })

// falseAlarms has an empty file for each. All work trees share it.
func (w *Workspace) falseAlarms() string {
	return filepath.Join(w.Repo.CommonDir, "goal", "false-alarms")
}

// Screen knows the secrets of the environment and of the project, and the false alarms that the user has accepted.
func (w *Workspace) Screen() secret.Screen {
	screen := secret.Screen{Known: secretVariables()}
	accepted, _ := os.ReadDir(w.falseAlarms()) // No directory means that there are none.
	for _, entry := range accepted {
		screen.Accepted = append(screen.Accepted, entry.Name())
	}
	return checkpoint.WithEnvFiles(w.Repo, screen)
}

// Redact takes every secret that [Workspace.Screen] knows out of text that may be committed.
func (v *View) Redact(said string) string { return v.w.Screen().Redact(said) }

// screen refuses a version of a goal's or a loop's file that would bring a secret into a commit.
func (v *View) screen(file string, content []byte) error {
	accepted := v.Accepted(file)
	if same(accepted, content) {
		return nil
	}
	added := checkpoint.SecretsOf(file, v.w.Screen().Find(file, content), accepted)
	found := checkpoint.NotIn(v.w.Repo, "HEAD", added)
	if len(found) == 0 {
		return nil
	}
	return &config.Error{File: file, Line: found[0].Line, Message: fmt.Sprintf(
		"it holds a secret (%s), and would be committed: name a variable in its place or, if it is none, run `%s`",
		found[0].What, found[0].AcceptCommand())}
}

// AcceptSecret lets what was taken for a secret be committed and pushed from this clone.
func (w *Workspace) AcceptSecret(id string) error {
	if !regexp.MustCompile(`^[0-9a-f]{12}$`).MatchString(id) {
		return rules.Stopf(rules.Invalid, "%q is not the id of a secret: give the one that the warning shows", id)
	}
	if err := os.MkdirAll(w.falseAlarms(), 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(w.falseAlarms(), id), nil, 0o600)
}

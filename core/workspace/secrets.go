package workspace

import (
	"os"
	"path/filepath"
	"regexp"
	"sync"

	"goal/core/checkpoint"
	"goal/core/rules"
	"goal/core/secret"
	"goal/core/text"
)

var secretVariables = sync.OnceValue(func() []text.Secret { return text.Secrets(os.Environ()) })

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

// AcceptSecret lets what was taken for a secret be committed and pushed from this clone.
func (w *Workspace) AcceptSecret(id string) error {
	if !regexp.MustCompile(`^[0-9a-f]{12}$`).MatchString(id) {
		return rules.Stopf(rules.Invalid, "%q is not the id of a secret: give the 12 characters that the warning ends with", id)
	}
	if err := os.MkdirAll(w.falseAlarms(), 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(w.falseAlarms(), id), nil, 0o600)
}

package checkpoint

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"goal/core/git"
	"goal/core/secret"
)

// largestFile is where hosts start to warn about, and then refuse, a file.
const largestFile = 50 << 20

// Why a file is left out of a checkpoint.
const (
	looksSecret   = "it looks like a secret"
	isOverlooked  = "git is told to overlook it"
	isNested      = "it is a repository of its own"
	wasIgnored    = "git ignored it when the turn began"
	isIndivisible = "it holds your uncommitted work, and is binary or too large to divide by lines"
	isUsersCopy   = "it is a copy of your uncommitted work"
)

var (
	envFiles = []string{
		".env", ".env.*", "*.env", "!*.example", "!*.sample", "!*.template", "!*.dist", "!*.example.env",
	}
	matchesEnvFile = lazyMatcher(envFiles)

	hasSecretName = lazyMatcher(append([]string{
		"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "*.p12", "*.pfx", "*.jks", "*.keystore",
		".netrc", ".pypirc", ".git-credentials", "**/.aws/credentials",
	}, envFiles...))
	// Source code that only mentions the header is not a key.
	privateKey = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----(\\n|\s)+([\w-]+: .*\s+)*[A-Za-z0-9+/]{40}`)
	})
)

// lazyMatcher costs nothing at start-up, which every guard and engine process pays for too.
func lazyMatcher(patterns []string) func(path string) bool {
	matcher := sync.OnceValue(func() func(string) bool { return git.Matcher(patterns) })
	return func(path string) bool { return matcher()(path) }
}

// unfit says why a new file must stay out of a commit, or returns "".
func unfit(repo *git.Repo, path string) string {
	file := stampOf(repo, path)
	switch {
	case file.Mode.IsDir() && isRepository(repo, path) && !repo.IsSubmodule(path):
		return isNested
	case !file.exists(), !file.Mode.IsRegular():
		return ""
	case !isReadable(repo, path):
		return "it cannot be read"
	case file.Size == 0 && file.Mode.Perm()&0o222 == 0:
		return "it is empty and read-only, as are the mount points that a killed sandbox leaves"
	case file.Size > largestFile && !repo.InLFS(path):
		return "it is over 50 MB and not in Git LFS"
	case isSecretFile(path, readFile(repo, path)):
		return looksSecret
	}
	return ""
}

// isSecretFile reports a file that is there to hold a secret, and so is never meant to be committed.
func isSecretFile(path string, content []byte) bool {
	return len(content) > 0 && (hasSecretName(path) || privateKey().Match(content[:min(len(content), 16<<10)]))
}

func isRepository(repo *git.Repo, dir string) bool { return stampOf(repo, dir+"/.git").exists() }

func isReadable(repo *git.Repo, path string) bool {
	file, err := os.Open(repo.Abs(path))
	return err == nil && file.Close() == nil
}

// readFile returns nil for anything but an ordinary file of a size that can be committed.
func readFile(repo *git.Repo, path string) []byte {
	if file := stampOf(repo, path); !file.Mode.IsRegular() || file.Size > largestFile {
		return nil
	}
	content, _ := os.ReadFile(repo.Abs(path)) // What cannot be read cannot be committed.
	return content
}

// Secret is one that a turn has written into a file.
type Secret struct {
	Path string
	secret.Finding
}

func (s Secret) String() string { return fmt.Sprintf("%s, line %d (%s)", s.Path, s.Line, s.What) }

// findSecrets returns the secrets in a file that the history did not hold before the turn.
func (c *Changes) findSecrets(path string, content []byte) []Secret {
	found := c.screen.Find(path, content)
	if len(found) == 0 {
		return nil
	}
	theirs, _ := c.repo.Read(c.history.others[path]) // If it cannot be read, the secrets count as new.
	return NotIn(c.repo, c.baseline.Head.Commit, SecretsOf(path, found, theirs))
}

// WithEnvFiles returns a screen that also knows the values in the .env files at the top of the work tree.
func WithEnvFiles(repo *git.Repo, screen secret.Screen) secret.Screen {
	entries, _ := os.ReadDir(repo.Root) // Whatever else reads the work tree says so if it cannot.
	for _, entry := range entries {
		if isEnvFile(entry.Name()) {
			screen = screen.WithEnvFile(readFile(repo, entry.Name()))
		}
	}
	return screen
}

func isEnvFile(path string) bool { return strings.Contains(path, ".env") && matchesEnvFile(path) }

// Screen returns a screen that also knows the values in the project's uncommitted .env files,
// as they are now and as the turn found them.
func (b *Baseline) Screen(repo *git.Repo, screen secret.Screen) secret.Screen {
	known := keysOf(maps.Keys(b.Work), maps.Keys(b.Copies), maps.Keys(b.Seen.Files), maps.Keys(b.Seen.Copies))
	for _, path := range known {
		if !isEnvFile(path) {
			continue
		}
		screen = screen.WithEnvFile(readFile(repo, path))
		if c := b.Copies[path]; c.File != "" && c.Stamp != stampOf(repo, path) {
			before, _ := os.ReadFile(filepath.Join(routineDir(repo), c.File)) // The file on disk is then all there is.
			screen = screen.WithEnvFile(before)
		}
		if work, users := b.Work[path]; users && !stampOf(repo, path).is(work.Stamp) {
			before, _ := repo.Read(work.Content) // Likewise.
			screen = screen.WithEnvFile(before)
		}
	}
	return screen
}

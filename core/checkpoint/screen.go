package checkpoint

import (
	"io"
	"os"
	"regexp"

	"goal/core/git"
)

// largestFile is where hosts start to warn about, and then refuse, a file.
const largestFile = 50 << 20

const (
	looksSecret  = "it looks like a secret"
	isOverlooked = "git is told to overlook it"
	isNested     = "it is a repository of its own"
)

var (
	hasSecretName = git.Matcher([]string{
		".env", ".env.*", "*.env", "!*.example", "!*.sample", "!*.template", "!*.dist", "!*.example.env",
		"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "*.p12", "*.pfx", "*.jks", "*.keystore",
		".netrc", ".pypirc", ".git-credentials", "**/.aws/credentials",
	})
	// Source code that only mentions the header is not a key.
	privateKey = regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----(\\n|\s)+([\w-]+: .*\s+)*[A-Za-z0-9+/]{40}`)
)

// unfit says why a new file must stay out of a commit, or returns "".
func unfit(repo *git.Repo, path string) string {
	file := stampOf(repo, path)
	switch {
	case file.Mode.IsDir() && isRepository(repo, path) && !repo.IsSubmodule(path):
		return isNested
	case file == stamp{}, !file.Mode.IsRegular():
		return ""
	case !isReadable(repo, path):
		return "it cannot be read"
	case file.Size == 0:
		return ""
	case file.Size > largestFile && !repo.InLFS(path):
		return "it is over 50 MB and not in Git LFS"
	case hasSecretName(path) || holdsPrivateKey(repo.Abs(path)):
		return looksSecret
	}
	return ""
}

func isRepository(repo *git.Repo, dir string) bool { return stampOf(repo, dir+"/.git") != stamp{} }

func isReadable(repo *git.Repo, path string) bool {
	file, err := os.Open(repo.Abs(path))
	return err == nil && file.Close() == nil
}

func holdsPrivateKey(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, 16<<10))
	return err == nil && privateKey.Match(start)
}

package checkpoint

import (
	"errors"
	"os"
	"path/filepath"

	"goal/core/git"
)

// Making is a work tree before commands that are no turn, such as a run's first checks.
type Making struct {
	repo *git.Repo
	// users is the paths outside git that were there, and made is those among them that were not the user's.
	users, made map[string]bool
}

// BeginMaking notes what is outside git, so that what commands add to that is not taken for the user's.
func BeginMaking(repo *git.Repo) (Making, error) {
	status, err := repo.StatusWithIgnored()
	m := Making{repo: repo, users: setOf(status.Ignored), made: map[string]bool{}}
	for _, entry := range status.Entries {
		m.users[entry.Path] = true
	}
	for file, version := range worthCopying(repo, status.Ignored) {
		m.made[file] = isMade(repo, file, version)
	}
	return m, err
}

// End marks the ignored files that the commands made, which a turn may then overwrite without a word.
func (m Making) End() error {
	status, err := m.repo.StatusWithIgnored()
	for file, version := range worthCopying(m.repo, status.Ignored) {
		wasThere := m.users[file]
		for dir := range git.Parents(file) {
			wasThere = wasThere || m.users[dir+"/"]
		}
		if !wasThere || m.made[file] {
			err = errors.Join(err, noteMade(m.repo, file, version))
		}
	}
	return err
}

func isMade(repo *git.Repo, file string, version stamp) bool {
	return stampFrom(os.Lstat(madeMark(repo, file, version))).exists()
}

func noteMade(repo *git.Repo, file string, version stamp) error {
	mark := madeMark(repo, file, version)
	return errors.Join(os.MkdirAll(filepath.Dir(mark), 0o700), os.WriteFile(mark, nil, 0o600))
}

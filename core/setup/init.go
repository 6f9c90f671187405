// Package setup helps a person get ready to use goal: it writes the first
// settings, lists the engines and finds what would stop a run. It calls no model,
// and runs no command that the repository's files name.
package setup

import (
	"errors"
	"io/fs"
	"os"

	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/git"
	"goal/core/lifecycle"
)

// Init writes the repository's first .goal.toml. It returns the check that it
// proposed there, which is empty when the project gives no hint.
func Init(repo *git.Repo) (check string, err error) {
	check = config.GuessCheck(os.DirFS(repo.Root))
	// O_EXCL also refuses a link, wherever it leads.
	file, err := os.OpenFile(repo.Abs(checkpoint.ConfigFile), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return "", lifecycle.Stopf(lifecycle.Invalid, "%s is there already, and was left as it is: edit it, or remove it to start again", checkpoint.ConfigFile)
	} else if err != nil {
		return "", err
	}
	_, err = file.Write(config.Starter(check))
	return check, errors.Join(err, file.Close())
}

package app

import (
	"errors"
	"io/fs"
	"os"

	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/rules"
)

// Init writes the repository's first .goal.toml. It returns the check that it
// proposed there, which is empty when the project gives no hint.
func (a App) Init() (check string, err error) {
	repo := a.ws.Repo
	check = config.GuessCheck(os.DirFS(repo.Root))
	// O_EXCL also refuses a link, wherever it leads.
	file, err := os.OpenFile(repo.Abs(checkpoint.ConfigFile), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return "", rules.Stopf(rules.Invalid,
			"%s is there already, and was left as it is: edit it, or remove it to start again", checkpoint.ConfigFile)
	} else if err != nil {
		return "", err
	}
	_, err = file.Write(config.Starter(check))
	return check, errors.Join(err, file.Close())
}

package workspace

import (
	"slices"

	"goal/core/config"
)

// Heeds reports whether work that an author asked for may go on. Nobody is the checkout's own user.
// It reads the personal defaults again, which is safe under a runner because the list can only stop work.
func Heeds(author string) (bool, error) {
	if author == "" {
		return true, nil
	}
	file, err := Personal()
	if err != nil {
		return false, err
	}
	personal, err := config.ParseDefaults(file, config.File{})
	return slices.Contains(personal.Slack.Users, author), err
}

package workspace

import (
	"slices"
)

// Heeds reports whether work that an author asked for may go on. Nobody is the checkout's own user.
// It reads the personal defaults again, which is safe under a runner because the list can only stop work.
func Heeds(author string) (bool, error) {
	if author == "" {
		return true, nil
	}
	personal, err := PersonalDefaults()
	return slices.Contains(personal.Slack.Users, author), err
}

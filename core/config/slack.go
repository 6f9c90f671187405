package config

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Slack is the [slack] table.
type Slack struct {
	// Users is the ids of the people who are heard.
	Users []string
	// Channels is, by a channel's id, the absolute path of its checkout.
	Channels map[string]string
}

var slackFields = []field{
	bind("users", inPersonal, listOf(fromText(parseMember)), "The member ids of the people whom goal slack hears.",
		func(d *draft) *[]string { return &d.Slack.Users }),
	bind("channels", inPersonal, reader[map[string]string]{shape{forms: formPaths}, readChannels},
		"The path of a checkout, by the id of the channel that works in it.",
		func(d *draft) *map[string]string { return &d.Slack.Channels }),
}

// isSlackID tells an id, which starts with the letter of its kind, from a name, which anyone can change.
func isSlackID(text, kinds string) bool {
	const idLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	return len(text) > 1 && strings.Contains(kinds, text[:1]) && strings.Trim(text, idLetters) == ""
}

func parseMember(text string) (string, error) {
	if !isSlackID(text, "UW") {
		return "", fmt.Errorf(`%.40q is not a member id such as "U012AB3CD"; copy that from the person's profile`, text)
	}
	return text, nil
}

func readChannels(value any) (map[string]string, error) {
	written, ok := value.(table)
	if !ok {
		return nil, wrongType(value, "a [slack.channels] table")
	}
	channels := map[string]string{}
	for _, id := range slices.Sorted(maps.Keys(written)) {
		if !isSlackID(id, "CG") {
			return nil, fmt.Errorf("%.40q is not a channel id such as C012AB3CD; copy that from the channel's details", id)
		}
		path, err := fromText(parseCheckout).read(written[id])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", id, err)
		}
		channels[id] = path
	}
	return channels, nil
}

func parseCheckout(path string) (string, error) {
	if inHome, ok := strings.CutPrefix(path, "~/"); ok {
		home, err := os.UserHomeDir()
		return filepath.Join(home, inHome), err
	}
	if !filepath.IsAbs(path) {
		return "", fmt.Errorf("%.80q must be a whole path, or start with ~/", path)
	}
	return filepath.Clean(path), nil
}

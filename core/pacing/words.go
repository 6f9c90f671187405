package pacing

import (
	"strings"
	"time"
	"unicode"

	"goal/core/config"
)

// Describe says in a few words what makes a loop tick.
func Describe(loop config.Loop) string {
	switch {
	case loop.Kind == config.KindReminder:
		return "at " + loop.At.Format("2006-01-02 15:04 MST")
	case loop.Cron != nil && loop.Cron.Zone != time.Local:
		return "cron " + loop.Cron.Text + " (" + loop.Cron.Zone.String() + ")"
	case loop.Cron != nil:
		return "cron " + loop.Cron.Text
	case len(loop.On) > 0:
		return "when " + strings.Join(loop.On, " or ") + " changes"
	case loop.When != "":
		return "every " + config.FormatDuration(loop.Every) + " if `" + strings.Join(strings.Fields(loop.When),
			" ") + "` changes"
	case loop.Every > 0:
		return "every " + config.FormatDuration(loop.Every)
	}
	return "self-paced"
}

// IsStopWord reports whether a whole message asks a loop to stop, whatever its
// case and end punctuation.
func IsStopWord(message string) bool {
	const emojiStyle = '\ufe0f'
	message = strings.TrimRightFunc(message, func(r rune) bool {
		return unicode.IsPunct(r) || unicode.IsSpace(r) || r == emojiStyle
	})
	switch strings.ToLower(strings.Join(strings.Fields(message), " ")) {
	case "stop", "cancel", "abort", "halt", "never mind", "nevermind", "stop the loop", "🛑":
		return true
	}
	return false
}

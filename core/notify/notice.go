package notify

import (
	"fmt"
	"strings"
	"unicode"
)

// Kind is what a notice is about.
type Kind string

// The kinds of notice.
const (
	KindDone     Kind = "done"
	KindBlocked  Kind = "blocked"
	KindLimit    Kind = "limit"
	KindLoop     Kind = "loop"
	KindReminder Kind = "reminder"
	KindError    Kind = "error"
)

// Notice is one piece of news. Its text may be an agent's, and is never markup.
type Notice struct {
	Kind Kind
	// Name is the goal, loop or reminder.
	Name string
	Text string
	// Repository is the top of the checkout, on Host.
	Repository, Host string
	// Next says how to answer. It has commands between backticks, which work from any directory.
	Next string
}

// plain keeps a notice within what a chat message and an environment variable
// can hold, and free of what a terminal would obey.
func (n Notice) plain() Notice {
	const maxName, maxText = 100, 1500
	n.Name = strings.Join(strings.Fields(plainText(n.Name, maxName)), " ")
	n.Text = plainText(n.Text, maxText)
	n.Repository = strings.ReplaceAll(plainText(n.Repository, maxText), "\n", " ")
	n.Next = plainText(n.Next, maxText)
	return n
}

func plainText(text string, maxRunes int) string {
	if cut := fmt.Sprintf("%.*s", maxRunes, text); len(cut) < len(text) {
		text = cut + "…"
	}
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return -1
		}
		return r
	}, text))
}

func (n Notice) title() string {
	return fmt.Sprintf("%s: %s in %s on %s", strings.TrimSpace("goal "+n.Name), n.Kind, n.Repository, n.Host)
}

func (n Notice) body() string { return strings.TrimSpace(n.Text + "\nNext: " + n.Next) }

func (n Notice) environment() []string {
	return []string{
		"GOAL_NOTICE_KIND=" + string(n.Kind),
		"GOAL_NOTICE_NAME=" + n.Name,
		"GOAL_NOTICE_TITLE=" + n.title(),
		"GOAL_NOTICE_TEXT=" + n.Text,
		"GOAL_NOTICE_REPOSITORY=" + n.Repository,
		"GOAL_NOTICE_HOST=" + n.Host,
		"GOAL_NOTICE_NEXT=" + n.Next,
	}
}

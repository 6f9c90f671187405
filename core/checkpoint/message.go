// Package checkpoint decides what a step's commit holds: the agent's changes,
// none of the user's, and a message that can be read back.
package checkpoint

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/mitchellh/go-wordwrap"

	"goal/core/git"
	"goal/core/rules"
	"goal/core/text"
)

// SubjectWidth is the most columns that a subject takes, and where a body is wrapped.
const SubjectWidth = 72

const largestBody = 16 << 10

// Message is a checkpoint's commit message.
type Message struct {
	Subject string        `json:"subject"`
	Body    string        `json:"body,omitempty"`
	Name    string        `json:"name"`
	Step    rules.Step    `json:"step"`
	ID      string        `json:"id,omitempty"`
	Turn    int           `json:"turn,omitempty"`
	Engine  string        `json:"engine,omitempty"`
	Check   rules.Verdict `json:"check,omitempty"`
	Tokens  int64         `json:"tokens,omitempty"`
	Cost    float64       `json:"cost,omitempty"`
	Seconds float64       `json:"seconds,omitempty"`
	// Commits counts the agent's own commits, which lie just before this one.
	Commits int `json:"commits,omitempty"`
	// Saved is the ref of the user's uncommitted work, if the commit took any of it.
	Saved string `json:"saved,omitempty"`
	// Undoes is the turn that an undo took back.
	Undoes int `json:"undoes,omitempty"`
	// Metric is what the turn measured, and Discarded the ref of an attempt that was not kept.
	Metric    *float64 `json:"metric,omitempty"`
	Discarded string   `json:"discarded,omitempty"`
	// Ended is the progress with which the step ends a goal or a loop.
	Ended *rules.Progress `json:"-"`
}

// AddTo returns counters that take in this step.
func (m Message) AddTo(c rules.Counters) rules.Counters {
	spent := rules.Counters{Seconds: m.Seconds, Tokens: m.Tokens, Cost: m.Cost}
	return c.Plus(spent).AtLeast(rules.Counters{Turns: m.Turn})
}

// OwnSubject words a subject of the runner's so that it passes a Conventional
// Commits hook, which may count bytes and forbid a full stop.
func OwnSubject(what string) string {
	subject := "chore(goal): " + what
	return strings.TrimRight(strings.ToValidUTF8(subject[:min(len(subject), SubjectWidth)], ""), " .-_")
}

// A line like these, in someone else's text, would act on git or on a forge.
var (
	trailerLike  = regexp.MustCompile(`(?im)^([ \t]*(?:goal(?:-[a-z-]+)?|[a-z-]+-by|skip-checks)[ \t]*):`)
	dividerLike  = regexp.MustCompile(`(?m)^(---|# -+ >8|diff -|Index: )`)
	skipsCI      = regexp.MustCompile(`(?i)\[((?:skip|no)[ -](?:ci|actions)|(?:ci|actions)[ -]skip)\]`)
	autosquash   = regexp.MustCompile(`^(fixup|squash|amend)!+`)
	onlyTrailers = regexp.MustCompile(`^([\w-]+: .*(\n|$))+$`)
)

func defuse(s string) string {
	s = trailerLike.ReplaceAllString(s, "$1 -")
	s = dividerLike.ReplaceAllString(s, " $1")
	return skipsCI.ReplaceAllString(s, "($1)")
}

// codeSpan is short enough for a line that commit linters accept.
var codeSpan = regexp.MustCompile("`[^`]{1,90}`")

// wrap leaves alone what is indented or in backticks, such as a command to copy.
// It breaks only at spaces, since paths and refs hold hyphens.
func wrap(body string) string {
	lines := strings.Split(body, "\n")
	for i, line := range lines {
		if !strings.HasPrefix(line, "  ") && !strings.HasPrefix(line, "\t") {
			// Cleaned text has no NUL, so that can stand in for a space.
			line = codeSpan.ReplaceAllStringFunc(line, func(span string) string { return strings.ReplaceAll(span, " ", "\x00") })
			lines[i] = strings.ReplaceAll(wordwrap.WrapString(line, SubjectWidth), "\x00", " ")
		}
	}
	return strings.Join(lines, "\n")
}

func (m Message) subject() string {
	// A rebase drops a line that starts with #, and a patch ends at one of dashes.
	subject := strings.TrimLeft(text.Line(m.Subject, SubjectWidth), "#- ")
	// Defusing can add a column, which the second cut takes away.
	subject = text.Line(defuse(autosquash.ReplaceAllString(subject, "$1")), SubjectWidth)
	return cmp.Or(subject, OwnSubject(string(m.Step)+" of "+m.Name))
}

// String is the message as it is committed.
func (m Message) String() string {
	var b strings.Builder
	b.WriteString(m.subject())
	if body := strings.TrimSpace(text.Clean(text.Clip(m.Body, largestBody))); body != "" {
		b.WriteString("\n\n" + defuse(wrap(body)))
	}
	b.WriteString("\n\n")
	trailer := func(key, value string) {
		if value != "" && value != "0" {
			fmt.Fprintf(&b, "%s: %s\n", key, text.Line(value, largestBody))
		}
	}
	fmt.Fprintf(&b, "Goal: %s\n", m.Name)
	trailer("Goal-Step", string(m.Step))
	trailer("Goal-Id", m.ID)
	trailer("Goal-Turn", strconv.Itoa(m.Turn))
	trailer("Goal-Engine", m.Engine)
	trailer("Goal-Check", string(m.Check))
	trailer("Goal-Tokens", strconv.FormatInt(m.Tokens, 10))
	if m.Cost > 0 {
		trailer("Goal-Cost", strconv.FormatFloat(m.Cost, 'f', 4, 64))
	}
	if m.Seconds > 0 {
		trailer("Goal-Seconds", strconv.FormatFloat(m.Seconds, 'f', 2, 64))
	}
	trailer("Goal-Commits", strconv.Itoa(m.Commits))
	trailer("Goal-Saved", m.Saved)
	trailer("Goal-Undoes", strconv.Itoa(m.Undoes))
	if m.Metric != nil {
		fmt.Fprintf(&b, "Goal-Metric: %s\n", rules.FormatMetric(*m.Metric))
	}
	trailer("Goal-Discarded", m.Discarded)
	return b.String() + endingTrailers(m.Ended)
}

// Parse reads a commit message, and reports whether it is a checkpoint's. Only
// its end can hold trailers.
func Parse(message string) (Message, bool) {
	message = strings.TrimSpace(message)
	split := strings.LastIndex(message, "\n\n")
	if split < 0 {
		return Message{}, false
	}
	// A commit-msg hook may have added trailers in a block of its own.
	if last := message[split+2:]; !strings.Contains(last, "Goal-Step: ") && onlyTrailers.MatchString(last) {
		return Parse(message[:split])
	}
	var m Message
	m.Subject, m.Body, _ = strings.Cut(message[:split], "\n\n")
	for line := range strings.Lines(message[split+2:]) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		number, notNumber := strconv.ParseFloat(value, 64)
		switch key {
		case "Goal":
			m.Name = value
		case "Goal-Step":
			m.Step = rules.Step(value)
		case "Goal-Id":
			m.ID = value
		case "Goal-Turn":
			m.Turn = int(number)
		case "Goal-Engine":
			m.Engine = value
		case "Goal-Check":
			m.Check = rules.Verdict(value)
		case "Goal-Tokens":
			m.Tokens = int64(number)
		case "Goal-Cost":
			m.Cost = number
		case "Goal-Seconds":
			m.Seconds = number
		case "Goal-Commits":
			m.Commits = int(number)
		case "Goal-Saved":
			m.Saved = value
		case "Goal-Undoes":
			m.Undoes = int(number)
		case "Goal-Metric":
			if notNumber == nil {
				m.Metric = &number
			}
		case "Goal-Discarded":
			m.Discarded = value
		}
	}
	m.Ended = readEnding(m, message[split+2:])
	return m, m.Name != "" && m.Step != ""
}

// Between reads the commits that to has and from lacks. One that is no checkpoint gives the zero message.
func Between(repo *git.Repo, from, to string) (messages []Message, err error) {
	commits, err := repo.Between(from, to, 0)
	for _, commit := range commits {
		m, ours := Parse(commit.Message)
		if !ours {
			m = Message{}
		}
		messages = append(messages, m)
	}
	return messages, err
}

package git

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// commitsRead and stylesTried bound the search, since each try runs the hook.
	commitsRead = 30
	stylesTried = 3
	// widestSubject is the limit that commit linters most often set.
	widestSubject = 72

	keyPattern = `\b[A-Z][A-Z0-9]+-\d+\b`
	// tagPattern is a mark that is no part of the sentence: [ABC-12], #12, fix(ui):, :bug: or an emoji.
	tagPattern = `(?:\[[^\]]+\]:?|\(?(?:` + keyPattern + `|#\d+)\)?:?|` +
		`[\w/.-]+(?:\([^)]*\))?!?:|:\w+:|[\p{So}\x{FE0F}]+|[-|])`
)

var (
	ticketKey    = regexp.MustCompile(keyPattern)
	leadingTags  = regexp.MustCompile(`^(?:` + tagPattern + `+ +)*`)
	trailingTags = regexp.MustCompile(`(?: +[(\[]?(?:` + keyPattern + `|#\d+)[)\]]?)*$`)
	// releasing is a Conventional Commits type that would put the commit in a release's notes.
	releasing = regexp.MustCompile(`\b(?:feat|fix|perf)(\([^)]*\))?!?:`)
)

// style is what a subject has around its words.
type style struct {
	before, after string
	capital       bool
}

func splitSubject(subject string) (s style, words string) {
	s.before = leadingTags.FindString(subject)
	words = subject[len(s.before):]
	s.after = trailingTags.FindString(words)
	first, _ := utf8.DecodeRuneInString(words)
	s.capital = unicode.IsUpper(first)
	return s, strings.TrimSuffix(words, s.after)
}

// apply puts the subject of a message in this style.
func (s style) apply(message string) string {
	subject, rest, _ := strings.Cut(message, "\n")
	_, words := splitSubject(subject)
	first, size := utf8.DecodeRuneInString(words)
	initial := unicode.ToLower(first)
	if s.capital {
		initial = unicode.ToUpper(first)
	}
	words = string(initial) + words[size:]
	room := max(widestSubject-len(s.before)-len(s.after), widestSubject/3)
	words = strings.TrimRight(strings.ToValidUTF8(words[:min(len(words), room)], ""), " .")
	return s.before + words + s.after + "\n" + rest
}

// rewordings lists the messages to try when the commit-msg hook has refused a draft's.
func (r *Repo) rewordings(d Draft) []string {
	head, _ := r.Head() // With no history to go by, the usual styles are tried.
	var accepted []string
	_ = r.Walk(head.Commit, func(c Commit) bool {
		subject, _, _ := strings.Cut(c.Message, "\n")
		accepted = append(accepted, subject)
		return len(accepted) < commitsRead
	})
	return reword(d, head.Branch, accepted)
}

func reword(d Draft, branch string, accepted []string) []string {
	originals := slices.DeleteFunc([]string{d.Message, d.Fallback}, func(message string) bool { return message == "" })
	messages := slices.Clone(originals)
	styles := stylesFor(ticketOf(branch, d.Message, accepted), accepted)
	for _, original := range originals {
		for _, s := range styles {
			if message := s.apply(original); !slices.Contains(messages, message) {
				messages = append(messages, message)
			}
		}
	}
	return messages[min(1, len(messages)):]
}

// ticketOf returns the key that the branch or the message gives this work, if
// any. The history, where it has keys, tells one from the likes of UTF-8.
func ticketOf(branch, message string, accepted []string) string {
	known := ticketKey.FindAllString(strings.Join(accepted, "\n"), -1)
	for _, key := range ticketKey.FindAllString(strings.ToUpper(branch)+"\n"+message, -1) {
		project, _, _ := strings.Cut(key, "-")
		if slices.ContainsFunc(known, func(other string) bool { return strings.HasPrefix(other, project+"-") }) {
			return key
		}
	}
	if len(known) > 0 {
		return ticketKey.FindString(branch)
	}
	return ticketKey.FindString(branch + "\n" + message)
}

// stylesFor lists the styles of the latest subjects, with this work's ticket in
// place of theirs, and then the usual ones.
func stylesFor(ticket string, accepted []string) (styles []style) {
	ours := func(tags string) string { return ticketKey.ReplaceAllString(tags, cmp.Or(ticket, "$0")) }
	var seen []style
	for _, subject := range accepted {
		s, _ := splitSubject(subject)
		s.before, s.after = ours(s.before), ours(s.after)
		if slices.Contains(seen, s) || len(seen) == stylesTried {
			continue
		}
		seen = append(seen, s)
		chore := s
		chore.before = releasing.ReplaceAllString(s.before, "chore$1:")
		styles = append(styles, chore, s)
	}
	if ticket != "" {
		styles = append(styles,
			style{before: ticket + ": "}, style{before: ticket + " ", capital: true}, style{before: "[" + ticket + "] "},
			style{before: "chore(" + ticket + "): "}, style{before: "chore: ", after: " (" + ticket + ")"})
	}
	return append(styles, style{before: "chore: "}, style{capital: true})
}

// SubjectOf is the subject of a commit that was just made with the given one, which hooks may have had changed.
func (r *Repo) SubjectOf(commit, given string) string {
	if !r.HasCommitHooks() {
		return given
	}
	subject := given
	_ = r.Walk(commit, func(c Commit) bool { // The subject is only shown.
		subject, _, _ = strings.Cut(c.Message, "\n")
		return false
	})
	return subject
}

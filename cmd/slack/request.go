package slack

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"goal/core/pacing"
	"goal/core/rules"
)

// verb is what a message asks for.
type verb string

// The verbs. Words that are no command have none.
const (
	verbSet      verb = "set"
	verbLoop     verb = "loop"
	verbSchedule verb = "schedule"
	verbRemind   verb = "remind"
	verbStatus   verb = "status"
	verbPause    verb = "pause"
	verbResume   verb = "resume"
	verbClear    verb = "clear"
	verbStop     verb = "stop"
	verbApprove  verb = "approve"
	verbList     verb = "list"
	verbHelp     verb = "help"
)

func (v verb) takesText() bool {
	return slices.Contains([]verb{verbSet, verbLoop, verbSchedule, verbRemind}, v)
}

func (v verb) takesName() bool {
	return slices.Contains([]verb{verbStatus, verbPause, verbResume, verbClear, verbStop, verbApprove}, v)
}

// request is a message as a person meant it.
type request struct {
	// addressed is set when it mentions the bot, and aside when it opens with someone else's name.
	addressed, aside bool
	verb             verb
	// rest follows the verb, and whole is all but the mention.
	rest, whole string
}

type patterns struct{ markup, code, flag, quoted *regexp.Regexp }

// pattern spares the commands that never read a message the cost of compiling.
var pattern = sync.OnceValue(func() patterns {
	return patterns{
		markup: regexp.MustCompile(`<([^<>|]*)(?:\|([^<>]*))?>`),
		code:   regexp.MustCompile("(?s)```.*?```|`[^`]*`"),
		// Phones turn two dashes into one long one.
		flag:   regexp.MustCompile(`(?:^|\s)(?:--|—|–)(\pL[\pL-]*)`),
		quoted: regexp.MustCompile(`(?s)^["“]([^"“”]+)["”]\s+(.+)$`),
	}
})

func mentions(written, user string) bool {
	return strings.Contains(written, "<@"+user+">") || strings.Contains(written, "<@"+user+"|")
}

func readRequest(written, bot string) request {
	r := request{addressed: mentions(written, bot), whole: plain(written, bot)}
	r.aside = !r.addressed && strings.HasPrefix(written, "<@")
	if !r.addressed {
		return r
	}
	first, rest := r.whole, ""
	if gap := strings.IndexFunc(r.whole, unicode.IsSpace); gap >= 0 {
		first, rest = r.whole[:gap], strings.TrimSpace(r.whole[gap:])
	}
	given := verb(strings.ToLower(strings.Trim(first, "/.!?")))
	switch {
	case pacing.IsStopWord(r.whole):
		r.verb = verbStop
	case r.whole == "":
		r.verb = verbHelp
	case given.takesText(), given.takesName() && len(strings.Fields(rest)) <= 1:
		r.verb, r.rest = given, rest
	case rest == "" && (given == verbList || given == verbHelp):
		r.verb = given
	}
	return r
}

// plain undoes Slack's markup, and leaves the bot's own name out.
func plain(written, bot string) string {
	markup := pattern().markup
	written = markup.ReplaceAllStringFunc(written, func(marked string) string {
		parts := markup.FindStringSubmatch(marked)
		switch target, label := parts[1], parts[2]; {
		case target == "@"+bot:
			return ""
		case label == "":
			return target
		case strings.HasPrefix(target, "#"):
			return "#" + label
		case strings.HasSuffix(target, label), !strings.Contains(target, "://"):
			return label
		default:
			return label + " (" + target + ")"
		}
	})
	written = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&", "\u00a0", " ",
		":octagonal_sign:", "🛑", ":stop_sign:", "🛑").Replace(written)
	return strings.TrimSpace(strings.TrimPrefix(strings.TrimLeft(written, " ,"), ": "))
}

// approves reports whether a whole message says that a plan is good.
func approves(said string) bool {
	words := strings.ToLower(strings.Trim(said, " /.!"))
	return slices.Contains([]string{"approve", "approved", "lgtm", "go ahead"}, words)
}

// withoutPlanFlag takes --plan from the start or the end of an objective.
func withoutPlanFlag(objective string) (rest string, plan bool) {
	for _, flag := range []string{"--plan", "—plan", "–plan"} {
		if rest, ok := strings.CutPrefix(objective+" ", flag+" "); ok {
			return strings.TrimSpace(rest), true
		}
		if rest, ok := strings.CutSuffix(objective, " "+flag); ok {
			return strings.TrimSpace(rest), true
		}
	}
	return objective, false
}

// refuseFlags keeps a flag from passing for text: its author would believe that it had been obeyed.
func refuseFlags(said string) error {
	found := pattern().flag.FindStringSubmatch(pattern().code.ReplaceAllString(said, ""))
	if found == nil {
		return nil
	}
	return rules.Stopf(rules.Invalid, "Nothing was started, because Slack takes no `--%s`: commands, modes and limits "+
		"come from the checkout. If it is part of the text, put it in backticks.", found[1])
}

// pieces splits a quoted time from the text that follows it, as a shell would.
func pieces(said string) []string {
	if found := pattern().quoted.FindStringSubmatch(said); found != nil {
		return []string{found[1], unquoted(found[2])}
	}
	return []string{said}
}

// unquoted drops quotes that are around the whole of a text.
func unquoted(said string) string {
	const quotes = `"“”`
	inner := strings.Trim(said, quotes)
	around := inner != "" && !strings.HasPrefix(said, inner) && !strings.HasSuffix(said, inner)
	if around && !strings.ContainsAny(inner, quotes) {
		return inner
	}
	return said
}

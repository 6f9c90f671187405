package forge

import (
	"cmp"
	"regexp"
	"strings"
	"sync"

	"goal/core/text"
)

// In bytes, which are never fewer than the characters that forges count.
const (
	titleLimit    = 240
	bodyLimit     = 60_000
	evidenceLimit = 20_000
	logLimit      = 16_000
)

func (d Draft) title() string {
	return cmp.Or(text.Clip(text.Line(d.Title, titleLimit), titleLimit), d.Branch)
}

func (d Draft) body() string {
	evidence := ""
	if strings.TrimSpace(d.Evidence) != "" {
		evidence = "\n\n### Evidence\n\nRecorded by `goal`.\n\n" + fit(d.Evidence, evidenceLimit, verbatim)
	}
	return fit(d.Description, bodyLimit-len(evidence), prose) + evidence
}

// fit renders as much of the start of s as stays within limit.
func fit(s string, limit int, render func(string) string) string {
	s = strings.TrimSpace(text.Clean(s))
	for keep := limit; ; keep = keep * 9 / 10 {
		if rendered := render(text.Clip(s, keep)); len(rendered) <= limit || keep <= 0 {
			return rendered
		}
	}
}

// verbatim indents, because no text can end such a block as it could a fenced one.
func verbatim(s string) string { return "    " + strings.ReplaceAll(s, "\n", "\n    ") }

var code = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?m)^```[\\w+-]*\n(?:(?:[^`\n].*)?\n)*?```$|`[^`\n]+`")
})

// prose keeps lists, emphasis and code. The rest mentions nobody, loads no image,
// hides nothing, and gives no command to a bot.
func prose(s string) string {
	const joiner = "\u2060"
	outside := strings.NewReplacer(
		"@", "@"+joiner, "<", "&lt;", "![", "!"+joiner+"[", "`", "\\`", "~~~", `\~~~`, `\`, `\\`)
	var out strings.Builder
	done := 0
	for _, span := range code().FindAllStringIndex(s, -1) {
		out.WriteString(outside.Replace(s[done:span[0]]) + s[span[0]:span[1]])
		done = span[1]
	}
	out.WriteString(outside.Replace(s[done:]))
	// Bots look at the start of each line, in code too.
	return strings.ReplaceAll("\n"+out.String(), "\n/", "\n"+joiner+"/")[1:]
}

var stamp = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^\x{FEFF}?\d{4}-\S+Z `) })

// endOfLog ends at the last error that the runner marked, since only cleaning up comes after it.
func endOfLog(log string) string {
	if at := strings.LastIndex(log, "##[error]"); at >= 0 {
		line, _, _ := strings.Cut(log[at:], "\n")
		log = log[:at] + line
	}
	log = text.Clean(stamp().ReplaceAllString(log[max(0, len(log)-4*logLimit):], ""))
	return strings.TrimSpace(strings.ToValidUTF8(log[max(0, len(log)-logLimit):], ""))
}

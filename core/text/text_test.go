package text_test

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"goal/core/text"
)

func TestWording(t *testing.T) {
	for _, tc := range [][2]string{
		{text.Clean("a\x1b[2J\x1b]0;title\ab\r\n\tc\u202e\x00\xff界"), "ab\n\tc\uFFFD界"},
		{text.Line(" a\n\tb ", 10), "a b"},
		{text.Line("界界界界", 6), "界界…"},
		{text.Clip("a界", 3), "a…"},
		{text.Clip("a界", 4), "a界"},
		{text.List(strings.Fields("a b c d e")), "a, b, c, d, e"},
		{text.List(strings.Fields("a b c d e f g")), "a, b, c, d, e and 2 more"},
		{text.Count(1, "turn") + text.Count(0, "turn"), "1 turn0 turns"},
	} {
		if tc[0] != tc[1] {
			t.Errorf("got %q, want %q", tc[0], tc[1])
		}
	}
}

func FuzzTextCannotDriveATerminal(f *testing.F) {
	for _, seed := range []string{
		"plain", "\x1b[31mred", "\x1b\x1b[0m[2J", "\u009b2J", "\x1b]8;;x", "\x1b界", "\x1bP界\x1b\\", "\xc2\x1b[m\x9b",
		"a\u2066b", "👩‍👩‍👧e\u0301",
	} {
		f.Add(seed, uint8(5))
	}
	f.Fuzz(func(t *testing.T, s string, width uint8) {
		clean, line := text.Clean(s), text.Line(s, int(width)+1)
		for _, out := range []string{clean, line} {
			if !utf8.ValidString(out) || strings.ContainsFunc(out, func(r rune) bool {
				return unicode.IsControl(r) && r != '\n' && r != '\t' || unicode.Is(unicode.Bidi_Control, r)
			}) {
				t.Errorf("%q gives %q", s, out)
			}
		}
		if text.Clean(clean) != clean || strings.ContainsAny(line, "\n\t") || ansi.StringWidth(line) > int(width)+1 {
			t.Errorf("%q gives %q and the line %q", s, clean, line)
		}
	})
}

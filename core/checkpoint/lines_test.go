package checkpoint

import (
	"strings"
	"testing"
)

func TestOnlyTheAgentsLinesAreCarried(t *testing.T) {
	// Each word is a line. The user made head into users, and the agent made that into now.
	for name, tc := range map[string]struct {
		head, users, now, want string
		overlap                bool
	}{
		"apart":                  {"a b c ", "a b c U ", "A b c U ", "A b c ", false},
		"side by side":           {"a b ", "a U ", "A U ", "A b ", false},
		"both append":            {"a ", "a U ", "a U A ", "a A ", false},
		"amid the user's":        {"a ", "a U V ", "a U A V ", "a A ", false},
		"no last line end":       {"a ", "a U", "a U A ", "a A ", false},
		"line end added":         {"a", "U a", "U a A ", "a A ", false},
		"line end kept":          {"a b", "a b U", "A b U", "A b", false},
		"user deleted":           {"a b c ", "a c ", "a c A ", "a b c A ", false},
		"agent deleted":          {"a b c ", "a b U c ", "a U c ", "a c ", false},
		"two functions":          {"x } ", "x } u{ u } ", "x } u{ u } a{ a } ", "x } a{ a } ", false},
		"where one was deleted":  {"x u{ u } y ", "x y ", "x a{ a } y ", "x u{ u } a{ a } y ", false},
		"moved":                  {"a b c d ", "U a b c d ", "a b c U d A ", "a b c d A ", false},
		"moved among new lines":  {"a b c d ", "U a b c d ", "a b c A U B d ", "a b c A B d ", true},
		"a function moved":       {"a b c d ", "u{ u } a b c d ", "a b c d u{ u } n{ n } ", "a b c d n{ n } ", true},
		"rewritten, and reused":  {"a b c ", "a U b c ", "a V b c A U ", "a V b c A U ", true},
		"new file":               {"", "U V ", "U V A ", "A ", false},
		"same line":              {"a b c ", "a U c ", "a A c ", "a A c ", true},
		"one of the user's":      {"a b c d ", "U V W d ", "U A W d ", "a A c d ", true},
		"change undone":          {"a b c ", "a U c ", "a b c A ", "a b c A ", true},
		"deletion undone":        {"a b c d ", "a d ", "a b c d A ", "a b c d A ", true},
		"undone and edited":      {"a b c d e ", "a e ", "a b A d e ", "a b A d e ", true},
		"across a deletion":      {"a b c ", "a c ", "A ", "A ", true},
		"the user's line is cut": {"a ", "a U ", "A ", "A ", true},
	} {
		lines := func(s string) []byte { return []byte(strings.ReplaceAll(s, " ", "\n")) }
		got, overlap := carryLines(lines(tc.users), lines(tc.now), lines(tc.head))
		if string(got) != string(lines(tc.want)) || overlap != tc.overlap {
			t.Errorf("%s: got %q, %t; want %q, %t", name, got, overlap, lines(tc.want), tc.overlap)
		}
	}
}

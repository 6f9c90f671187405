package config

import (
	"fmt"
	"slices"
	"strings"

	"goal/core/text"

	"github.com/agnivade/levenshtein"
)

// Error is a fault in a file, with its place. Line is zero when the fault is the
// whole file's, and File is empty when the caller passed only bytes.
type Error struct {
	File    string
	Line    int
	Message string
}

func (e *Error) Error() string {
	switch {
	case e.File == "" && e.Line == 0:
		return e.Message
	case e.File == "":
		return fmt.Sprintf("line %d: %s", e.Line, e.Message)
	case e.Line == 0:
		return e.File + ": " + e.Message
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message)
}

// Nearest returns the valid name that word is most like, or "" when there are none.
func Nearest(word string, valid []string) string {
	word = strings.ToLower(fmt.Sprintf("%.64s", word))
	best, least := "", 0.0
	for _, name := range valid {
		if distance := unlikeness(word, strings.ToLower(name)); best == "" || distance < least {
			best, least = name, distance
		}
	}
	return best
}

// Likeliest is [Nearest] for a word that may be no slip at all: it is empty when no name is near.
func Likeliest(word string, names []string) string {
	word = strings.ToLower(fmt.Sprintf("%.64s", word))
	return Nearest(word, slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		overlaps := min(len(word), len(name)) >= 3 && !strings.Contains(word, " ") && (strings.Contains(name, word) || strings.Contains(word, name))
		anagram := slices.Equal(slices.Sorted(slices.Values([]rune(word))), slices.Sorted(slices.Values([]rune(name))))
		return !overlaps && !anagram && levenshtein.ComputeDistance(word, name) > len(name)/3
	}))
}

// unlikeness is the share of letters that differ. It is halved when one name
// holds the other, as "max_turns" holds "turns", and when letters only changed places.
func unlikeness(a, b string) float64 {
	share := float64(levenshtein.ComputeDistance(a, b)) / float64(max(len(a), len(b), 1))
	contained := min(len(a), len(b)) >= 3 && (strings.Contains(a, b) || strings.Contains(b, a))
	shuffled := len(a) == len(b) && strings.Trim(a, b) == "" && strings.Trim(b, a) == ""
	if contained || shuffled {
		return share / 2
	}
	return share
}

// DidYouMean ends a message about an unknown name with the likeliest known one, or with them all.
func DidYouMean(name string, known []string) string {
	if meant := Likeliest(name, known); meant != "" {
		return fmt.Sprintf("; did you mean %s?", meant)
	} else if len(known) > 0 {
		return "; choose from " + text.List(known)
	}
	return ""
}

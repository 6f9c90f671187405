package config

import (
	"fmt"
	"math"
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

// DidYouMean ends a message about an unknown name with the likeliest known one, or with them all.
func DidYouMean(name string, known []string) string {
	if meant := Likeliest(name, known); meant != "" {
		return fmt.Sprintf("; did you mean %s?", meant)
	} else if len(known) > 0 {
		return "; choose from " + text.List(known)
	}
	return ""
}

// Nearest returns the valid name that word is most like, or "" when there are none.
func Nearest(word string, valid []string) string { return within(math.Inf(1), word, valid) }

// Likeliest is [Nearest] for a word that may be no slip at all: it is empty when no name is near.
func Likeliest(word string, names []string) string { return within(1.0/3, word, names) }

// within returns the name that is least unlike word, if that is no more than most.
func within(most float64, word string, names []string) (best string) {
	word = strings.ToLower(fmt.Sprintf("%.64s", word))
	least := math.Inf(1)
	for _, name := range names {
		if distance := unlikeness(word, strings.ToLower(name)); distance < least && distance <= most {
			best, least = name, distance
		}
	}
	return best
}

// unlikeness is the share of letters that differ. It counts a third when one name
// holds the other, as "max_turns" holds "turns", and when letters only changed places.
func unlikeness(word, name string) float64 {
	share := float64(levenshtein.ComputeDistance(word, name)) / float64(max(len(word), len(name), 1))
	overlaps := strings.Contains(word, name) || strings.Contains(name, word)
	contained := overlaps && min(len(word), len(name)) >= 3 && !strings.Contains(word, " ")
	shuffled := slices.Equal(slices.Sorted(slices.Values([]rune(word))), slices.Sorted(slices.Values([]rune(name))))
	if contained || shuffled {
		return share / 3
	}
	return share
}

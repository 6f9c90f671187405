package config

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"goal/core/text"
)

// DidYouMean ends a message about an unknown name with the likeliest known one, or with them all.
func DidYouMean(name string, known []string) string {
	if meant := Likeliest(name, known); meant != "" {
		return fmt.Sprintf("; did you mean %s?", meant)
	} else if len(known) > 0 {
		return "; choose from " + text.List(known)
	}
	return ""
}

// nearest returns the valid name that word is most like, or "" when there are none.
func nearest(word string, valid []string) string { return within(math.Inf(1), word, valid) }

// Likeliest is [nearest] for a word that may be no slip at all: it is empty when no name is near.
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

package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// ValidName reports why name cannot serve as a file name and as part of a git
// ref on every operating system.
func ValidName(name string) error {
	const maxBytes = 100
	first, _ := utf8.DecodeRuneInString(name)
	var rule string
	switch {
	case name == "":
		return errors.New("a name cannot be empty")
	case len(name) > maxBytes:
		rule = "it is too long"
	case strings.ContainsFunc(name, func(r rune) bool { return !inWord(r) && !strings.ContainsRune("-_.", r) }):
		rule = "it may hold only letters, digits, dashes, underscores and dots"
	case !unicode.IsLetter(first) && !unicode.IsDigit(first):
		rule = "it must start with a letter or a digit"
	case strings.Contains(name, "..") || strings.HasSuffix(name, ".") || strings.HasSuffix(strings.ToLower(name), ".lock"):
		rule = "git does not allow it in a branch name"
	case isDevice(name):
		rule = "Windows reserves it"
	default:
		return nil
	}
	return fmt.Errorf("%.40q cannot be a name: %s; try %q", name, rule, NameFrom(name))
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) }

func isDevice(name string) bool {
	stem, _, _ := strings.Cut(strings.ToLower(name), ".")
	if len(stem) == 4 && unicode.IsDigit(rune(stem[3])) {
		return stem[:3] == "com" || stem[:3] == "lpt"
	}
	return slices.Contains([]string{"con", "prn", "aux", "nul"}, stem)
}

// NameFrom makes a short valid name of the first telling words of a text. Latin
// letters lose their accents, and other scripts stay as they are.
func NameFrom(text string) string {
	const maxWords, maxRunes = 3, 24
	words := without(wordsOf(text), "a", "an", "the", "please")
	if len(words) > maxWords {
		words = without(words, "and", "or", "to", "of", "in", "on", "for", "with", "from", "is", "are", "has", "have",
			"that", "so", "if", "whether", "it", "all", "every", "this", "our", "my")
	}
	return nameOf(words[:min(len(words), maxWords)], maxRunes)
}

// NameForFile makes a valid name of a file's name or path. It keeps more than
// [NameFrom] does, since the words that tell two files apart often come last.
func NameForFile(file string) string {
	const maxRunes = 40
	return nameOf(wordsOf(file), maxRunes)
}

func wordsOf(text string) []string {
	plain := withoutAccents(strings.ToLower(fmt.Sprintf("%.400s", strings.TrimSpace(text))))
	return strings.FieldsFunc(plain, func(r rune) bool { return !inWord(r) })
}

// without drops some words, unless there are no others.
func without(words []string, dropped ...string) []string {
	rest := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return slices.Contains(dropped, word) })
	if len(rest) == 0 {
		return words
	}
	return rest
}

// nameOf joins as many of the first words as fit.
func nameOf(words []string, maxRunes int) string {
	const maxWordRunes = 24
	var kept []string
	for _, word := range words {
		// Scripts written without spaces make one long word.
		longer := append(slices.Clip(kept), fmt.Sprintf("%.*s", maxWordRunes, word))
		name := strings.Join(longer, "-")
		if utf8.RuneCountInString(name) > maxRunes || len(name) > utf8.UTFMax*maxWordRunes {
			break
		}
		kept = longer
	}
	name := cmp.Or(strings.Join(kept, "-"), "goal")
	if isDevice(name) {
		return name + "-goal"
	}
	return name
}

// withoutAccents also drops apostrophes, so that "don't" stays one word, and
// marks that follow no letter, such as an emoji's variation selector.
func withoutAccents(text string) string {
	var base rune
	return norm.NFC.String(strings.Map(func(r rune) rune {
		if !unicode.IsMark(r) {
			base = r
		} else if !unicode.IsLetter(base) || unicode.Is(unicode.Latin, base) {
			return -1
		}
		if r == '\'' || r == '’' {
			return -1
		}
		return r
	}, norm.NFD.String(text)))
}

package check

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// mostHalvings bounds the search, since each step runs the checks.
const mostHalvings = 4

// Blame finds which files the checks need, given that they failed with output when they had none
// of them. It returns nothing if they fail even with all, so that the files are not the reason.
func Blame(files []string, output string, passesWith func(files []string) (bool, error)) ([]string, error) {
	// An import names a file without its extension.
	words := map[string]bool{}
	for _, word := range regexp.MustCompile(`[\pL\d_-]+`).FindAllString(output, -1) {
		words[word] = true
	}
	named := slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		stem, _, _ := strings.Cut(strings.TrimPrefix(path.Base(file), "."), ".")
		return !words[stem]
	})
	suspects, err := firstPassing(passesWith, slices.CompactFunc([][]string{named, files}, slices.Equal)...)
	for range mostHalvings {
		if err != nil || len(suspects) < 2 {
			break
		}
		var half []string
		middle := len(suspects) / 2
		if half, err = firstPassing(passesWith, suspects[:middle], suspects[middle:]); half == nil {
			break
		}
		suspects = half
	}
	return suspects, err
}

func firstPassing(passesWith func([]string) (bool, error), sets ...[]string) ([]string, error) {
	for _, set := range sets {
		if len(set) == 0 {
			continue
		}
		if passes, err := passesWith(set); passes || err != nil {
			return set, err
		}
	}
	return nil, nil
}

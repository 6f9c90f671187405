package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"goal/core/git"
	"goal/core/text"
)

// leastShare is the least of a file's patch that is worth reading.
const leastShare = 1 << 10

var isLockFile = git.Matcher([]string{
	"*.lock", "*.lockb", "*-lock.json", "*-lock.yaml", "*.lock.json", "npm-shrinkwrap.json", "go.sum", "go.work.sum",
	"*.min.js", "*.min.css", "*.map", "vendor/", "node_modules/",
})

// Overview is a set of changes, cut down for a reader.
type Overview struct {
	// Files has a line for every file that changed.
	Files string
	Diff  string
	// Cut is set when Diff is not all there is.
	Cut bool
}

// Share divides about limit bytes evenly among the patches, and passes on what the small ones
// leave. Tests, and the files in first, lead; lock files get only what is over.
func Share(patches []git.FileDiff, first []string, limit int) Overview {
	const tests, code, locks = 0, 1, 2
	var groups [3][]git.FileDiff
	for _, patch := range patches {
		group := code
		switch {
		case slices.Contains(first, patch.Path):
			group = tests
		case isLockFile(patch.Path):
			group = locks
		case isTest(patch.Path), patch.From != "" && isTest(patch.From):
			group = tests
		}
		groups[group] = append(groups[group], patch)
	}
	// What happened to a test that was there matters more than any number of new ones.
	slices.SortStableFunc(groups[tests], func(a, b git.FileDiff) int {
		return cmp.Compare(strings.Count(a.Status, "A"), strings.Count(b.Status, "A"))
	})
	var (
		files, diff strings.Builder
		cut         bool
	)
	for _, round := range [][]git.FileDiff{slices.Concat(groups[tests], groups[code]), groups[locks]} {
		share := evenShare(round, limit)
		for _, patch := range round {
			shown := patch.Text[:min(len(patch.Text), share)]
			if len(shown) > limit {
				shown = ""
			}
			limit -= len(shown)
			whole := patch.Binary || len(shown) == len(patch.Text) && patch.Size <= max(share, len(shown))
			if !whole && shown != "" {
				shown = strings.ToValidUTF8(shown, "") + "\n[… the rest of this file's diff is left out]\n"
			}
			cut = cut || !whole
			diff.WriteString(shown)
			files.WriteString(describe(patch, whole) + "\n")
		}
	}
	return Overview{files.String(), diff.String(), cut}
}

// evenShare is the most that each patch may take for all to fit in limit.
func evenShare(patches []git.FileDiff, limit int) int {
	var sizes []int
	for _, patch := range patches {
		sizes = append(sizes, len(patch.Text))
	}
	slices.Sort(sizes)
	left := limit
	for i, size := range sizes {
		if share := left / (len(sizes) - i); size > share {
			return max(share, leastShare)
		}
		left -= size
	}
	return limit
}

func describe(patch git.FileDiff, whole bool) string {
	name := patch.Path
	if patch.From != "" {
		name = patch.From + " -> " + name
	}
	line := fmt.Sprintf("%s %s (+%d -%d)", patch.Status, text.Line(name, 500), patch.Added, patch.Removed)
	switch {
	case patch.Binary:
		return fmt.Sprintf("%s %s (binary)", patch.Status, text.Line(name, 500))
	case !whole:
		return line + ", not shown in full"
	}
	return line
}

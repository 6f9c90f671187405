package secret

import (
	"slices"
	"strings"
	"testing"
)

// Keywords overlap and hold one another, and one that is missed turns its rule off.
func TestEveryKeywordIsFound(t *testing.T) {
	set := shapes()
	run := strings.Join(set.keywords, "") + "\n"
	content := run + strings.ToUpper(strings.Join(set.keywords, "\n"))
	found := set.linesByKeyword([]byte(content))
	for _, keyword := range set.keywords {
		var want []line
		at := 0
		for text := range strings.Lines(strings.ToLower(content)) {
			if strings.Contains(text, keyword) {
				want = append(want, line{at, at + len(text)})
			}
			at += len(text)
		}
		if !slices.Equal(found[keyword], want) {
			t.Errorf("%q is in %v, want %v", keyword, found[keyword], want)
		}
	}
}

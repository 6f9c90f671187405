package text

import (
	"strings"
	"unicode"

	"goal/plugins"
)

// Elsewhere rewrites the commands in a hint of goal's own, so that they act on dir from any directory.
func Elsewhere(dir, hint string) string {
	if strings.ContainsFunc(dir, needsQuotes) {
		dir = plugins.Quote(dir)
	}
	return strings.NewReplacer("`goal ", "`goal -C "+dir+" ", "`git ", "`git -C "+dir+" ").Replace(hint)
}

func needsQuotes(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_./:@+,-", r)
}

package text

import (
	"regexp"
	"strings"
)

var bareWord = regexp.MustCompile(`^[\pL\pN_./:@+,-]+$`)

// Elsewhere rewrites the commands in a hint of goal's own, so that they act on dir from any directory.
func Elsewhere(dir, hint string) string {
	if !bareWord.MatchString(dir) {
		dir = "'" + strings.ReplaceAll(dir, "'", `'\''`) + "'"
	}
	return strings.NewReplacer("`goal ", "`goal -C "+dir+" ", "`git ", "`git -C "+dir+" ").Replace(hint)
}

package checkpoint

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
)

// Matcher returns a test for paths against gitignore patterns.
func Matcher(patterns []string) func(path string) bool {
	parsed := make([]gitignore.Pattern, len(patterns))
	for i, pattern := range patterns {
		// git matches nothing with "./x", which is never what its author meant.
		if rest, ok := strings.CutPrefix(pattern, "./"); ok {
			pattern = "/" + rest
		}
		parsed[i] = gitignore.ParsePattern(pattern, nil)
	}
	matcher := gitignore.NewMatcher(parsed)
	return func(path string) bool { return matcher.Match(strings.Split(path, "/"), false) }
}

// Works is uncommitted work by path. Its JSON form quotes the paths, because
// JSON would mangle a file name that is not UTF-8 and so disown the file.
type Works map[string]Work

// MarshalJSON implements [json.Marshaler].
func (w Works) MarshalJSON() ([]byte, error) {
	quoted := make(map[string]Work, len(w))
	for path, work := range w {
		quoted[strconv.Quote(path)] = work
	}
	return json.Marshal(quoted)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (w *Works) UnmarshalJSON(data []byte) error {
	var quoted map[string]Work
	if err := json.Unmarshal(data, &quoted); err != nil {
		return err
	}
	*w = make(Works, len(quoted))
	for key, work := range quoted {
		path, err := strconv.Unquote(key)
		if err != nil {
			return fmt.Errorf("read path %s: %w", key, err)
		}
		(*w)[path] = work
	}
	return nil
}

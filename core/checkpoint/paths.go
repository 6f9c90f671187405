package checkpoint

import (
	"encoding/json"
	"strconv"
)

// name is a path whose JSON form is quoted, because JSON would mangle a file
// name that is not UTF-8 and so disown the file.
type name struct{ path string }

func (n name) MarshalText() ([]byte, error) { return []byte(strconv.Quote(n.path)), nil }

func (n *name) UnmarshalText(quoted []byte) (err error) {
	n.path, err = strconv.Unquote(string(quoted))
	return err
}

// ByPath is a map whose keys, which are paths, all survive JSON.
type ByPath[T any] map[string]T

// MarshalJSON implements [json.Marshaler].
func (m ByPath[T]) MarshalJSON() ([]byte, error) {
	named := make(map[name]T, len(m))
	for path, value := range m {
		named[name{path}] = value
	}
	return json.Marshal(named)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (m *ByPath[T]) UnmarshalJSON(data []byte) error {
	var named map[name]T
	err := json.Unmarshal(data, &named)
	*m = make(ByPath[T], len(named))
	for key, value := range named {
		(*m)[key.path] = value
	}
	return err
}

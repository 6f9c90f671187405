package checkpoint

import (
	"bytes"
	"encoding/base64"
	"encoding/gob"
	"encoding/json"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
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

// cloned returns a copy that can be written to, even of a nil map.
func cloned[M ~map[string]T, T any](m M) M {
	c := make(M, len(m))
	maps.Copy(c, m)
	return c
}

// keysOf returns the paths of several sets, sorted and each once.
func keysOf(sets ...iter.Seq[string]) (paths []string) {
	for _, set := range sets {
		paths = slices.AppendSeq(paths, set)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Works is the user's work by path, of which there may be very much. It is stored
// twice a turn, and so as one string of bytes, as a [Listing] is.
type Works map[string]Work

// MarshalText implements [encoding.TextMarshaler].
func (w Works) MarshalText() ([]byte, error) {
	var packed bytes.Buffer
	err := gob.NewEncoder(&packed).Encode(map[string]Work(w))
	return base64.StdEncoding.AppendEncode(nil, packed.Bytes()), err
}

// UnmarshalJSON implements [json.Unmarshaler]. It also reads the map that stored turns may have.
func (w *Works) UnmarshalJSON(data []byte) error {
	var packed []byte
	if json.Unmarshal(data, &packed) != nil {
		return json.Unmarshal(data, (*ByPath[Work])(w))
	}
	return gob.NewDecoder(bytes.NewReader(packed)).Decode((*map[string]Work)(w))
}

// Listing is paths in order, of which there may be very many. It is stored as one string of
// bytes, which takes a small part of the time that a map does.
type Listing []string

func listingOf(paths []string) Listing {
	slices.Sort(paths)
	return paths
}

func (l Listing) has(path string) bool {
	_, found := slices.BinarySearch(l, path)
	return found
}

// MarshalText implements [encoding.TextMarshaler].
func (l Listing) MarshalText() ([]byte, error) {
	return base64.StdEncoding.AppendEncode(nil, []byte(strings.Join(l, "\x00"))), nil
}

// UnmarshalJSON implements [json.Unmarshaler]. It also reads the map that stored turns may have.
func (l *Listing) UnmarshalJSON(data []byte) error {
	var set ByPath[bool]
	if json.Unmarshal(data, &set) == nil {
		*l = slices.Sorted(maps.Keys(set))
		return nil
	}
	var joined []byte
	err := json.Unmarshal(data, &joined)
	*l = strings.Split(string(joined), "\x00")
	return err
}

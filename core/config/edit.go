package config

import (
	"maps"
	"slices"
	"unicode/utf8"
)

// Set gives a key a value and leaves every other byte as it is. From empty data
// it starts a new file. Like the other edits, it needs well-formed TOML and does
// not judge keys or values: parse the result for that.
func Set(data []byte, key Key, value Value) ([]byte, error) {
	if !utf8.ValidString(value.literal) {
		return nil, &Error{Message: string(key) + ": the text is not UTF-8; save it as UTF-8"}
	}
	return edit(data, func(e *editor) {
		if value.members == nil {
			e.put([]string{string(key)}, value.literal)
			return
		}
		if _, isTable := e.values[string(key)].(table); !isTable || e.headerOf(string(key)) == root {
			e.remove(string(key))
			e.appendTable("[" + dotted([]string{string(key)}) + "]")
		}
		for _, m := range value.members {
			if m.value.literal == "" {
				e.remove(string(key), m.name)
			} else {
				e.put([]string{string(key), m.name}, m.value.literal)
			}
		}
	})
}

// Unset removes a key, or a table with all that stands in it. A comment that
// followed a key's value stays, on a line of its own.
func Unset(data []byte, key Key) ([]byte, error) {
	return edit(data, func(e *editor) { e.remove(string(key)) })
}

// CopyKey makes a key in dst what it is in src, written as it is there, or
// removes it if src has none.
func CopyKey(dst, src []byte, key Key) ([]byte, error) {
	from, err := readDocument(File{Data: src})
	if err != nil {
		return nil, err
	}
	name := string(key)
	return edit(dst, func(e *editor) {
		if inline(e.values[name]) == inline(from.values[name]) {
			return
		}
		if i := from.assignment(name); i >= 0 {
			e.put([]string{name}, from.text[from.entries[i].valueStart:from.entries[i].valueEnd])
			return
		}
		e.remove(name)
		for _, part := range from.parts(name) {
			if text := from.text[part.start:part.end]; part.header {
				e.appendTable(text)
			} else {
				e.insert(root, text)
			}
		}
	})
}

// ChangedKeys lists, sorted, the keys whose values differ. Comments, order and
// formatting are no change, and nil is an empty file.
func ChangedKeys(before, after []byte) ([]Key, error) {
	old, err := readDocument(File{Data: before})
	if err != nil {
		return nil, err
	}
	current, err := readDocument(File{Data: after})
	if err != nil {
		return nil, err
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(old.values)), maps.Keys(current.values))
	slices.Sort(names)
	var changed []Key
	for _, name := range slices.Compact(names) {
		if inline(old.values[name]) != inline(current.values[name]) {
			changed = append(changed, Key(name))
		}
	}
	return changed, nil
}

// Show returns a key's whole value as one line of TOML that is safe to print,
// or "" when the key is absent or the file is broken.
func Show(data []byte, key Key) string {
	doc, err := readDocument(File{Data: data})
	if err != nil {
		return ""
	}
	return inline(doc.values[string(key)])
}

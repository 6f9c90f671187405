package config

import (
	"bytes"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// editor splices a document's text. It reads the document again after each
// change, so offsets are always right and a broken result is never returned.
// After the first error it does nothing.
type editor struct {
	*document
	newline string
	err     error
}

func edit(data []byte, change func(*editor)) ([]byte, error) {
	doc, err := readDocument(File{Data: data})
	if err != nil {
		return nil, err
	}
	e := editor{document: doc, newline: "\n"}
	if first, _, _ := strings.Cut(doc.text, "\n"); strings.HasSuffix(first, "\r") {
		e.newline = "\r\n"
	}
	change(&e)
	if e.err != nil {
		return nil, e.err
	}
	return e.Data, nil
}

// encodingOf is the encoding that data's byte order mark names.
func encodingOf(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte("\xef\xbb\xbf")):
		return unicode.UTF8BOM
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return encoding.Nop
}

// splice replaces a stretch of the text, giving the new part the file's line ends.
func (e *editor) splice(start, end int, text string) {
	e.replace(e.text[:start] + strings.NewReplacer("\r\n", e.newline, "\n", e.newline).Replace(text) + e.text[end:])
}

func (e *editor) replace(text string) {
	if e.err != nil {
		return
	}
	data, err := encodingOf(e.Data).NewEncoder().Bytes([]byte(text))
	if err != nil {
		e.err = err
		return
	}
	doc, err := readDocument(File{Data: append([]byte{}, data...)})
	if err != nil {
		e.err = err
		return
	}
	e.document = doc
}

// put sets a top-level key, or a key of a table that has a header.
func (e *editor) put(path []string, literal string) {
	if i := e.assignment(path...); i >= 0 {
		e.splice(e.entries[i].valueStart, e.entries[i].valueEnd, literal)
		return
	}
	e.remove(path...)
	last := len(path) - 1
	e.insert(e.headerOf(path[:last]...), dotted(path[last:])+" = "+literal)
}

// insert adds lines after the last entry of a section.
func (e *editor) insert(section int, lines string) {
	lines = strings.TrimRight(lines, "\r\n")
	for _, last := range slices.Backward(e.entries) {
		if last.section == section {
			e.insertAt(last.end, lines)
			return
		}
	}
	if len(e.entries) == 0 {
		e.insertAt(len(e.text), lines)
		return
	}
	// The first table keeps the comments that stand directly above it.
	at := e.entries[0].start
	for at > 0 {
		above := strings.LastIndexByte(e.text[:at-1], '\n') + 1
		if strings.TrimSpace(e.text[above:at]) == "" {
			break
		}
		at = above
	}
	e.insertAt(at, lines+"\n")
}

// insertAt keeps a file that has no last line end that way, so that removing the
// lines again gives back the same bytes.
func (e *editor) insertAt(at int, lines string) {
	if at > 0 && e.text[at-1] != '\n' {
		e.splice(at, at, "\n"+lines)
	} else {
		e.splice(at, at, lines+"\n")
	}
}

func (e *editor) appendTable(lines string) {
	if strings.TrimSpace(e.text) != "" && !strings.HasSuffix(e.text, "\n"+e.newline) {
		lines = "\n" + lines
	}
	e.insertAt(len(e.text), strings.TrimRight(lines, "\r\n"))
}

// remove takes out a key's lines, and the blank line above a table.
func (e *editor) remove(path ...string) {
	var kept []byte
	from := 0
	for _, part := range e.parts(path...) {
		kept, from = append(kept, e.text[from:part.start]...), part.end
		comment := strings.TrimLeft(e.text[part.valueEnd:part.end], " \t")
		if !part.header && strings.HasPrefix(comment, "#") {
			kept = append(kept, comment...)
			continue
		}
		if part.header && bytes.HasSuffix(kept, []byte("\n"+e.newline)) {
			kept = kept[:len(kept)-len(e.newline)]
		}
		if e.text[part.end-1] != '\n' {
			kept = bytes.TrimSuffix(bytes.TrimSuffix(kept, []byte("\n")), []byte("\r"))
		}
	}
	if from > 0 {
		e.replace(string(kept) + e.text[from:])
	}
}

// assignment is the index of the entry that gives path its whole value, or -1.
func (d *document) assignment(path ...string) int {
	return slices.IndexFunc(d.entries, func(e entry) bool { return !e.header && slices.Equal(e.path, path) })
}

// headerOf is the section of the table [path], or root if it has no header.
func (d *document) headerOf(path ...string) int {
	return slices.IndexFunc(d.entries, func(e entry) bool { return e.header && slices.Equal(e.path, path) })
}

// parts lists the stretches of text that make up a key: single entries, and
// tables from their header to their last entry.
func (d *document) parts(path ...string) []entry {
	var parts []entry
	for _, e := range d.entries {
		switch last := len(parts) - 1; {
		case !e.under(path...):
		case !e.header && last >= 0 && parts[last].header && parts[last].section == e.section:
			parts[last].end = e.end
		default:
			parts = append(parts, e)
		}
	}
	return parts
}

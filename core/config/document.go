package config

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/BurntSushi/toml"
	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxFileSize is the size in bytes above which a file is refused unread.
const MaxFileSize = 1 << 20

// maxValues and maxKeyParts bound the work of decoding, which grows faster than
// the file when keys nest.
const (
	maxValues   = 10_000
	maxKeyParts = 8
)

// File is a file's content, with the path to name in errors. Data is nil when
// the file is absent.
type File struct {
	Path string
	Data []byte
}

// table is a TOML table as the library decodes it, before its keys are known.
type table = map[string]any

// document is a well-formed TOML file: what it says, and where.
type document struct {
	File
	// text is the content as UTF-8, with no byte order mark.
	text    string
	entries []entry
	values  table
}

// entry is a table's header or a key with its value. Offsets are into the text.
type entry struct {
	// path is the whole key, starting with the table's.
	path []string
	// section is the index of the header that the entry is or stands under, or root.
	section int
	header  bool
	// start and end enclose the entry's whole lines, with the last line end.
	start, end           int
	valueStart, valueEnd int
}

// root is the section of the keys above the first header.
const root = -1

func readDocument(file File) (*document, error) {
	if len(file.Data) > MaxFileSize {
		return nil, &Error{
			File:    file.Path,
			Message: "the file is over 1 MiB; keep long text in a file of its own and refer to that",
		}
	}
	text, err := DecodeText(file.Data)
	if err != nil {
		return nil, &Error{File: file.Path, Message: err.Error()}
	}
	doc := &document{File: file, text: string(text)}
	if err := doc.outline(text); err != nil {
		return nil, err
	}
	// A shell would take the carriage returns in a multi-line command as part of its words.
	if _, err := toml.Decode(strings.ReplaceAll(doc.text, "\r\n", "\n"), &doc.values); err != nil {
		parseError, _ := errors.AsType[toml.ParseError](err)
		return nil, &Error{File: file.Path, Line: parseError.Position.Line, Message: oneLine(parseError.Message)}
	}
	return doc, nil
}

// outline finds the entries. The decoder keeps no positions, so a second parser does this.
func (d *document) outline(text []byte) error {
	var parser unstable.Parser
	parser.Reset(text)
	section, budget, given := root, maxValues, assigned{}
	for parser.NextExpression() {
		node := parser.Expression()
		e := entry{header: node.Kind != unstable.KeyValue}
		if e.header {
			section = len(d.entries)
		} else if section != root {
			e.path = slices.Clone(d.entries[section].path)
		}
		e.section = section
		for keys := node.Key(); keys.Next(); {
			key := keys.Node()
			e.path = append(e.path, string(key.Data))
			e.valueEnd = int(key.Raw.Offset + key.Raw.Length)
		}
		e.start = bytes.LastIndexByte(text[:e.valueEnd], '\n') + 1
		if !e.header {
			e.valueStart = len(text) - len(bytes.TrimLeft(text[e.valueEnd:], " \t="))
			e.valueEnd = int(node.Raw.Offset + node.Raw.Length)
		}
		_, rest, _ := bytes.Cut(text[e.valueEnd:], []byte("\n"))
		e.end = len(text) - len(rest)
		if len(e.path) > maxKeyParts || !fits(node, 0, &budget) {
			return d.errorAt(e.start, "the file has too many values, or they nest too deeply")
		}
		if !e.header {
			if again := given.add(e.path, node.Value()); again != nil {
				return d.errorAt(e.start, oneLine(dotted(again))+" is already given; keep one of the two")
			}
		}
		d.entries = append(d.entries, e)
	}
	if fault, ok := errors.AsType[*unstable.ParserError](parser.Error()); ok {
		return d.syntaxError(int(parser.Range(fault.Highlight).Offset), fault.Message)
	}
	return nil
}

// assigned holds the keys that have a value as true, and the tables above them as false.
// The decoder would let a second list or table of the same name silently replace the first.
type assigned map[string]bool

// add notes a key and those inside its value, and returns one that is given twice.
func (a assigned) add(path []string, value *unstable.Node) (again []string) {
	if _, taken := a[dotted(path)]; taken {
		return path
	}
	for i := 1; i < len(path); i++ {
		if a[dotted(path[:i])] {
			return path[:i]
		}
		a[dotted(path[:i])] = false
	}
	for members := value.Children(); value.Kind == unstable.InlineTable && members.Next(); {
		inner := slices.Clone(path)
		for keys := members.Node().Key(); keys.Next(); {
			inner = append(inner, string(keys.Node().Data))
		}
		if again := a.add(inner, members.Node().Value()); again != nil {
			return again
		}
	}
	a[dotted(path)] = true
	return nil
}

// fits takes a node and those below it from the budget.
func fits(node *unstable.Node, depth int, budget *int) bool {
	*budget--
	keyParts := 0
	for children := node.Children(); children.Next(); {
		if children.Node().Kind == unstable.Key {
			keyParts++
		} else if !fits(children.Node(), depth+1, budget) {
			return false
		}
	}
	return *budget >= 0 && max(depth, keyParts) <= maxKeyParts
}

// syntaxError adds the remedy for the slips that people make most.
func (d *document) syntaxError(offset int, message string) error {
	line, _, _ := strings.Cut(d.text[strings.LastIndexByte(d.text[:offset], '\n')+1:], "\n")
	_, value, assigns := strings.Cut(line, "=")
	value = strings.TrimSpace(value)
	message = "not valid TOML: " + oneLine(message)
	switch {
	case !utf8.ValidString(line) || strings.Contains(line, "\x00"):
		message = "the file is not UTF-8; save it as UTF-8"
	case strings.Contains(strings.TrimSuffix(line, "\r"), "\r"):
		message = "lines end in a lone carriage return; save the file with LF or CRLF line ends"
	case strings.HasPrefix(d.text[offset:], "\u00a0"):
		message = "a no-break space stands outside quotes, as in text copied from a web page; type an ordinary space"
	case strings.IndexAny(value, "“”‘’„") == 0:
		message = `these are curly quotes, as a word processor makes them; type straight quotes, as in key = "text"`
	case !strings.ContainsAny(value, `"'`) && Likeliest(value, []string{"true", "false"}) != "":
		message += "; write true or false, or put text in straight quotes"
	case strings.HasPrefix(line, "```"):
		message = "this is a Markdown fence; remove the lines that start with ```"
	case strings.HasPrefix(line, "<<<<<<<"):
		message = "the file has a merge conflict; keep one side and remove the markers"
	case strings.Contains(line, `\`):
		message += `; put text with backslashes in 'single quotes'`
	case value != "" && !strings.ContainsAny(value[:1], `"'{`):
		message += `; put text and lengths of time in straight quotes, as in key = "2h"`
	case !assigns && !strings.HasPrefix(line, "["):
		message += `; write each line as key = "value"`
	}
	return d.errorAt(offset, message)
}

func (d *document) errorAt(offset int, message string) error {
	return &Error{File: d.Path, Line: 1 + strings.Count(d.text[:offset], "\n"), Message: message}
}

// errorf reports a fault on the line that sets path.
func (d *document) errorf(path []string, format string, args ...any) error {
	return d.errorAt(d.offsetOf(path), fmt.Sprintf(format, args...))
}

// offsetOf finds the entry that sets path, or else the one that holds it inline.
func (d *document) offsetOf(path []string) int {
	for ; len(path) > 0; path = path[:len(path)-1] {
		for _, e := range d.entries {
			if e.under(path...) {
				return e.start
			}
		}
	}
	return 0
}

func (e entry) under(path ...string) bool {
	return len(e.path) >= len(path) && slices.Equal(e.path[:len(path)], path)
}

func (d *document) has(key Key) bool { return d.values[string(key)] != nil }

// oneLine makes a library's message, which may quote the file, safe to print.
func oneLine(message string) string {
	return strings.Map(func(r rune) rune {
		if !isVisible(r) {
			return utf8.RuneError
		}
		return r
	}, fmt.Sprintf("%.200s", message))
}

// DecodeText reads text as editors save it: UTF-8, or whatever its byte order mark says.
func DecodeText(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text, err
}

package config

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Value is something to [Set], already written as TOML.
type Value struct {
	literal string
	// members are a table's keys in order. One with the zero Value is left out.
	members []member
}

type member struct {
	name  string
	value Value
}

// Literal is a value that is no table, as it is written.
func (v Value) Literal() string { return v.literal }

// blankAtLineEnd spells out what a project's formatters and checks would object to.
var blankAtLineEnd = strings.NewReplacer(" \n", `\u0020`+"\n", "\t\n", `\t`+"\n")

// Text is a string. Text with several lines keeps them in the file.
func Text(text string) Value {
	if !strings.Contains(text, "\n") {
		return Value{literal: quote(text)}
	}
	endsLiteral := strings.Contains(text, "'''") || strings.HasSuffix(text, "'")
	needsNoEscape := isPlain(text, "\n\t") && blankAtLineEnd.Replace(text) == text
	if strings.ContainsAny(text, `\"`) && needsNoEscape && !endsLiteral {
		return Value{literal: "'''\n" + text + "'''"}
	}
	return Value{literal: `"""` + "\n" + blankAtLineEnd.Replace(escape(text, "\n\t")) + `"""`}
}

// List is a list of strings, on one line if it fits.
func List(items []string) Value {
	const lineWidth = 80
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = quote(item)
	}
	if line := strings.Join(quoted, ", "); len(line) <= lineWidth {
		return Value{literal: "[" + line + "]"}
	}
	return Value{literal: "[\n  " + strings.Join(quoted, ",\n  ") + ",\n]"}
}

// Int is a whole number.
func Int(n int64) Value { return Value{literal: inline(n)} }

// Float is a number that may have a fraction.
func Float(n float64) Value { return Value{literal: inline(n)} }

// Bool is true or false.
func Bool(on bool) Value { return Value{literal: inline(on)} }

// Time is an instant, written to the second with its offset from UTC.
func Time(t time.Time) Value { return Value{literal: t.Format(time.RFC3339)} }

// MetricValue is a [metric] table. It leaves out what is unset or the default.
func MetricValue(metric Metric) Value {
	var target Value
	if metric.Target != nil {
		target = Float(*metric.Target)
	}
	unlessDefault := func(n, usual int) Value {
		if n == 0 || n == usual {
			return Value{}
		}
		return Int(int64(n))
	}
	return Value{members: []member{
		{"command", Text(metric.Command)},
		{"direction", Text(string(metric.Direction))},
		{"target", target},
		{"patience", unlessDefault(metric.Patience, defaultPatience)},
		{"samples", unlessDefault(metric.Samples, defaultSamples)},
	}}
}

// inline writes a decoded value as one line of TOML, the same for equal values.
func inline(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return quote(value)
	case float64:
		text := strings.ToLower(strconv.FormatFloat(value, 'g', -1, 64))
		if !strings.ContainsAny(text, ".en") {
			text += ".0"
		}
		return text
	case time.Time:
		return inlineTime(value)
	case []any:
		return inlineList(value)
	case []table:
		return inlineList(value)
	case table:
		var pairs []string
		for _, key := range slices.Sorted(maps.Keys(value)) {
			pairs = append(pairs, dotted([]string{key})+" = "+inline(value[key]))
		}
		return "{" + strings.Join(pairs, ", ") + "}"
	}
	return fmt.Sprint(value)
}

func inlineList[T any](values []T) string {
	items := make([]string, len(values))
	for i, value := range values {
		items[i] = inline(value)
	}
	return "[" + strings.Join(items, ", ") + "]"
}

// inlineTime tells TOML's times without an offset by the names that the decoder gives their zones.
func inlineTime(t time.Time) string {
	switch t.Location().String() {
	case "datetime-local":
		return t.Format("2006-01-02T15:04:05.999999999")
	case "date-local":
		return t.Format(time.DateOnly)
	case "time-local":
		return t.Format("15:04:05.999999999")
	}
	return t.Format(time.RFC3339Nano)
}

// dotted writes a key, quoting the parts that need it.
func dotted(path []string) string {
	parts := slices.Clone(path)
	for i, part := range parts {
		if part == "" || strings.Trim(part, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") != "" {
			parts[i] = quote(part)
		}
	}
	return strings.Join(parts, ".")
}

// quote writes a one-line string, in single quotes where they spare escapes.
func quote(text string) string {
	if strings.ContainsAny(text, `\"`) && !strings.Contains(text, "'") && isPlain(text, "") {
		return "'" + text + "'"
	}
	return `"` + escape(text, "") + `"`
}

func isPlain(text, allowed string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !isVisible(r) && !strings.ContainsRune(allowed, r) })
}

// isVisible is false for what could move a cursor or reorder a line. The two
// joiners are part of ordinary Persian, Indic and emoji text.
func isVisible(r rune) bool { return unicode.IsGraphic(r) || r == '\u200c' || r == '\u200d' }

// escape writes the inside of a double-quoted string. Bytes that are not UTF-8
// pass through, so that the edit is refused and no text is silently changed.
func escape(text, allowed string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch short := strings.IndexRune("\"\\\n\r\t", r); {
		case strings.ContainsRune(allowed, r), short < 0 && isVisible(r):
			out.WriteString(text[:size])
		case short >= 0:
			out.WriteString(`\` + `"\nrt`[short:short+1])
		case r <= 0xffff:
			fmt.Fprintf(&out, `\u%04X`, r)
		default:
			fmt.Fprintf(&out, `\U%08X`, r)
		}
		text = text[size:]
	}
	return out.String()
}

package view

import (
	"bufio"
	"errors"
	"io"
	"os"
	"strings"
	"unicode/utf8"
)

// Diff prints a patch as it is written. Where nothing could act on its text it
// goes byte for byte, so that it applies.
func Diff(w io.Writer, write func(io.Writer) error) error {
	if !IsTerminal(w) && (!OnGitHub() || isFile(w)) {
		return write(w)
	}
	patch, sink := io.Pipe()
	defer patch.Close()
	go func() { sink.CloseWithError(write(sink)) }()
	return paintPatch(w, patch, coloursOf(w))
}

func isFile(w io.Writer) bool {
	file, ok := w.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular()
}

// longestLine is where a line is broken, so that memory does not grow with it.
const longestLine = 64 << 10

func paintPatch(w io.Writer, patch io.Reader, c colours) error {
	lines, out := bufio.NewScanner(patch), bufio.NewWriter(w)
	var (
		reader        patchReader
		t             tone
		broken, whole = false, true
	)
	lines.Buffer(nil, 2*longestLine)
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		advance, line, err := bufio.ScanLines(data, atEOF)
		if broken = advance == 0 && len(data) > longestLine; !broken {
			return advance, line, err
		}
		for advance = longestLine; advance > longestLine-utf8.UTFMax && !utf8.RuneStart(data[advance]); {
			advance--
		}
		return advance, data[:advance], nil
	})
	for ; lines.Scan(); whole = !broken {
		if whole {
			t = reader.toneOf(lines.Text())
		}
		if _, err := out.WriteString(c.paint(t, lines.Text()) + "\n"); err != nil {
			return err
		}
	}
	return errors.Join(lines.Err(), out.Flush())
}

// patchReader tells a patch's lines apart. Inside a hunk, "--- a" is a removed line and not a header.
type patchReader struct{ inFile, inHunk bool }

func (r *patchReader) toneOf(line string) tone {
	switch {
	case strings.HasPrefix(line, "diff --git "):
		r.inFile, r.inHunk = true, false
		return strong
	case strings.HasPrefix(line, "@@"):
		r.inHunk = true
		return accent
	case r.inFile && !r.inHunk:
		return faint
	case strings.HasPrefix(line, "+"):
		return good
	case strings.HasPrefix(line, "-"):
		return bad
	}
	return plain
}

package git

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strconv"
	"strings"
)

// FileDiff is one file's part of a diff.
type FileDiff struct {
	// From is set for a file that was renamed.
	Path, From string
	// Status is git's letter for what happened to the file, such as A, D or M.
	Status string
	// Text is the start of the patch, and Size the length of all of it.
	Text           string
	Size           int
	Added, Removed int
	Binary         bool
}

// FileDiffs splits the diff of a range by file, and keeps at most limit bytes of each.
// Only its content makes a file binary: an attribute could hide a change to any.
func (r *Repo) FileDiffs(span Range, limit int) ([]FileDiff, error) {
	from, err := r.orEmptyTree(span.From)
	if err != nil {
		return nil, err
	}
	diff := func(format ...string) *command {
		args := append([]string{"-c", "core.quotePath=false", "diff-tree", "-r", "--find-renames"}, format...)
		return r.git(append(args, from, span.To, "--", ".", ":(exclude)"+span.Except)...)
	}
	records, err := diff("--name-status", "-z").records()
	if err != nil {
		return nil, err
	}
	var patches []FileDiff
	for ; len(records) > 1; records = records[2:] {
		patch := FileDiff{Status: records[0][:1]}
		if patch.Status == "R" {
			patch.From, records = records[1], records[1:]
		}
		patch.Path = records[1]
		patches = append(patches, patch)
	}
	output := diff("--patch", "--text", "--no-ext-diff", "--no-textconv").pipe()
	defer output.Close()
	return patches, fillDiffs(patches, bufio.NewReader(output), limit)
}

// fillDiffs reads a diff that has the same files, in the same order.
func fillDiffs(patches []FileDiff, diff *bufio.Reader, limit int) error {
	var (
		texts  = make([]strings.Builder, len(patches))
		at     = -1
		header []byte
		inHunk bool
	)
	for {
		line, err := diff.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if bytes.HasPrefix(line, []byte("diff --git ")) {
			// A file that changes its type has two patches under one header.
			if !bytes.Equal(line, header) {
				at++
			}
			header, inHunk = line, false
		}
		if at < 0 || at >= len(patches) {
			return errors.New("git diff-tree: the patch does not match its list of files at " + strconv.Quote(string(line)))
		}
		patch := &patches[at]
		patch.Size += len(line)
		patch.Binary = patch.Binary || bytes.IndexByte(line, 0) >= 0
		switch {
		case line[0] == '@':
			inHunk = true
		case inHunk && line[0] == '+':
			patch.Added++
		case inHunk && line[0] == '-':
			patch.Removed++
		}
		texts[at].Write(line[:min(len(line), limit-texts[at].Len())])
	}
	for i := range patches {
		if !patches[i].Binary {
			patches[i].Text = strings.ToValidUTF8(texts[i].String(), "?")
		}
	}
	return nil
}

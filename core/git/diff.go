package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Range is a diff between two commits.
type Range struct {
	// From is empty for the start of history.
	From, To string
	// Except is a directory to leave out.
	Except string
	// Stat asks for a list of files in place of a patch.
	Stat bool
	// Partial says that To holds only some files, so those that it lacks are no deletions.
	Partial bool
}

// comparing prepares a diff of the range's kind that runs no diff driver which the repository names.
func (r *Repo) comparing(span Range, what ...string) *command {
	format := "--patch"
	if span.Stat {
		format = "--stat=100"
	}
	vanished := "--find-renames"
	if span.Partial {
		vanished = "--diff-filter=d"
	}
	how := []string{"-c", "core.quotePath=false", "diff-tree", "-r", vanished, "--no-ext-diff", "--no-textconv", format}
	return r.git(slices.Concat(how, what, []string{"--", ".", ":(exclude)" + span.Except})...)
}

// Diff writes a range.
func (r *Repo) Diff(ctx context.Context, w io.Writer, span Range) error {
	from, err := r.orEmptyTree(span.From)
	if err != nil {
		return err
	}
	return r.comparing(span, from, span.To).stream(ctx, w)
}

// DiffHead is the start of a diff.
type DiffHead struct {
	Text string
	// Cut is set when there was more.
	Cut bool
}

// DiffHeads returns up to limit bytes of each range between two commit ids, and ends once it has room bytes in all.
func (r *Repo) DiffHeads(spans []Range, limit, room int) (heads []DiffHead, err error) {
	for len(heads) < len(spans) && room > 0 && err == nil {
		err = r.eachHead(leadingAlike(spans[len(heads):]), limit, func(head DiffHead) bool {
			heads = append(heads, head)
			room -= len(head.Text)
			return room > 0
		})
	}
	return heads, err
}

// leadingAlike returns the ranges that one process can compare along with the first.
func leadingAlike(spans []Range) []Range {
	for i, span := range spans {
		fromStart := span.From == ""
		span.From, span.To = spans[0].From, spans[0].To
		if fromStart || span != spans[0] {
			return spans[:max(i, 1)]
		}
	}
	return spans
}

// pairsOf words ranges for git diff-tree --stdin, which cannot be told of the start of history.
func pairsOf(spans []Range) (pairs []byte) {
	for _, span := range spans {
		pairs = fmt.Appendln(pairs, span.To, span.From)
	}
	return pairs
}

// eachHead compares ranges with one process. It ends at one that is cut, whose rest could take long to skip.
func (r *Repo) eachHead(spans []Range, limit int, visit func(DiffHead) bool) error {
	from, err := r.orEmptyTree(spans[0].From)
	if err != nil {
		return err
	}
	compare := r.comparing(spans[0], from, spans[0].To)
	if len(spans) > 1 {
		compare = r.comparing(spans[0], "--stdin", "--always").reading(pairsOf(spans))
	}
	output := compare.pipe()
	defer output.Close()
	lines := bufio.NewReaderSize(output, limit+1)
	// Among several, each diff follows a line with the id of its commit, which no line of a diff can be.
	if len(spans) > 1 {
		if _, err := lines.ReadString('\n'); err != nil {
			return err
		}
	}
	for i := range spans {
		var diff []byte
		for len(diff) <= limit {
			line, err := lines.ReadSlice('\n')
			isNext := i+1 < len(spans) && string(line) == spans[i+1].To+"\n"
			if isNext || errors.Is(err, io.EOF) {
				break
			} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
				return err
			}
			diff = append(diff, line...)
		}
		head := DiffHead{Text: strings.ToValidUTF8(string(diff[:min(len(diff), limit)]), "\uFFFD"), Cut: len(diff) > limit}
		if !visit(head) || head.Cut {
			break
		}
	}
	return nil
}

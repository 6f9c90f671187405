package checkpoint

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// carryLines makes in onto the edit that turns from into to. Unlike a merge it has no
// conflicts: edits that only touch are both kept, and where they overlap this one wins.
// No line that only from and to have is in the result.
func carryLines(from, to, onto []byte) (result []byte, overlap bool) {
	base := splitLines(from)
	other, edit := editOf(base, splitLines(onto)), editOf(base, splitLines(to))
	edit.ignoreMoves(base, other)
	var out []string
	var between passage
	for i := range len(base) + 1 {
		rewritten := i > 0 && i < len(base) && edit.removed[i-1] && edit.removed[i]
		between.add(other.before[i], rewritten, edit.before[i])
		if i == len(base) {
			break
		}
		between.add(other.instead[i], edit.removed[i], edit.instead[i])
		between.overlap = between.overlap || edit.removed[i] && other.removed[i]
		if edit.removed[i] || other.removed[i] {
			continue
		}
		out = append(out, between.take()...)
		// The three may differ in whether a line end follows.
		if edit.kept[i] == base[i] {
			out = append(out, other.kept[i])
		} else {
			out = append(out, edit.kept[i])
		}
	}
	return joinLines(append(out, between.take()...)), between.overlap
}

// edit is a version of a file, told by what became of each line of another.
type edit struct {
	removed []bool
	kept    []string
	// before is the lines that were put in front of each line, or at the end, and instead
	// those that took its place.
	before, instead [][]string
}

func editOf(base, version []string) edit {
	n := len(base) + 1
	e := edit{make([]bool, n), make([]string, n), make([][]string, n), make([][]string, n)}
	i, j := 0, 0
	for _, pair := range append(align(base, version), [2]int{len(base), len(version)}) {
		for k, line := range version[j:pair[1]] {
			if at := min(i+k, pair[0]-1); at >= i {
				e.instead[at] = append(e.instead[at], line)
			} else {
				e.before[i] = append(e.before[i], line)
			}
		}
		for ; i < pair[0]; i++ {
			e.removed[i] = true
		}
		if i < len(base) {
			e.kept[i] = version[pair[1]]
		}
		i, j = pair[0]+1, pair[1]+1
	}
	return e
}

// ignoreMoves takes out of an edit where it moves lines that the other version lacks,
// as sorting imports does.
func (e edit) ignoreMoves(base []string, other edit) {
	taken := map[string][]int{}
	for i, line := range base {
		if e.removed[i] && other.removed[i] {
			taken[bare(line)] = append(taken[bare(line)], i)
		}
	}
	cut := e.cutPassages(base, other)
	for at, added := range e.before {
		isNew := func(line string) bool { return len(taken[bare(line)]) == 0 }
		if slices.ContainsFunc(added, isNew) {
			e.before[at] = without(added, cut)
			continue
		}
		for _, line := range added {
			if places := taken[bare(line)]; len(places) > 0 {
				e.removed[places[0]], taken[bare(line)] = false, places[1:]
			}
		}
		e.before[at] = nil
	}
}

// cutPassages returns each run of lines that the other version lacks, and that the edit has taken out unreplaced.
func (e edit) cutPassages(base []string, other edit) (passages [][]string) {
	var run []string
	for i := range len(base) + 1 {
		if e.removed[i] && other.removed[i] && len(e.instead[i]) == 0 {
			run = append(run, base[i])
			continue
		}
		if countWorded(run...) > 0 {
			passages = append(passages, run)
		}
		run = nil
	}
	return passages
}

// without takes whole passages out of new lines. Half of one would leave a bracket behind.
func without(lines []string, passages [][]string) []string {
	same := func(a, b string) bool { return bare(a) == bare(b) }
	for _, passage := range passages {
		for at := 0; at+len(passage) <= len(lines); at++ {
			if slices.EqualFunc(lines[at:at+len(passage)], passage, same) {
				lines = slices.Delete(lines, at, at+len(passage))
				break
			}
		}
	}
	return lines
}

// passage is what two versions have between two lines that both keep.
type passage struct {
	// both is in the order of the file. other and edit are each version's part.
	both, other, edit []string
	overlap           bool
}

func (p *passage) add(other []string, replaced bool, edit []string) {
	if replaced {
		p.overlap = p.overlap || len(other) > 0
		other = nil
	}
	p.both = append(append(p.both, other...), edit...)
	p.other, p.edit = append(p.other, other...), append(p.edit, edit...)
}

// take returns the passage and begins the next. What both versions have is there once.
func (p *passage) take() []string {
	both, other, edit := p.both, p.other, p.edit
	p.both, p.other, p.edit = nil, nil, nil
	if len(other) == 0 || len(edit) == 0 {
		return both
	}
	common := align(other, edit)
	sameWords := 0
	for _, pair := range common {
		sameWords += countWorded(other[pair[0]])
	}
	identical := len(common) == max(len(other), len(edit))
	alike := 2*sameWords > min(countWorded(other...), countWorded(edit...))
	if !identical && !alike {
		return both
	}
	p.overlap = true
	if len(common) == len(edit) {
		return other
	}
	return edit
}

// countWorded counts the lines that are more than space and brackets, which any two passages share.
func countWorded(lines ...string) (count int) {
	for _, line := range lines {
		if strings.ContainsFunc(line, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
			count++
		}
	}
	return count
}

// align returns the places of the lines that two versions have in common, in order.
func align(a, b []string) (pairs [][2]int) {
	// The library compares characters, so each distinct line stands for one.
	symbols, next := map[string]rune{}, rune(0)
	spell := func(lines []string) (word []rune) {
		for _, line := range lines {
			if _, known := symbols[bare(line)]; !known {
				for next++; utf16.IsSurrogate(next); {
					next++
				}
				symbols[bare(line)] = next
			}
			word = append(word, symbols[bare(line)])
		}
		return word
	}
	i, j := 0, 0
	for _, diff := range diffmatchpatch.New().DiffMainRunes(spell(a), spell(b), false) {
		for range diff.Text {
			if diff.Type == diffmatchpatch.DiffEqual {
				pairs = append(pairs, [2]int{i, j})
			}
			if diff.Type != diffmatchpatch.DiffInsert {
				i++
			}
			if diff.Type != diffmatchpatch.DiffDelete {
				j++
			}
		}
	}
	return pairs
}

func splitLines(content []byte) []string { return slices.Collect(strings.Lines(string(content))) }

func bare(line string) string { return strings.TrimSuffix(line, "\n") }

func joinLines(lines []string) []byte {
	var content bytes.Buffer
	for i, line := range lines {
		if i < len(lines)-1 {
			line = bare(line) + "\n"
		}
		content.WriteString(line)
	}
	return content.Bytes()
}

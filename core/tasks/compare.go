package tasks

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// line is a line that is not blank, without its spacing. A task's first is its title alone.
type line struct {
	text   string
	isTask bool
	// owner is the index of the innermost task that it belongs to, or -1.
	owner int
}

func (l List) lines() (lines []line) {
	var within []int
	start, next := 0, 0
	for raw := range strings.Lines(l.text) {
		within = slices.DeleteFunc(within, func(i int) bool { return l.items[i].end <= start })
		start += len(raw)
		read := line{text: strings.Join(strings.Fields(strings.TrimPrefix(raw, "\ufeff")), " "), owner: -1}
		if next < len(l.items) && l.items[next].mark < start {
			read.text, read.isTask = l.items[next].Title, true
			within = append(within, next)
			next++
		}
		if len(within) > 0 {
			read.owner = within[len(within)-1]
		}
		if read.text != "" || read.isTask {
			lines = append(lines, read)
		}
	}
	return lines
}

// Change is how one version of a file differs from another, ticks and spacing aside.
type Change struct {
	// Adds is set when it has more tasks, and no other difference.
	Adds bool
	// Other describes the first difference that is no added task, if there is one.
	Other string
}

// Compare says what an edit has done.
func Compare(before, after List) Change {
	wanted, added, stray := before.lines(), map[int]bool{}, ""
	for _, l := range after.lines() {
		switch kept := len(wanted) > 0 && wanted[0].text == l.text && wanted[0].isTask == l.isTask; {
		case kept:
			wanted = wanted[1:]
		case l.isTask:
			added[l.owner] = true
		case !added[l.owner] && stray == "":
			stray = l.text
		}
	}
	switch {
	case len(wanted) > 0:
		return Change{Other: fmt.Sprintf("%.80q was removed, moved or reworded", wanted[0].text)}
	case stray != "":
		return Change{Other: fmt.Sprintf("%.80q was added", stray)}
	}
	return Change{Adds: len(added) > 0}
}

// Restore returns an earlier version with a later one's ticks, and with the open tasks that only the later one has.
func Restore(earlier, later List) string {
	had, boxes := earlier.boxes(), earlier.boxes()
	maps.Copy(boxes, later.boxes())
	file, lineEnd := earlier.ticked(boxes), "\n"
	if strings.Contains(file, "\r\n") {
		lineEnd = "\r\n"
	}
	var added []string
	for _, it := range later.items {
		if _, known := had[it.key]; !known && !it.Done {
			added = append(added, "- [ ] "+it.Title+lineEnd)
		}
	}
	if len(added) == 0 {
		return file
	}
	return strings.TrimRight(file, "\r\n") + lineEnd + strings.Join(added, "")
}

// Merge brings together two edits of base. Boxes are merged one by one, so that a
// tick is no conflict with a task that was added next to it, and the rest by mergeLines.
func Merge(base, ours, theirs string, mergeLines func(base, ours, theirs string) (string, error)) (string, error) {
	b, o, t := Parse(base), Parse(ours), Parse(theirs)
	merged, err := mergeLines(b.ticked(nil), o.ticked(nil), t.ticked(nil))
	was, boxes := b.boxes(), o.boxes()
	for key, done := range t.boxes() {
		if _, kept := boxes[key]; done != was[key] || !kept {
			boxes[key] = done
		}
	}
	return Parse(merged).ticked(boxes), err
}

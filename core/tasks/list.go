// Package tasks reads, compares and merges Markdown files that hold task lists. It works on text, and runs nothing.
package tasks

import (
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	marks "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
)

// Task is a list item with a box. Its JSON names are a promise to scripts.
type Task struct {
	// Title is its first line, after the box.
	Title string `json:"title"`
	Done  bool   `json:"done"`
}

// List is a file and the tasks in it.
type List struct {
	text  string
	items []item
}

type item struct {
	Task
	key key
	// mark is the offset of what is in the box, and end that of the item's last text.
	mark, end int
}

// key finds a task in another version of its file. nth tells namesakes apart.
type key struct {
	title string
	nth   int
}

// Parse finds the tasks that a forge would draw a box for.
func Parse(file string) List {
	// Blank lines in place of a byte order mark keep every offset.
	source := []byte(file)
	if strings.HasPrefix(file, "\ufeff") {
		copy(source, "\n\n\n")
	}
	document := goldmark.New(goldmark.WithExtensions(extension.TaskList)).Parser().Parse(text.NewReader(source))
	list, namesakes := List{text: file}, map[string]int{}
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // It fails only if this does.
		if box, isBox := node.(*marks.TaskCheckBox); isBox && entering {
			first := box.Parent().Lines().At(0)
			before, after, _ := strings.Cut(file[first.Start:first.Stop], "]")
			title := strings.Join(strings.Fields(after), " ")
			list.items = append(list.items, item{
				Task: Task{Title: title, Done: box.IsChecked}, key: key{title, namesakes[title]},
				mark: first.Start + len(before) - 1, end: endOf(box.Parent().Parent()),
			})
			namesakes[title]++
		}
		return ast.WalkContinue, nil
	})
	return list
}

func endOf(block ast.Node) (end int) {
	if block.Type() != ast.TypeBlock {
		return 0
	}
	if lines := block.Lines(); lines.Len() > 0 {
		end = lines.At(lines.Len() - 1).Stop
	}
	if _, fenced := block.(*ast.FencedCodeBlock); fenced {
		end++ // This reaches into the line of the closing fence.
	}
	for child := block.FirstChild(); child != nil; child = child.NextSibling() {
		end = max(end, endOf(child))
	}
	return end
}

// Tasks returns them all, in the file's order.
func (l List) Tasks() (all []Task) {
	for _, it := range l.items {
		all = append(all, it.Task)
	}
	return all
}

// Open returns the titles of the tasks that are not ticked.
func (l List) Open() (titles []string) {
	for _, it := range l.items {
		if !it.Done {
			titles = append(titles, it.Title)
		}
	}
	return titles
}

// boxes says of each task whether it is ticked.
func (l List) boxes() map[key]bool {
	boxes := make(map[key]bool, len(l.items))
	for _, it := range l.items {
		boxes[it.key] = it.Done
	}
	return boxes
}

// ticked returns the file with just these boxes ticked.
func (l List) ticked(boxes map[key]bool) string {
	file := []byte(l.text)
	for _, it := range l.items {
		switch done := boxes[it.key]; {
		case done && !it.Done:
			file[it.mark] = 'x'
		case it.Done && !done:
			file[it.mark] = ' '
		}
	}
	return string(file)
}

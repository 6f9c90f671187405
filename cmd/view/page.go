package view

import (
	_ "embed"
	"html/template"
	"io"
	"strings"
	"time"

	"goal/core/checkpoint"
	"goal/core/report"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle string
)

// Page writes a report as one HTML page, which has no script and makes no request.
func Page(w io.Writer, r *report.Report) error {
	page, err := template.New("page").Funcs(template.FuncMap{
		"style": func() template.CSS { return template.CSS(pageStyle) }, //nolint:gosec // It is our own file.
		"text":  inert, "facts": facts, "charts": charts, "outcome": outcome, "took": took, "label": label, "files": patchFiles,
		"dollars": dollars, "compact": compact, "metric": checkpoint.FormatMetric,
		"when": func(t time.Time) string { return t.Local().Format(moment + " MST") },
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	return page.Execute(w, r)
}

// patchFile is one file's part of a patch.
type patchFile struct {
	Name           string
	Added, Removed int
	// Runs is its lines, with neighbours of one kind together.
	Runs []patchRun
}

type patchRun struct {
	Class string
	Lines []string
}

func patchFiles(patch string) (files []*patchFile) {
	var (
		reader patchReader
		file   *patchFile
	)
	for line := range strings.Lines(patch) {
		t := reader.toneOf(line)
		switch {
		case t == strong:
			_, name, _ := strings.Cut(strings.ReplaceAll(line, ` "b/`, " b/"), " b/")
			file = &patchFile{Name: strings.TrimRight(name, "\"\n")}
			files = append(files, file)
			continue
		case file == nil, t == faint && (strings.HasPrefix(line, "index ") || strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "+++ ")):
			continue
		case t == good:
			file.Added++
		case t == bad:
			file.Removed++
		}
		class := map[tone]string{good: "added", bad: "removed", accent: "hunk", faint: "hunk", plain: "same"}[t]
		if n := len(file.Runs); n == 0 || file.Runs[n-1].Class != class {
			file.Runs = append(file.Runs, patchRun{Class: class})
		}
		run := &file.Runs[len(file.Runs)-1]
		run.Lines = append(run.Lines, line)
	}
	return files
}

package view

import (
	_ "embed"
	"html/template"
	"io"
	"regexp"
	"strings"
	"time"

	"goal/core/checkpoint"
	"goal/core/history"
	"goal/core/rules"
	"goal/core/text"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle string
)

// Page writes a report as one HTML page, which has no script and makes no request.
func Page(w io.Writer, r *history.Report) error {
	page, err := template.New("page").Funcs(template.FuncMap{
		"style":    func() template.CSS { return template.CSS(pageStyle) },
		"text":     inert,
		"prose":    prose,
		"subject":  subject,
		"facts":    facts,
		"charts":   charts,
		"outcome":  outcome,
		"took":     took,
		"label":    label,
		"files":    patchFiles,
		"timeLine": partsTimeLine,
		"duration": duration,
		"count":    text.Count,
		"dollars":  dollars,
		"compact":  compact,
		"metric":   rules.FormatMetric,
		"when":     func(t time.Time) string { return t.Local().Format(moment + " MST") },
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	return page.Execute(w, r)
}

// subject drops what is there only for commit hooks, or what a badge says.
func subject(step history.ReportStep) string {
	return strings.TrimPrefix(strings.TrimPrefix(inert(step.Subject), checkpoint.OwnSubject("")), "discard: ")
}

// phrase is a stretch of prose, or of code that stood between backticks.
type phrase struct {
	Text string
	Code bool
}

// prose joins the lines that were broken to fit a commit message, so that the page can break them to fit itself.
func prose(body string) (phrases []phrase) {
	lines := strings.Split(inert(body), "\n")
	var flowed strings.Builder
	for i, line := range lines {
		if i > 0 {
			word, _, _ := strings.Cut(line, " ")
			listed := strings.Trim(word, "-*.0123456789") == ""
			if before := len(lines[i-1]); !listed && before > 0 && before+1+len(word) > checkpoint.SubjectWidth {
				flowed.WriteByte(' ')
			} else {
				flowed.WriteByte('\n')
			}
		}
		flowed.WriteString(line)
	}
	parts := strings.Split(flowed.String(), "`")
	if len(parts)%2 == 0 {
		return []phrase{{Text: flowed.String()}}
	}
	for i, part := range parts {
		phrases = append(phrases, phrase{part, i%2 == 1})
	}
	return phrases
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
		case file == nil, t == faint && gitHeader.MatchString(line):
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

// gitHeader matches the lines of a patch that only repeat which file it is.
var gitHeader = regexp.MustCompile(`^(index|---|\+\+\+) `)

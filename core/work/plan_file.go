package work

import (
	"os"
	"regexp"
	"slices"

	"goal/core/git"
)

var (
	lineEndBlanks = regexp.MustCompile(`(?m)[ \t\r]+$`)
	// markdownTools check every Markdown file of a project, in hidden directories too.
	markdownTools = regexp.MustCompile(`prettier|markdownlint`)
)

// planFile words a plan so that no formatter of the project's objects to it. The
// agent may not change the file, so it could never make such a check pass.
func planFile(repo *git.Repo, plan string) []byte {
	plan = lineEndBlanks.ReplaceAllString(plan, "") + "\n"
	checked := slices.ContainsFunc([]string{"package.json", ".pre-commit-config.yaml"}, func(file string) bool {
		content, _ := os.ReadFile(repo.Abs(file)) // Most projects lack one or both.
		return markdownTools.Match(content)
	})
	if checked {
		plan = "<!-- markdownlint-disable -->\n<!-- prettier-ignore-start -->\n\n" + plan + "\n<!-- prettier-ignore-end -->\n"
	}
	return []byte(plan)
}

package config

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"goal/plugins"
)

// MostParts is how many parts a goal may be divided into.
const MostParts = 500

// partMark joins a goal's name and a part's. No name that goal makes up has it.
const partMark = "--"

// PartName is the name of a part as a goal.
func PartName(parent, part string) string { return parent + partMark + part }

// ParentOf returns the goal that a part's name belongs to, or "" for any other name.
func ParentOf(name string) string {
	if i := strings.LastIndex(name, partMark); i > 0 {
		return name[:i]
	}
	return ""
}

// SplitName returns the two halves of a part's name. Any other name has no parent.
func SplitName(name string) (parent, part string) {
	parent = ParentOf(name)
	return parent, strings.TrimPrefix(name, parent+partMark)
}

// Within reports whether a name is only, or one of its parts. An empty only takes in every name.
func Within(only, name string) bool { return only == "" || only == name || only == ParentOf(name) }

// Part is one share of a goal's work.
type Part struct {
	Name string `toml:"name"`
	// Path is set for a match of each. The parent's objective and checks say the rest.
	Path      string   `toml:"path,omitempty"`
	Objective string   `toml:"objective,omitempty"`
	Checks    []string `toml:"check,omitempty"`
	After     []string `toml:"after,omitempty"`
}

// pathMark stands for a part's path in the objective and the checks of a goal with each.
const pathMark = "{}"

// prepareParts works out what follows from the keys that divide a goal.
func (g *Goal) prepareParts(doc *document) error {
	switch {
	case g.Each != "" && g.Split:
		return doc.faultf(KeySplit, "each divides the goal already; keep one of the two")
	case g.Each == "" && !g.Split:
		return nil
	case g.Metric != nil:
		return doc.faultf(KeyMetric,
			"a goal with parts cannot have a metric, since its parts would move one another's numbers")
	case g.Parent != "":
		return doc.faultf(KeyParent, "a part cannot be divided again")
	case g.Split:
		g.Plan = cmp.Or(g.Plan, PlanAsk)
		return nil
	}
	// The goal keeps the checks that name no path.
	ofParts := func(check string) bool { return strings.Contains(check, pathMark) }
	g.PartChecks = slices.DeleteFunc(slices.Clone(g.Checks), func(check string) bool { return !ofParts(check) })
	g.Checks = slices.DeleteFunc(slices.Clone(g.Checks), ofParts)
	return nil
}

// WholeObjective is the objective as it reads for all of a goal's parts together.
func (g Goal) WholeObjective() string {
	if g.Each == "" {
		return g.Objective
	}
	return strings.ReplaceAll(g.Objective, pathMark, g.Each)
}

// Filled returns a part with its objective and checks, which for a match of each follow from its path.
func (g Goal) Filled(part Part) Part {
	if part.Path == "" {
		return part
	}
	part.Objective = strings.ReplaceAll(g.Objective, pathMark, part.Path)
	if part.Objective == g.Objective {
		part.Objective += "\n\nDo this for " + part.Path + " only."
	}
	for _, check := range g.PartChecks {
		part.Checks = append(part.Checks, withPath(check, part.Path))
	}
	return part
}

// ChecksOf returns the checks of a part as the whole goal runs them. They follow the goal's
// file and its plan as those are now, so that one which no longer holds can be taken out.
func (g Goal) ChecksOf(part Part, planned []Part) []string {
	if i := slices.IndexFunc(planned, func(p Part) bool { return p.Name == part.Name }); g.Split && i >= 0 {
		part = planned[i]
	}
	checks := slices.Clone(g.Filled(part).Checks)
	// A part's checks run in the goal's folder, even where the goal's own run at the root.
	if g.CheckDir != g.Dir {
		for i, check := range checks {
			checks[i] = "cd " + plugins.Quote("./"+g.Dir) + " || exit; " + check
		}
	}
	return checks
}

// plainWord needs no quotes in a shell.
var plainWord = regexp.MustCompile(`^[\w./@+,:-]+$`)

// withPath puts a path into a shell command as one word, whichever quotes are open where it goes.
func withPath(command, path string) string {
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	word := plugins.Quote(path)
	var out strings.Builder
	var open string
	for i := 0; i < len(command); i++ {
		next := command[i : i+1]
		switch {
		case strings.HasPrefix(command[i:], pathMark):
			i++
			next = open + word + open
			if plainWord.MatchString(path) {
				next = path
			}
		case next == `\` && open != "'" && i+1 < len(command):
			i++
			next += command[i : i+1]
		case next == open:
			open = ""
		case open == "" && (next == "'" || next == `"`):
			open = next
		}
		out.WriteString(next)
	}
	return out.String()
}

// PartsOf makes one part of each path, named after as little of it as tells it from the others.
func PartsOf(paths []string) []Part {
	shared := ""
	if len(paths) > 0 {
		shared = paths[0][:strings.LastIndexByte(paths[0], '/')+1]
	}
	for shared != "" && slices.ContainsFunc(paths, func(path string) bool { return !strings.HasPrefix(path, shared) }) {
		shared = shared[:strings.LastIndexByte(shared[:len(shared)-1], '/')+1]
	}
	parts, taken := make([]Part, len(paths)), map[string]bool{}
	for i, path := range paths {
		base := NameForFile(strings.TrimPrefix(path, shared))
		name := base
		for n := 2; taken[name]; n++ {
			name = fmt.Sprintf("%s-%d", base, n)
		}
		taken[name] = true
		parts[i] = Part{Name: name, Path: path}
	}
	return parts
}

// Package prompt words what the runner says to agents. The words are in templates/.
package prompt

import (
	"embed"
	"strings"
	"sync"
	"text/template"

	"goal/core/check"
	"goal/core/text"
	"goal/core/workspace"
	"goal/plugins"
)

//go:embed templates/*.md
var files embed.FS

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"fence": Fence, "code": code, "join": strings.Join, "paths": text.Paths,
	}).ParseFS(files, "templates/*.md"))
})

// code quotes a command, within its line where it can.
func code(command string) string {
	if strings.ContainsAny(command, "`\n") {
		return "\n" + Fence(command) + "\n"
	}
	return "`" + command + "`"
}

// Fence quotes output so that nothing in it can close the quotation.
func Fence(output string) string {
	marks := "```"
	for strings.Contains(output, marks) {
		marks += marks
	}
	return marks + "\n" + strings.TrimRight(output, "\n") + "\n" + marks
}

func render[Data any](name string, data Data) (string, error) {
	var out strings.Builder
	err := templates().ExecuteTemplate(&out, name, data)
	return strings.TrimSpace(out.String()), err
}

// Goal is one turn of a goal.
type Goal struct {
	Objective, UserNotes string
	// WholeIn is the file that has the objective, when this is only its beginning.
	WholeIn string
	// Plan is set when the conversation has not seen it as it is now, and PlanFile whenever there is one.
	Plan, PlanFile string
	Turn           int
	// Left is what remains of each limit.
	Left            []string
	Checks, Protect []string
	// Split asks for a plan that divides the work into parts.
	Split bool
	// Conflicts is the files that hold the markers of a merge.
	Conflicts []string
	// Dir is the folder that the goal belongs to, and CheckDir where its checks run.
	Dir, CheckDir string
	Failures      []check.Failure
	// Review is why the judge refused the last claim.
	Review  string
	Inbox   []workspace.Message
	Metric  *Metric
	Request *Request
	// Tasks is set for a goal that follows a task file.
	Tasks *Tasks
	// Briefing is set for a conversation that has not seen the last turn.
	Briefing *Briefing
}

// Briefing is what a new conversation needs to carry on.
type Briefing struct {
	Notes       string
	Said        []string
	Checkpoints []string
	// FirstFailure is how a check failed before the first turn, for a later one.
	FirstFailure string
	// ReportFile is set for an agent that has no structured output.
	ReportFile bool
}

// Metric is where a ratchet stands.
type Metric struct {
	Command, Better, Best, Noise, Target string
	Tried                                []string
}

// longestRepeated is the most bytes of the objective, or of the user's notes, that every turn repeats.
const longestRepeated = 1 << 10

// Abridged leaves out what is long, for a conversation that has it already. file is the goal's.
func (g Goal) Abridged(file string) Goal {
	if len(g.Objective) > longestRepeated {
		g.Objective, g.WholeIn = text.Line(g.Objective, 200), file
	}
	if len(g.UserNotes) > longestRepeated {
		g.UserNotes = "They are as you were told earlier."
	}
	return g
}

// Work asks for a turn of work.
func (g Goal) Work() (string, error) { return render("work.md", g) }

// Planning asks for a plan, or for the plan to be revised.
func (g Goal) Planning() (string, error) { return render("plan.md", g) }

// Judge asks whether a claim is true.
type Judge struct {
	Objective, Plan, UserNotes, Claim string
	TaskFile                          string
	Dir                               string
	Said                              []string
	Checks                            []check.Pass
	// FirstFailure is how a check failed before the first turn, which only the clone that ran it knows.
	StartedFailing bool
	FirstFailure   string
	Request        *Request
	// Redefined is the changed files that define the checks. Doubt is why the claim may be false, and Failure shows it.
	Redefined []string
	Doubt     string
	Failure   *check.Failure
	// Metric is the command whose number the goal improves, if any.
	Metric string
	// Uncommitted is the files that differ from the last commit, which is not the agent's doing.
	Uncommitted []string
	Changes     check.Overview
	// WholeDiff is a file that has what Changes leaves out. NoBase is set when there is no diff to give.
	WholeDiff          string
	NoBase, ReportFile bool
}

// Render words the request.
func (j Judge) Render() (string, error) { return render("judge.md", j) }

// Tick is one repeat of a loop or a schedule.
type Tick struct {
	Prompt, Pacing string
	Left           int
	SelfPaced      bool
	// Mode and Allow are what the tick may do.
	Mode  plugins.Mode
	Allow []string
	// When is the command whose output changed, and Changed the files that did.
	When, Output string
	Changed      []string
	Inbox        []workspace.Message
	// Notes is set for a conversation that has not seen the last tick.
	Notes      string
	ReportFile bool
}

// Render words the tick.
func (t Tick) Render() (string, error) { return render("tick.md", t) }

// Messages words what is said to a thread between its ticks.
func Messages(inbox []workspace.Message) (string, error) { return render("inbox", inbox) }

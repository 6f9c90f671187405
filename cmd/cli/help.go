package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"goal/cmd/view"
)

// The groups of commands in the help.
const (
	groupGoals  = "Set and run goals"
	groupSteer  = "Steer"
	groupReview = "Review"
	groupLoops  = "Repeat"
	groupSetup  = "Set up"
)

const helpWidth = 80

// What most people need leads the help.
var (
	everydayCommands = []string{"set", "status", "say", "pause", "resume", "run", "log", "undo", "merge", "loop", "list"}
	everydayFlags    = map[string][]string{
		"goal set": {"--check", "--turns", "--max-cost", "--file", "--plan", "--merge", "--pr", "--each"},
	}
)

// page is what there is to say about a command, for the help and the manuals alike.
type page struct {
	name, summary, synopsis string
	// about holds paragraphs, each on one line.
	about    []string
	examples []entry
	flags    []entry
	groups   []group
}

// entry is a flag, a command or an example, and what it does.
type entry struct{ term, meaning string }

type group struct {
	title    string
	commands []*cli.Command
}

// pageOf reads a command's Description as paragraphs. One that starts with "goal "
// holds examples, one to a line, each with any remark after two spaces.
func pageOf(cmd *cli.Command) page {
	p := page{name: cmd.FullName(), summary: cmd.Usage}
	for paragraph := range strings.SplitSeq(cmd.Description, "\n\n") {
		if strings.HasPrefix(paragraph, "goal ") {
			for line := range strings.Lines(paragraph) {
				example, remark, _ := strings.Cut(strings.TrimSpace(line), "  ")
				p.examples = append(p.examples, entry{example, strings.TrimSpace(remark)})
			}
		} else if paragraph != "" {
			p.about = append(p.about, strings.Join(strings.Fields(paragraph), " "))
		}
	}
	for _, flag := range cmd.VisibleFlags() {
		if flag.Names()[0] != "help" {
			p.flags = append(p.flags, entryOf(flag))
		}
	}
	for _, title := range []string{groupGoals, groupSteer, groupReview, groupLoops, groupSetup, ""} {
		commands := slices.DeleteFunc(cmd.VisibleCommands(), func(sub *cli.Command) bool { return sub.Category != title })
		if len(commands) > 0 {
			p.groups = append(p.groups, group{title, commands})
		}
	}
	p.synopsis = p.name
	if p.groups != nil {
		p.synopsis += " COMMAND"
	}
	if p.flags != nil {
		p.synopsis += " [FLAGS]"
	}
	p.synopsis = strings.TrimSpace(p.synopsis + " " + cmd.ArgsUsage)
	return p
}

func entryOf(flag cli.Flag) entry {
	var names []string
	for _, name := range flag.Names() {
		names = append(names, dashed(name))
	}
	e := entry{term: strings.Join(names, ", ")}
	doc, documented := flag.(cli.DocGenerationFlag)
	if !documented {
		return e
	}
	// A usage names the flag's value between backquotes.
	parts := strings.Split(doc.GetUsage(), "`")
	e.meaning = strings.Join(parts, "")
	if doc.TakesValue() && len(parts) > 1 {
		e.term += " " + parts[1]
	}
	var notes []string
	if value := doc.GetDefaultText(); value != "" && doc.TakesValue() {
		notes = append(notes, "default: "+value)
	}
	if multi, ok := flag.(cli.DocGenerationMultiValueFlag); ok && multi.IsMultiValueFlag() {
		notes = append(notes, "repeatable")
	}
	for _, variable := range doc.GetEnvVars() {
		notes = append(notes, "also $"+variable)
	}
	if notes != nil {
		e.meaning += " (" + strings.Join(notes, "; ") + ")"
	}
	return e
}

// printHelp is the parser's [cli.HelpPrinter], in place of its templates.
func printHelp(w io.Writer, _ string, command any) {
	if cmd, ok := command.(*cli.Command); ok {
		pageOf(cmd).print(w)
	}
}

// showCommandHelp is the parser's [cli.ShowCommandHelp]. A command with none below
// it gets here when --help follows its text.
func showCommandHelp(_ context.Context, cmd *cli.Command, name string) error {
	if sub := cmd.Command(name); sub != nil {
		cmd = sub
	} else if len(cmd.VisibleCommands()) > 0 {
		return unknownCommand(cmd, name)
	}
	pageOf(cmd).print(cmd.Root().Writer)
	return nil
}

func (p page) print(w io.Writer) {
	fmt.Fprintf(w, "%s\n\nUSAGE\n  %s\n", hang("", p.summary+".", true), p.synopsis)
	for _, paragraph := range p.about {
		fmt.Fprintf(w, "\n%s\n", hang("  ", paragraph, true))
	}
	p.printCommands(w)
	p.printFlags(w)
	if p.examples != nil {
		fmt.Fprintf(w, "\nEXAMPLES\n  %s\n", strings.Join(p.script(), "\n  "))
	}
}

// printCommands describes the everyday commands, and only names the others.
func (p page) printCommands(w io.Writer) {
	var described, named []entry
	for _, g := range p.groups {
		var names []string
		for _, sub := range g.commands {
			if g.title == "" || slices.Contains(everydayCommands, sub.Name) {
				described = append(described, entry{sub.Name, sub.Usage})
			} else {
				names = append(names, sub.Name)
			}
		}
		if names != nil {
			named = append(named, entry{g.title, strings.Join(names, ", ")})
		}
	}
	printSection(w, "COMMANDS", described)
	printSection(w, "MORE COMMANDS", named)
}

func (p page) printFlags(w io.Writer) {
	everyday := everydayFlags[p.name]
	var leading, others []entry
	for _, flag := range p.flags {
		name, _, _ := strings.Cut(flag.term, " ")
		if everyday == nil || slices.Contains(everyday, name) {
			leading = append(leading, flag)
		} else {
			others = append(others, flag)
		}
	}
	printSection(w, "FLAGS", leading)
	printSection(w, "MORE FLAGS", others)
}

func printSection(w io.Writer, title string, entries []entry) {
	if entries == nil {
		return
	}
	width := 0
	for _, e := range entries {
		width = max(width, len(e.term))
	}
	fmt.Fprintf(w, "\n%s\n", title)
	for _, e := range entries {
		fmt.Fprintln(w, hang(fmt.Sprintf("  %-*s  ", width, e.term), e.meaning, true))
	}
}

// script is the examples as lines that a shell would take.
func (p page) script() (lines []string) {
	width := 0
	for _, example := range p.examples {
		if example.meaning != "" {
			width = max(width, len(example.term))
		}
	}
	fits := !slices.ContainsFunc(p.examples, func(e entry) bool { return width+len(e.meaning)+len("    # ") > helpWidth })
	for _, example := range p.examples {
		switch {
		case example.meaning == "":
			lines = append(lines, example.term)
		case fits:
			lines = append(lines, fmt.Sprintf("%-*s  # %s", width, example.term, example.meaning))
		default:
			lines = append(lines, "# "+example.meaning, example.term)
		}
	}
	return lines
}

// hang puts text beside a label, with its further lines under its first.
func hang(label, text string, wrap bool) string {
	if wrap {
		text = view.Fold(text, max(helpWidth-len(label), helpWidth/2), "")
	}
	return label + strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", len(label)))
}

package cli

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/urfave/cli/v3"

	"goal/core/workspace"
)

var update = flag.Bool("update", false, "write docs/commands.md and docs/goal.1")

// tree returns the commands as a user meets them, with what the parser adds when it starts.
func tree(t *testing.T) *cli.Command {
	t.Helper()
	root := (&console{clock: workspace.WallClock{}, out: io.Discard, err: io.Discard}).root()
	if err := root.Run(t.Context(), []string{"goal", "--version"}); err != nil {
		t.Fatal(err)
	}
	return root
}

// pagesUnder returns a command's page, and those of the commands below it.
func pagesUnder(cmd *cli.Command) []page {
	pages := []page{pageOf(cmd)}
	// One page for each shell would say nothing more.
	if cmd.Name != "completion" {
		for _, sub := range cmd.VisibleCommands() {
			pages = append(pages, pagesUnder(sub)...)
		}
	}
	return pages
}

func TestManualsAreCurrent(t *testing.T) {
	root := pageOf(tree(t))
	for file, want := range map[string]string{"../../docs/commands.md": markdown(root), "../../docs/goal.1": roff(root)} {
		if *update {
			if err := os.WriteFile(file, []byte(want), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		got, err := os.ReadFile(file)
		if diff := gocmp.Diff(string(got), want); err != nil || diff != "" {
			t.Errorf("%s is stale: run `go test ./cmd/cli -run TestManuals -update`\n%v\n%s", file, err, diff)
		}
	}
}

func TestEveryCommandIsInAGroup(t *testing.T) {
	root, grouped := tree(t), 0
	for _, g := range pageOf(root).groups {
		if g.title != "" {
			grouped += len(g.commands)
		}
	}
	if all := len(root.VisibleCommands()); grouped != all {
		t.Errorf("%d of %d commands are in a group of the help", grouped, all)
	}
}

func markdown(root page) string {
	var b strings.Builder
	escape := strings.NewReplacer("|", `\|`, "<", `\<`, "*", `\*`).Replace
	body := func(p page) {
		fmt.Fprintf(&b, "%s.\n\n```text\n%s\n```\n\n", p.summary, p.synopsis)
		for _, paragraph := range p.about {
			fmt.Fprintf(&b, "%s\n\n", escape(paragraph))
		}
		if p.flags != nil {
			b.WriteString("| Flag | Meaning |\n|---|---|\n")
			for _, f := range p.flags {
				fmt.Fprintf(&b, "| `%s` | %s |\n", strings.ReplaceAll(f.term, "|", `\|`), escape(f.meaning))
			}
			b.WriteString("\n")
		}
		if p.examples != nil {
			fmt.Fprintf(&b, "```sh\n%s\n```\n\n", strings.Join(p.script(), "\n"))
		}
	}
	b.WriteString("<!-- Generated from the help by `just docs`. -->\n\n# Commands\n\n")
	body(root)
	b.WriteString("| Task | Commands |\n|---|---|\n")
	for _, g := range root.groups {
		var links []string
		for _, cmd := range g.commands {
			links = append(links, fmt.Sprintf("[%s](#goal-%[1]s)", cmd.Name))
		}
		fmt.Fprintf(&b, "| %s | %s |\n", g.title, strings.Join(links, ", "))
	}
	b.WriteString("\n")
	for _, g := range root.groups {
		fmt.Fprintf(&b, "## %s\n\n", cmp.Or(g.title, "Others"))
		for _, cmd := range g.commands {
			for _, p := range pagesUnder(cmd) {
				fmt.Fprintf(&b, "### %s\n\n", p.name)
				body(p)
			}
		}
	}
	return strings.TrimSuffix(b.String(), "\n")
}

func roff(root page) string {
	var b strings.Builder
	// The zero-width \& keeps a line that starts with a dot from being a request.
	line := func(text string) string {
		return `\&` + strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "~", `\(ti`).Replace(text) + "\n"
	}
	body := func(p page) {
		for _, paragraph := range p.about {
			b.WriteString(".PP\n" + line(paragraph))
		}
		for _, f := range p.flags {
			b.WriteString(".TP\n.B " + line(f.term) + line(f.meaning))
		}
		if p.examples != nil {
			b.WriteString(".PP\n.RS 4\n.nf\n")
			for _, example := range p.script() {
				b.WriteString(line(example))
			}
			b.WriteString(".fi\n.RE\n")
		}
	}
	b.WriteString(".\\\" Generated from the help by just docs.\n.TH GOAL 1 \"\" goal \"User Commands\"\n.nh\n.ad l\n")
	b.WriteString(".SH NAME\ngoal \\- " + root.summary + "\n.SH SYNOPSIS\n" + line(root.synopsis) + ".SH DESCRIPTION\n")
	body(root)
	for _, g := range root.groups {
		b.WriteString(".SH " + strings.ToUpper(g.title) + "\n")
		for _, cmd := range g.commands {
			for _, p := range pagesUnder(cmd) {
				b.WriteString(".SS " + line(p.synopsis) + line(p.summary+"."))
				body(p)
			}
		}
	}
	return b.String()
}

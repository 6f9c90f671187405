package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v3"

	"goal/cmd/slack"
	"goal/core/app"
	"goal/core/checkpoint"
	"goal/core/rules"
	"goal/core/text"
)

func (a *console) initCommand() *cli.Command {
	return &cli.Command{
		Name: "init", Category: groupSetup, Usage: "Write a commented .goal.toml, with the project's test command",
		Description: "It knows Go, Cargo, npm and its kin, pytest, make and just. It never overwrites the file.",
		Action: a.in(0, func(_ context.Context, _ *cli.Command, c app.App) error {
			check, err := c.Init()
			switch {
			case err != nil:
				return err
			case check == "":
				a.say("Wrote %s. No test command was found: set `check` there to what proves the work done.", checkpoint.ConfigFile)
			default:
				a.say("Wrote %s. A goal is done only when `%s` passes; change `check` there if that is wrong.",
					checkpoint.ConfigFile, check)
			}
			a.say("Next: commit it. `goal doctor` tries your agent, and `goal set \"what you want\"` starts work.")
			return nil
		}),
	}
}

func (a *console) doctorCommand() *cli.Command {
	return &cli.Command{
		Name: "doctor", Category: groupSetup, Usage: "Check git, files, engines, logins and modes, and say what to mend",
		Description: `It starts each agent that would be used, in an empty directory, and sends it nothing. So it
finds a missing login, but not a key that has been revoked. It calls no model, and runs no
command from the repository's files. It exits 1 if it finds a problem.`,
		Flags: []cli.Flag{jsonFlag()},
		Action: anywhere(func(ctx context.Context, cmd *cli.Command) error {
			var findings []app.Finding
			problems := 0
			found := func(f app.Finding) {
				if findings = append(findings, f); f.Level == app.Problem {
					problems++
				}
				if !cmd.Bool("json") {
					a.say("%s", hang(fmt.Sprintf("%-8s %-11s ", f.Level, f.Subject), f.Text, a.terminal))
				}
			}
			app.Doctor{Builtin: builtinEngines(), Session: session(cmd), Clock: a.clock, Found: found}.Examine(ctx)
			slack.Examine(ctx, a.caller(cmd), found)
			err := context.Cause(ctx)
			if err == nil && cmd.Bool("json") {
				err = printJSON(a.out, findings)
			}
			if err == nil && problems > 0 {
				err = rules.Stopf(rules.Failed, "%s to mend", text.Count(problems, "problem"))
			}
			return err
		}),
	}
}

func (a *console) enginesCommand() *cli.Command {
	return &cli.Command{
		Name: "engines", Category: groupSetup, Usage: "List the engines, with their versions, modes and capabilities",
		Description: `These are the built-in engines, and each goal-engine-NAME on PATH outside the repository.
They are asked under your personal settings, never those of .goal.toml. The version is the
engine's own; goal doctor shows the agent's.`,
		Flags: []cli.Flag{jsonFlag()},
		Action: anywhere(func(ctx context.Context, cmd *cli.Command) error {
			engines, err := app.Engines(ctx, builtinEngines())
			if err != nil {
				return err
			}
			if cmd.Bool("json") {
				return printJSON(a.out, engines)
			}
			a.say("%s", a.engineTable(engines))
			return nil
		}),
	}
}

func (a *console) engineTable(engines []app.Engine) string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ENGINE\tAGENT\tPLUGIN\tMODES\tCAPABILITIES")
	missing := "\nNot ready, by your personal settings alone:"
	for _, e := range engines {
		if e.Ready {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n",
				e.Name, cell(e.Agent), cell(e.Version), cell(e.Modes...), cell(e.Capabilities...))
		} else {
			missing += "\n" + hang(fmt.Sprintf("  %-9s ", e.Name), e.Problem, a.terminal)
		}
	}
	_ = table.Flush() // A strings.Builder takes everything.
	switch {
	case !slices.ContainsFunc(engines, func(e app.Engine) bool { return e.Ready }):
		return strings.TrimSpace(missing)
	case slices.ContainsFunc(engines, func(e app.Engine) bool { return !e.Ready }):
		out.WriteString(missing)
	}
	return strings.TrimSpace(out.String())
}

// cell puts what an engine says of itself on one line.
func cell[T ~string](values ...T) string {
	return cmp.Or(text.Line(strings.Join(plain(values), " "), helpWidth), "-")
}

func plain[T ~string](values []T) (all []string) {
	for _, value := range values {
		all = append(all, string(value))
	}
	return all
}

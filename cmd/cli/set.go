package cli

import (
	"context"
	"os"

	"github.com/urfave/cli/v3"

	"goal/cmd/view"
	"goal/core/app"
	"goal/core/checkpoint"
	"goal/core/text"
)

func (a *console) setCommand() *cli.Command {
	return &cli.Command{
		Name:      "set",
		Category:  groupGoals,
		Usage:     "Write a goal, commit it, and on a terminal start work",
		ArgsUsage: "OBJECTIVE",
		Description: `goal set "make the tests pass" --check "go test ./..." --turns 20
goal set "port the parser" --plan --protect testdata/ --max-cost 5
goal set "speed up the lexer" --metric ./bench.sh --minimize --check "go test ./..."
goal set "migrate {} to the new API" --each 'pkg/*' --check 'go test ./{}/...'
goal set --update --turns 40 --max-cost none    none removes a limit`,
		Flags: append([]cli.Flag{
			&cli.StringSliceFlag{Name: "check", Usage: "the goal is done only when `COMMAND` passes"},
			&cli.StringFlag{Name: "turns", Usage: "stop after `N` turns", DefaultText: "100"},
			&cli.StringFlag{Name: "max-time", Usage: "stop after working for `TIME`, such as 2h"},
			&cli.StringFlag{Name: "max-cost", Usage: "stop after spending `DOLLARS`"},
			&cli.StringFlag{Name: "max-tokens", Usage: "stop after using `N` tokens"},
			&cli.StringSliceFlag{Name: "protect", Usage: "undo the agent's changes to paths that match `PATTERN`"},
			&cli.StringFlag{Name: "notes", Usage: "`TEXT` for the agent to bear in mind throughout"},
			&cli.StringFlag{Name: "name", Usage: "call the goal `NAME`, and add it beside any others"},
			&cli.StringFlag{
				Name:      "file",
				Usage:     "follow the tasks in `FILE`; a .toml goal, a file outside the project or - is read once",
				TakesFile: true,
			},
			engineFlag(),
			modelFlag(),
			allowFlag(),
			overageFlag(),
			&cli.StringFlag{
				Name:        "permission",
				Aliases:     []string{"mode"},
				Usage:       "work in `MODE`: plan, default, edit, auto or full",
				DefaultText: "auto",
			},
			&cli.StringFlag{
				Name:      "judge",
				Usage:     "have `ENGINE` confirm the work, or false for no judge",
				Validator: func(name string) error { return misspeltEngine(name) },
			},
			&cli.BoolFlag{Name: "no-sandbox", Usage: "run the checks outside a sandbox though the agent works in one"},
			&cli.StringSliceFlag{Name: "pass-env", Usage: "give checks and hooks the key or token in `VARIABLE`"},
			&cli.BoolFlag{Name: "plan", Usage: "have a plan written first, and wait for goal approve"},
			&cli.StringSliceFlag{Name: "after", Usage: "wait until the goal `NAME` is done"},
			&cli.BoolFlag{Name: "worktree", Usage: "work on a branch and in a work tree of its own"},
			&cli.BoolFlag{Name: "merge", Usage: "work in a work tree of its own, and merge it once it is done"},
			&cli.BoolFlag{Name: "pr", Usage: "open a pull request when it is done, and see that through CI and review"},
			positive("request", "take up the open pull request `N`"),
			&cli.StringFlag{Name: "each", Usage: "make one part for each path that matches `PATTERN`, for which {} stands"},
			&cli.BoolFlag{Name: "split", Usage: "have the plan divide the work into parts, which run side by side"},
			&cli.StringFlag{Name: "setup", Usage: "run `COMMAND` once in the new work tree"},
			&cli.StringFlag{Name: "metric", Usage: "keep only turns that improve the number that `COMMAND` prints last"},
			&cli.BoolFlag{Name: "minimize", Usage: "a lower metric is better"},
			&cli.BoolFlag{Name: "maximize", Usage: "a higher metric is better"},
			&cli.FloatFlag{Name: "target", Usage: "end when the metric reaches `NUMBER`", HideDefault: true},
			positive("patience", "end after `N` attempts in a row with no gain (default: 5)"),
			&cli.BoolFlag{Name: "update", Usage: "change the goal that is there, keeping its counters"},
			&cli.BoolFlag{Name: "replace", Usage: "clear the goal that is there, and start from zero"},
		}, startFlags()...),
		Action: a.in(anyArgs, a.set),
	}
}

func (a *console) set(ctx context.Context, cmd *cli.Command, c app.App) error {
	goal, err := a.newGoal(cmd, c)
	if err != nil {
		return err
	}
	goal.Wish = a.wish(cmd)
	if a.terminal && view.HasKeys(os.Stdin) {
		goal.Offer = a.offerCheck
	}
	goal.Permission, err = runPermission(cmd)
	if err != nil {
		return err
	}
	set, err := c.Set(ctx, goal)
	if err != nil {
		return err
	}
	if goal.Update {
		a.say("Updated %s.", set.File)
	} else {
		a.say("Set %s in %s.", set.Name, set.File)
	}
	for _, key := range set.Inherited {
		if cmd.String(flagOf(key)) == noLimit {
			a.say("Your defaults set %s too, and that still holds.", key)
		}
	}
	if goal.Tasks != "" {
		a.say("It follows %s: add tasks there at any time.", text.Line(goal.Tasks, helpWidth))
	}
	where := ""
	if set.Dir != "" {
		a.say("It belongs to the folder %s.", text.Line(set.Dir, helpWidth))
		where = " there"
	}
	if set.CheckDir != set.Dir {
		where = " at the root"
	}
	if set.Parts > 0 {
		a.say("It has %s, which run side by side.", text.Count(set.Parts, "part"))
	}
	for _, check := range set.PartChecks {
		a.say("A part is done only when `%s` passes for its path.", text.Line(check, helpWidth))
	}
	for _, check := range set.Checks {
		a.say("It is done only when `%s` passes%s.", text.Line(check, helpWidth), where)
	}
	if set.UncommittedConfig {
		a.say("Commit %s, or other clones and CI will work without it.", checkpoint.ConfigFile)
	}
	if set.InPlace {
		a.say("What you change while a tool runs counts as the turn's. To keep working alongside, use --worktree.")
	}
	return a.start(ctx, cmd, c, set.Name)
}

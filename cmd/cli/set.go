package cli

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/urfave/cli/v3"

	"goal/cmd/view"
	"goal/core/app"
	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/rules"
	"goal/core/text"
	"goal/core/workspace"
	"goal/plugins"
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
	if goal.Permission, err = runPermission(cmd); err != nil {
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

func (a *console) newGoal(cmd *cli.Command, c app.App) (goal app.NewGoal, err error) {
	goal = app.NewGoal{Name: cmd.String("name"), Update: cmd.Bool("update"), Replace: cmd.Bool("replace")}
	if goal.Update && goal.Replace {
		return goal, usagef(cmd, "--update and --replace do not go together")
	}
	if goal.From, err = os.Getwd(); err != nil {
		return goal, err
	}
	if file := cmd.String("file"); isWholeGoal(file) {
		goal.Source = file
	} else if file != "" && file != "-" {
		goal.Tasks = c.TaskFile(file)
	}
	keys := fileKeys{cmd: cmd}
	if err := a.objective(cmd, goal.Tasks, &keys); err != nil {
		return goal, err
	}
	keys.list(config.KeyCheck)
	if turns, err := strconv.ParseInt(cmd.String("turns"), 10, 32); err == nil && turns > 0 {
		keys.set(config.KeyTurns, config.Int(turns))
	} else if !keys.removes(config.KeyTurns) && cmd.IsSet("turns") {
		view.Say(a.err,
			"Warning: --turns "+strconv.Quote(cmd.String("turns"))+" is not a positive whole number, so it is ignored.")
	}
	keys.limits(config.KeyMaxTime, config.KeyMaxCost, config.KeyMaxTokens)
	keys.list(config.KeyProtect, config.KeyEngine, config.KeyAfter)
	keys.text(config.KeyNotes, config.KeyModel, config.KeySetup)
	keys.switches(config.KeyPlan, config.KeyWorktree, config.KeySplit)
	keys.text(config.KeyEach)
	if cmd.Bool("pr") {
		keys.set(config.KeyDeliver, config.Text(string(config.DeliverPR)))
	}
	if cmd.IsSet("request") {
		keys.set(config.KeyRequest, config.Int(int64(cmd.Int("request"))))
	}
	if cmd.Bool("merge") && (cmd.Bool("pr") || cmd.IsSet("request")) {
		return goal, usagef(cmd, "--merge does not go with a pull request, which a person merges")
	}
	if cmd.Bool("merge") {
		keys.set(config.KeyDeliver, config.Text(string(config.DeliverMerge)))
	}
	if on, err := strconv.ParseBool(cmd.String("judge")); err == nil {
		keys.set(config.KeyJudge, config.Bool(on))
	} else {
		keys.text(config.KeyJudge)
	}
	if goal.Grant.Mode, err = modeOf(cmd, "permission"); err != nil {
		return goal, err
	} else if goal.Grant.Mode != plugins.ModeFull {
		keys.text(config.KeyPermission)
	}
	if err := metric(cmd, &keys); err != nil {
		return goal, err
	}
	goal.Changes, goal.Grant.Allow = keys.changes, cmd.StringSlice("allow")
	goal.Grant.Overage = overageOf(cmd)
	goal.Grant.NoSandbox, goal.Grant.PassEnv = cmd.Bool("no-sandbox"), cmd.StringSlice("pass-env")
	return goal, nil
}

func modeOf(cmd *cli.Command, flag string) (plugins.Mode, error) {
	if cmd.String(flag) == "" {
		return "", nil
	}
	mode, err := config.ParseMode(cmd.String(flag))
	if err != nil {
		return "", usagef(cmd, "--%s: %v", flag, err)
	}
	return mode, nil
}

func isWholeGoal(file string) bool { return filepath.Ext(file) == ".toml" }

func (a *console) objective(cmd *cli.Command, taskFile string, keys *fileKeys) error {
	given, err := a.text(cmd, cmd.Args().Slice())
	switch file := cmd.String("file"); {
	case err != nil:
		return err
	case given != "" && file != "":
		return usagef(cmd, "give the objective as text or with --file, not both")
	case given == "" && file == "" && cmd.Bool("update"):
		return nil
	case given == "" && file == "" && cmd.IsSet("request"):
		given = rules.ReviewOnly(cmd.Int("request"))
	case taskFile != "":
		keys.changes = append(keys.changes, app.FollowTasks(taskFile)...)
		return nil
	case file != "":
		content, err := readInput(file)
		if err != nil {
			return err
		}
		if isWholeGoal(file) {
			keys.changes = append(keys.changes, workspace.Overwrite(content))
			return nil
		}
		if content, err = config.DecodeText(content); err != nil || !utf8.Valid(content) {
			return rules.Stopf(rules.Invalid, "%s is not UTF-8 text: save it as that", file)
		}
		given = strings.ReplaceAll(string(content), "\r\n", "\n")
	}
	if given = strings.TrimSpace(given); given == "" {
		return usagef(cmd, `say what you want done, as in: goal set "make the tests pass"`)
	}
	keys.set(config.KeyObjective, config.Text(given))
	keys.changes = append(keys.changes, workspace.UnsetKey(config.KeyTasks))
	return nil
}

func readInput(name string) ([]byte, error) {
	input := os.Stdin
	if name != "-" {
		var err error
		if input, err = os.Open(name); err != nil {
			return nil, rules.Stopf(rules.Invalid, "%v", err)
		}
		defer input.Close()
	}
	content, err := io.ReadAll(io.LimitReader(input, config.MaxFileSize+1))
	if len(content) > config.MaxFileSize {
		return nil, rules.Stopf(rules.Invalid,
			"%s is larger than 1 MiB: keep it in the project, and name it in a short objective", name)
	}
	return content, err
}

func metric(cmd *cli.Command, keys *fileKeys) error {
	lower, higher := cmd.Bool("minimize"), cmd.Bool("maximize")
	if !cmd.IsSet("metric") {
		if lower || higher || cmd.IsSet("target") || cmd.IsSet("patience") {
			return usagef(cmd, "--minimize, --maximize, --target and --patience need --metric")
		}
		return nil
	}
	if lower == higher {
		return usagef(cmd, "--metric needs one of --minimize and --maximize")
	}
	m := config.Metric{Command: cmd.String("metric"), Direction: config.Maximize, Patience: cmd.Int("patience")}
	if lower {
		m.Direction = config.Minimize
	}
	if cmd.IsSet("target") {
		m.Target = new(cmd.Float("target"))
	}
	keys.set(config.KeyMetric, config.MetricValue(m))
	return nil
}

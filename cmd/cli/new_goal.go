package cli

import (
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/urfave/cli/v3"

	"goal/cmd/view"
	"goal/core/app"
	"goal/core/config"
	"goal/core/rules"
	"goal/core/workspace"
	"goal/plugins"
)

func (a *console) newGoal(cmd *cli.Command, c app.App) (goal app.NewGoal, err error) {
	goal = app.NewGoal{Name: cmd.String("name"), Update: cmd.Bool("update"), Replace: cmd.Bool("replace")}
	if goal.Update && goal.Replace {
		return goal, usagef(cmd, "--update and --replace do not go together")
	}
	goal.From, err = os.Getwd()
	if err != nil {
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
	goal.Grant, err = grantOf(cmd, "permission")
	if err != nil {
		return goal, err
	}
	if goal.Grant.Mode != plugins.ModeFull {
		keys.text(config.KeyPermission)
	}
	if err := metric(cmd, &keys); err != nil {
		return goal, err
	}
	goal.Changes = keys.changes
	return goal, nil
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

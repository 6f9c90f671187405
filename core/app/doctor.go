package app

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"goal/core/config"
	"goal/core/git"
	"goal/core/workspace"
	"goal/plugins"
)

// Level is how much a finding matters.
type Level string

// The levels. Only a problem stops a run.
const (
	OK      Level = "ok"
	Warning Level = "warning"
	Problem Level = "problem"
)

// Finding is one thing that was looked at. Its JSON names are a promise to scripts.
type Finding struct {
	Level   Level  `json:"level"`
	Subject string `json:"subject"`
	// Text ends with the remedy, unless all is well.
	Text string `json:"text"`
}

// Doctor looks for what would stop a run in the current directory. It calls no
// model, and runs no command that the repository's files name.
type Doctor struct {
	// Builtin names the engines that this program serves.
	Builtin []string
	Session string
	Clock   workspace.Clock
	// Found gets each finding as it is made, since agents are slow to start.
	Found func(Finding)
}

func (d Doctor) say(level Level, subject, format string, args ...any) {
	d.Found(Finding{Level: level, Subject: subject, Text: fmt.Sprintf(format, args...)})
}

// Examine looks at git, the files and the engines, as far as each can be reached.
func (d Doctor) Examine(ctx context.Context) {
	inRepository := d.examineGit()
	personal, err := workspace.PersonalDefaults()
	if err != nil {
		d.say(Problem, "files", "%v", err)
		return
	}
	inForce, needs := personal, needsOfGoal(personal.Goal)
	if inRepository {
		if v, mode, err := d.look(); err != nil {
			d.say(Problem, "files", "%v", err)
		} else {
			d.examineFiles(v)
			d.examineChecks(v)
			inForce, needs = v.Defaults, needsIn(v, mode)
		}
	}
	d.examineEngines(ctx, needs, personal, inForce)
}

func (d Doctor) examineGit() (inRepository bool) {
	repo, err := git.Open(".")
	if err != nil && !errors.Is(err, git.ErrNoRepository) {
		d.say(Problem, "git", "%v", err)
		return false
	}
	version, versionErr := git.Version()
	if versionErr != nil {
		d.say(Problem, "git", "%v", versionErr)
		return false
	}
	d.say(OK, "git", "version %s", version)
	if err != nil {
		d.say(Warning, "repository", "%v", err)
		return false
	}
	if operation := repo.Operation(); operation != "" {
		d.say(Problem, "repository", "a %s is half done: finish it, or run `git %[1]s --abort`", operation)
	} else {
		d.say(OK, "repository", "%s", repo.Root)
	}
	if repo.HasIdentity() {
		d.say(OK, "identity", "checkpoints are committed under your name")
	} else {
		d.say(Warning, "identity", "git does not know you, so checkpoints are committed as \"goal\": "+
			"run `git config --global user.name NAME` and `git config --global user.email ADDRESS`")
	}
	return true
}

// look returns what is in force, and the checkout's mode.
func (d Doctor) look() (*workspace.View, plugins.Mode, error) {
	ws, err := workspace.Open(".", d.Session, d.Clock)
	if err != nil {
		return nil, "", err
	}
	v, err := ws.Look()
	if err != nil {
		return nil, "", err
	}
	mode, err := ws.CheckoutMode()
	return v, mode, err
}

func (d Doctor) examineFiles(v *workspace.View) {
	problems := v.Problems()
	for _, name := range v.GoalNames() {
		if _, err := v.Goal(name); err != nil {
			problems[workspace.ProgressPath(name)] = err
		}
	}
	for _, name := range v.LoopNames() {
		if _, err := v.Loop(name); err != nil {
			problems[workspace.ProgressPath(name)] = err
		}
	}
	for _, file := range slices.Sorted(maps.Keys(problems)) {
		d.say(Problem, "files", "%v", problems[file])
	}
	if len(problems) == 0 {
		d.say(OK, "files", "all are valid")
	}
	for _, hold := range v.Holds() {
		d.say(Warning, "files", "an edit of %s is held (%s): run `goal accept` or `goal reject`", hold.File, hold.Change)
	}
}

func (d Doctor) examineChecks(v *workspace.View) {
	unchecked := func(g config.Goal) bool { return len(g.Checks) == 0 && g.Metric == nil }
	if len(v.GoalNames()) == 0 && unchecked(v.Defaults.Goal) {
		d.say(Warning, "checks", "goals have no check by default: set `check` in .goal.toml, which `goal init` writes")
	}
	for _, name := range v.GoalNames() {
		if g, _ := v.Goal(name); g != nil && unchecked(g.Goal) {
			d.say(Warning, "checks",
				"%s has no check, so no command proves it done: run `goal set --update --name %[1]s --check COMMAND`", name)
		}
	}
}

package config

import (
	"time"

	"goal/plugins"
)

// scope is a set of kinds of file.
type scope uint8

const (
	inGoal scope = 1 << iota
	inLoop
	inRepo
	inPersonal

	inDefaults = inRepo | inPersonal
	forGoals   = inGoal | inDefaults
	anywhere   = forGoals | inLoop
)

// draft is what the keys are read into. Each file is read over the draft that
// the one before it left, which is all that layering is.
type draft struct {
	Defaults
	loop   Loop
	metric Metric
	// engine is the [engines.NAME] table being read.
	engine plugins.Settings
	zone   *time.Location
	// at waits for the zone, which may come later in the file.
	at func(*time.Location) time.Time
}

// field describes one key: where it may stand, what it means and how it is read.
type field struct {
	key      Key
	scope    scope
	help     string
	required bool
	shape    shape
	read     func(d *draft, value any) error
	// fields are a table's keys.
	fields []field
}

func bind[T any](key Key, in scope, r reader[T], help string, place func(*draft) *T) field {
	return field{key: key, scope: in, help: help, shape: r.shape, read: func(d *draft, value any) (err error) {
		*place(d), err = r.read(value)
		return err
	}}
}

func required(f field) field {
	f.required = true
	return f
}

// fields is every key of every file. Decoding, hints, the JSON Schemas and the
// tests of the example and the manual all work from it.
var fields = []field{
	required(bind(KeyObjective, inGoal, aText, "What the agent is to achieve.",
		func(d *draft) *string { return &d.Goal.Objective })),
	required(bind(KeyPrompt, inLoop, aText, "What the agent is asked on each tick, or what a reminder says.",
		func(d *draft) *string { return &d.loop.Prompt })),
	bind(KeyTasks, inGoal, aTaskFile, "A Markdown file, from the root, that the goal follows. An open box keeps it open.",
		func(d *draft) *string { return &d.Goal.Tasks }),
	bind(KeyCheck, forGoals, listOf(aCommand), "Shell commands that must pass before the goal is done.",
		func(d *draft) *[]string { return &d.Goal.Checks }),
	bind(KeyDir, inGoal, aFolder, "The folder that the goal belongs to, where its own commands run and patterns start.",
		func(d *draft) *string { return &d.Goal.Dir }),
	bind(KeyTurns, forGoals, aCount, "How many turns the goal may take.",
		func(d *draft) *int { return &d.Goal.Turns }),
	bind(KeyMaxTime, forGoals, aDuration, "How long the goal may be worked.",
		func(d *draft) *time.Duration { return &d.Goal.MaxTime }),
	bind(KeyMaxCost, anywhere, aCost, "How many US dollars the goal or loop may cost. As a default it is for goals only.",
		func(d *draft) *float64 { return &d.Goal.MaxCost }),
	bind(KeyMaxTokens, anywhere, aLargeCount,
		"How many tokens the goal or loop may use. As a default it is for goals only.",
		func(d *draft) *int64 { return &d.Goal.MaxTokens }),
	bind(KeyMaxContext, forGoals, aLargeCount,
		"The size in tokens at which a conversation gives way to a fresh one, between turns.",
		func(d *draft) *int64 { return &d.Goal.MaxContext }),
	bind(KeyProtect, forGoals, listOf(aPattern), "Gitignore patterns of paths that the agent must not change.",
		func(d *draft) *[]string { return &d.Goal.Protect }),
	bind(KeyNotes, forGoals, anyText, "Advice that goes to the agent with the objective.",
		func(d *draft) *string { return &d.Goal.Notes }),
	bind(KeyPaused, inGoal|inLoop, aSwitch, "Whether work is on hold.",
		func(d *draft) *bool { return &d.Goal.Paused }),
	bind(KeyEngine, anywhere, engineList, "The engine, or several to move through on a usage limit.",
		func(d *draft) *[]string { return &d.Goal.Engines }),
	bind(KeyModel, anywhere, anyText,
		"The model of the first engine, by the agent's own name for it. Empty is the agent's default.",
		func(d *draft) *string { return &d.Goal.Model }),
	bind(KeyPermission, forGoals, aMode, "How much the agent may do without asking. Only personal defaults may say full.",
		func(d *draft) *plugins.Mode { return &d.Goal.Permission }),
	bind(KeyPlan, forGoals, aPlan, `Whether to start with a read-only plan: true waits for approval, "auto" does not.`,
		func(d *draft) *Plan { return &d.Goal.Plan }),
	bind(KeyJudge, forGoals, aJudge,
		"Whether a fresh read-only conversation confirms that the goal is done, or the engine for it.",
		func(d *draft) *Judge { return &d.Goal.Judge }),
	bind(KeyAfter, inGoal, listOf(aName), "Goals that must finish first.",
		func(d *draft) *[]string { return &d.Goal.After }),
	bind(KeyWorktree, forGoals, aSwitch, "Whether the goal gets its own branch and work tree.",
		func(d *draft) *bool { return &d.Goal.Worktree }),
	bind(KeyDeliver, forGoals, choice(DeliverBranch, DeliverMerge, DeliverPR),
		"What becomes of the work: it stays on its branch, is merged once it is done, or is seen through a pull request.",
		func(d *draft) *Delivery { return &d.Goal.Deliver }),
	bind(KeyRequest, inGoal, aCount, "The number of an open pull request to take up, in place of opening one.",
		func(d *draft) *int { return &d.Goal.Request }),
	bind(KeyEach, inGoal, aText,
		"A pattern of paths, each of which becomes a part. {} in the objective and the checks stands for it.",
		func(d *draft) *string { return &d.Goal.Each }),
	bind(KeySplit, inGoal, aSwitch, "Whether the plan divides the goal into parts, which are worked on side by side.",
		func(d *draft) *bool { return &d.Goal.Split }),
	bind(KeyParent, inGoal, aName, "The goal that this one is a part of, whose limits bind it. goal writes this key.",
		func(d *draft) *string { return &d.Goal.Parent }),
	bind(KeySetup, forGoals, aCommand, "A shell command run once in a new work tree.",
		func(d *draft) *string { return &d.Goal.Setup }),

	bind(KeyKind, inLoop, choice(KindLoop, KindSchedule, KindReminder),
		"What the file is. By default cron makes a schedule, and at a reminder.",
		func(d *draft) *LoopKind { return &d.loop.Kind }),
	bind(KeyEvery, inLoop, aDuration, "The time from one tick to the next.",
		func(d *draft) *time.Duration { return &d.loop.Every }),
	bind(KeyTicks, inLoop, aCount, "How many ticks may follow a loop's first run, or a schedule has in all.",
		func(d *draft) *int { return &d.loop.Ticks }),
	bind(KeyThread, inLoop, aName, "The conversation that ticks resume. By default it has the loop's name.",
		func(d *draft) *string { return &d.loop.Thread }),
	bind(KeyWhen, inLoop, aCommand, "A shell command. A tick is skipped unless its output or status has changed.",
		func(d *draft) *string { return &d.loop.When }),
	bind(KeyOn, inLoop, filled(listOf(aPattern)), "Gitignore patterns of files whose change sets off a tick.",
		func(d *draft) *[]string { return &d.loop.On }),
	bind(KeyCron, inLoop, aCron, "A schedule's timetable: minute, hour, day, month and weekday.",
		func(d *draft) **Cron { return &d.loop.Cron }),
	bind(KeyTimezone, inLoop, aZone, "The IANA time zone of cron or at. By default it is the machine's.",
		func(d *draft) **time.Location { return &d.zone }),
	bind(KeyAt, inLoop, aMoment, "When a reminder is due.",
		func(d *draft) *func(*time.Location) time.Time { return &d.at }),

	bind(KeyIdleTimeout, anywhere, aDuration, "How long a turn may be silent.",
		func(d *draft) *time.Duration { return &d.Goal.IdleTimeout }),
	bind(KeyTurnTimeout, anywhere, aDuration, "How long a turn may last.",
		func(d *draft) *time.Duration { return &d.Goal.TurnTimeout }),
	bind(KeyCheckTimeout, anywhere, aDuration, "How long a check may last.",
		func(d *draft) *time.Duration { return &d.Goal.CheckTimeout }),
	bind(KeyMaxWait, anywhere, aDuration,
		"The longest wait that a run sits through off a terminal, without --watch or --detach.",
		func(d *draft) *time.Duration { return &d.Goal.MaxWait }),
	bind(KeyCommitHooks, anywhere, aSwitch, "Whether checkpoints run git's hooks.",
		func(d *draft) *bool { return &d.Goal.CommitHooks }),
	bind(KeyAllowOverage, inPersonal, aSwitch,
		"Whether agents go on with paid usage beyond their plan. Personal defaults only.",
		func(d *draft) *bool { return &d.Goal.AllowOverage }),
	bind(KeyLease, inDefaults, aDuration, "How long a claim on a goal lasts on the remote without renewal, under --push.",
		func(d *draft) *time.Duration { return &d.Lease }),

	{key: KeyMetric, scope: inGoal, help: "Keeps a turn only if it improves a number.", fields: metricFields},
	{key: KeyLoops, scope: inDefaults, help: "Limits on loops, schedules and reminders.", fields: loopsFields},
	{key: KeyChecks, scope: inPersonal, help: "What checks may do beyond what the agent may.", fields: accessFields},
	{key: KeyNotify, scope: inDefaults, help: "Where notices go.", fields: notifyFields},
	{key: KeySlack, scope: inPersonal, fields: slackFields,
		help: "Whom goal slack hears, and where. Personal defaults only."},
	{key: KeyEngines, scope: inDefaults, help: "Settings for each engine, by its name.", fields: engineFields},
}

var metricFields = []field{
	required(bind("command", inGoal, aCommand, "A shell command whose last line holds the number.",
		func(d *draft) *string { return &d.metric.Command })),
	required(bind("direction", inGoal, aDirection, "Whether lower or higher is better.",
		func(d *draft) *Direction { return &d.metric.Direction })),
	bind("target", inGoal, aTarget, "The number at which the goal is done.",
		func(d *draft) **float64 { return &d.metric.Target }),
	bind("patience", inGoal, aCount, "How many attempts in a row may bring no gain.",
		func(d *draft) *int { return &d.metric.Patience }),
	bind("samples", inGoal, aCount, "How many runs make one measurement.",
		func(d *draft) *int { return &d.metric.Samples }),
}

var loopsFields = []field{
	bind("ticks", inDefaults, aCount, "The default and the most for a loop's ticks.",
		func(d *draft) *int { return &d.Loops.Ticks }),
	bind("min_interval", inDefaults, aDuration, "The shortest time between a loop's ticks.",
		func(d *draft) *time.Duration { return &d.Loops.MinInterval }),
	bind("schedule_min_interval", inDefaults, aDuration, "The shortest time between a schedule's ticks.",
		func(d *draft) *time.Duration { return &d.Loops.ScheduleMinInterval }),
	bind("max_enabled", inDefaults, aCount, "How many loops, schedules and reminders may be armed together.",
		func(d *draft) *int { return &d.Loops.MaxEnabled }),
}

var accessFields = []field{
	bind("sandbox", inPersonal, aSwitch, "Whether checks run in a sandbox when the agent does.",
		func(d *draft) *bool { return &d.Checks.Sandbox }),
	bind("writable", inPersonal, listOf(aText),
		"More folders, by their full paths, that checks may write to in the sandbox.",
		func(d *draft) *[]string { return &d.Checks.Writable }),
	bind("pass_env", inPersonal, listOf(aText), "Variables that checks and hooks get though they hold a key or a token.",
		func(d *draft) *[]string { return &d.Checks.PassEnv }),
}

var notifyFields = []field{
	bind("command", inDefaults, aCommand, "A shell command that gets each notice on stdin and in GOAL_NOTICE_* variables.",
		func(d *draft) *string { return &d.Notify.Command }),
	bind("webhook", inDefaults, aVariable,
		"The name of the environment variable that holds a Slack-compatible webhook's URL.",
		func(d *draft) *string { return &d.Notify.WebhookEnv }),
	bind("desktop", inDefaults, aSwitch, "Whether notices appear on the desktop.",
		func(d *draft) *bool { return &d.Notify.Desktop }),
}

var engineFields = []field{
	bind("command", inDefaults, aCommand, "The agent's executable, or for exec the shell command of a turn.",
		func(d *draft) *string { return &d.engine.Command }),
	bind("args", inPersonal, arguments, "Arguments added to the agent's command line. Personal defaults only.",
		func(d *draft) *[]string { return &d.engine.Args }),
}

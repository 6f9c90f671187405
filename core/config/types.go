// Package config reads and edits the TOML files that people write: goals,
// loops, and repository and personal defaults. It works on bytes, and runs nothing.
package config

import (
	"time"

	"goal/plugins"
)

// Work is how an agent is run, for goals and loops alike.
type Work struct {
	// Engines is the order of failover; empty means the first one installed.
	Engines      []string
	Model        string
	IdleTimeout  time.Duration
	TurnTimeout  time.Duration
	CheckTimeout time.Duration
	MaxWait      time.Duration
	CommitHooks  bool
	// AllowOverage comes from personal defaults alone.
	AllowOverage bool
}

// Limits bound a goal. Zero means that none was set.
type Limits struct {
	Turns     int
	MaxTime   time.Duration
	MaxCost   float64
	MaxTokens int64
}

// Goal is a goal's file with the defaults filled in.
type Goal struct {
	Work
	Limits
	MaxContext int64
	Objective  string
	Checks     []string
	Protect    []string
	Notes      string
	Paused     bool
	Permission plugins.Mode
	Plan       Plan
	Judge      Judge
	After      []string
	Worktree   bool
	Deliver    Delivery
	// Request is the number of the pull request to take up, if any.
	Request int
	// Each and Split divide the goal into parts. PartChecks is the checks that name a part's path.
	Each       string
	Split      bool
	PartChecks []string
	// Parent is set for a part.
	Parent string
	// Setup is run once in a new work tree.
	Setup  string
	Metric *Metric
	// Dir is the folder that the goal belongs to, or empty for the root. CheckDir and
	// SetupDir are where those commands run: in Dir, unless they are inherited.
	Dir, CheckDir, SetupDir string
	// Tasks is the file that the goal follows, from the root, if there is one.
	Tasks string
}

// RunsCode reports whether the goal has a command of its own to run.
func (g Goal) RunsCode() bool { return len(g.Checks) > 0 || g.Metric != nil || g.Setup != "" }

// Leeway is the [check_access] table: what checks may do beyond what the agent may.
type Leeway struct {
	Sandbox           bool
	Writable, PassEnv []string
}

// Delivery is what becomes of a goal's work once it is done.
type Delivery string

// The values of the deliver key. All but the first give the goal a work tree of its own.
const (
	DeliverBranch Delivery = "branch"
	DeliverMerge  Delivery = "merge"
	DeliverPR     Delivery = "pr"
)

// Plan says whether a goal starts with a read-only planning turn.
type Plan string

// The values of the plan key: false, true and "auto".
const (
	PlanOff  Plan = ""
	PlanAsk  Plan = "ask"
	PlanAuto Plan = "auto"
)

// Judge says who confirms a claim. The zero value is the working engine, if it
// can work read-only.
type Judge struct {
	Off bool
	// Required is set by judge = true and by naming an engine.
	Required bool
	Engine   string
}

// Metric makes a goal a ratchet on a number.
type Metric struct {
	Command   string
	Direction Direction
	Target    *float64
	// Patience is how many attempts in a row may bring no gain.
	Patience int
	// Samples is how many runs make one measurement.
	Samples int
}

// Direction is the way in which a metric improves.
type Direction string

// The directions.
const (
	Minimize Direction = "min"
	Maximize Direction = "max"
)

// LoopKind tells the three things in .goal/loops apart.
type LoopKind string

// The kinds of loop file.
const (
	KindLoop     LoopKind = "loop"
	KindSchedule LoopKind = "schedule"
	KindReminder LoopKind = "reminder"
)

// Loop is a loop's, schedule's or reminder's file with the defaults filled in.
// A loop with no Every and no On is self-paced.
type Loop struct {
	Work
	// Limits has only a cost and tokens.
	Limits
	Kind   LoopKind
	Prompt string
	Every  time.Duration
	// Cron is a schedule's timetable, or nil.
	Cron *Cron
	// At is when a reminder is due.
	At time.Time
	// Ticks is how many ticks may follow a loop's first run, or a schedule has in all.
	Ticks int
	// Thread is empty when the thread has the loop's name.
	Thread string
	When   string
	On     []string
	Paused bool
}

// LoopLimits is the [loops] table.
type LoopLimits struct {
	Ticks               int
	MinInterval         time.Duration
	ScheduleMinInterval time.Duration
	MaxEnabled          int
}

// Notify is the [notify] table.
type Notify struct {
	Command string
	// WebhookEnv names the environment variable that holds the webhook's URL.
	WebhookEnv string
	Desktop    bool
}

// Defaults is the built-in defaults under the personal ones under .goal.toml.
type Defaults struct {
	// Goal holds the values of the keys that a goal's file leaves out.
	Goal   Goal
	Loops  LoopLimits
	Notify Notify
	Checks Leeway
	Slack  Slack
	// Lease is how long a claim on a remote lasts without renewal.
	Lease   time.Duration
	Engines map[string]plugins.Settings
}

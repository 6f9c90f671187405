package config

// Key is a top-level key of a file. A table, such as [metric], is one key.
type Key string

// The keys of a goal's file, many of which also serve as defaults.
const (
	KeyObjective    Key = "objective"
	KeyTasks        Key = "tasks"
	KeyCheck        Key = "check"
	KeyDir          Key = "dir"
	KeyTurns        Key = "turns"
	KeyMaxTime      Key = "max_time"
	KeyMaxCost      Key = "max_cost"
	KeyMaxTokens    Key = "max_tokens"
	KeyMaxContext   Key = "max_context"
	KeyProtect      Key = "protect"
	KeyNotes        Key = "notes"
	KeyPaused       Key = "paused"
	KeyEngine       Key = "engine"
	KeyModel        Key = "model"
	KeyPermission   Key = "permission"
	KeyPlan         Key = "plan"
	KeyJudge        Key = "judge"
	KeyAfter        Key = "after"
	KeyWorktree     Key = "worktree"
	KeyDeliver      Key = "deliver"
	KeyRequest      Key = "request"
	KeyEach         Key = "each"
	KeySplit        Key = "split"
	KeyParent       Key = "parent"
	KeySetup        Key = "setup"
	KeyMetric       Key = "metric"
	KeyIdleTimeout  Key = "idle_timeout"
	KeyTurnTimeout  Key = "turn_timeout"
	KeyCheckTimeout Key = "check_timeout"
	KeyMaxWait      Key = "max_wait"
	KeyCommitHooks  Key = "commit_hooks"
)

// The keys that only a loop's, schedule's or reminder's file has.
const (
	KeyKind     Key = "kind"
	KeyPrompt   Key = "prompt"
	KeyEvery    Key = "every"
	KeyTicks    Key = "ticks"
	KeyThread   Key = "thread"
	KeyWhen     Key = "when"
	KeyOn       Key = "on"
	KeyCron     Key = "cron"
	KeyTimezone Key = "timezone"
	KeyAt       Key = "at"
)

// The keys that only files of defaults have.
const (
	KeyAllowOverage Key = "allow_overage"
	KeyLease        Key = "lease"
	KeyLoops        Key = "loops"
	KeyChecks       Key = "check_access"
	KeyNotify       Key = "notify"
	KeySlack        Key = "slack"
	KeyEngines      Key = "engines"
)

package cli

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"goal/core/config"
	"goal/core/rules"
)

func usagef(cmd *cli.Command, format string, args ...any) error {
	return &rules.Stop{
		Reason: rules.Invalid,
		Text:   fmt.Sprintf(format, args...),
		Next:   fmt.Sprintf("`%s --help`", cmd.FullName()),
	}
}

var takesText = regexp.MustCompile(`OBJECTIVE|PROMPT|TEXT`)

// usageError rewords what the parser says, which it gives only as text.
func usageError(_ context.Context, cmd *cli.Command, err error, _ bool) error {
	name, unknown := strings.CutPrefix(err.Error(), "flag provided but not defined: -")
	if !unknown {
		problem := strings.Replace(err.Error(), " for flag -", " for --", 1)
		if head, _, unparsed := strings.Cut(problem, ": strconv."); unparsed {
			problem = head
		}
		return usagef(cmd, "%s", problem)
	}
	if meant := likeliest(name, flagNames(cmd)); meant != "" {
		return usagef(cmd, "there is no flag %s here; did you mean %s?", dashed(name), dashed(meant))
	}
	if takesText.MatchString(cmd.ArgsUsage) {
		return usagef(cmd, "there is no flag %s here; if that is text, put it last, after --", dashed(name))
	}
	return usagef(cmd, "there is no flag %s here", dashed(name))
}

func unknownCommand(parent *cli.Command, word string) error {
	var names []string
	for _, sub := range parent.VisibleCommands() {
		names = append(names, sub.Name)
	}
	stop := rules.Stopf(rules.Invalid, "there is no command %q", word)
	if meant := likeliest(word, names); meant != "" {
		stop.Text += fmt.Sprintf("; did you mean `%s %s`?", parent.FullName(), meant)
	}
	if stop.Next = fmt.Sprintf("`%s --help` lists the commands", parent.FullName()); parent == parent.Root() {
		stop.Next += ", and `goal set OBJECTIVE` starts work"
	}
	return stop
}

// synonyms is what people type for a command or a flag that has another name.
var synonyms = map[string]string{
	"add": "set", "create": "set", "new": "set",
	"start": "run", "go": "run",
	"watch": "status", "plan": "status", "ls": "list", "history": "log",
	"answer": "say", "reply": "say", "steer": "say", "tell": "say",
	"continue": "resume", "retry": "resume", "unpause": "resume",
	"cancel": "stop", "abort": "stop", "kill": "stop",
	"delete": "clear", "remove": "clear", "rm": "clear",
	"revert": "undo", "rollback": "undo",
	"turns": "ticks",
}

// verdicts is what people type to settle what waits, whatever that is.
var verdicts = []string{"yes", "ok", "confirm", "allow", "apply", "proceed", "no", "deny", "decline", "done", "finish"}

// likeliest is the name that word stands for or is a slip for, or empty when none is near.
func likeliest(word string, names []string) string {
	if slices.Contains(names, synonyms[word]) {
		return synonyms[word]
	}
	return config.Likeliest(word, names)
}

func flagNames(cmd *cli.Command) (names []string) {
	for _, flag := range slices.Concat(cmd.VisibleFlags(), cmd.VisiblePersistentFlags()) {
		names = append(names, flag.Names()...)
	}
	return names
}

func dashed(name string) string {
	if len(name) == 1 {
		return "-" + name
	}
	return "--" + name
}

// refusingLostFlags keeps a flag from becoming text. The parser stops at text such
// as "- a list" or "-5", and would take a --check after it for more of the objective.
func (a *console) refusingLostFlags(do cli.ActionFunc) cli.ActionFunc {
	return func(ctx context.Context, cmd *cli.Command) error {
		given := cmd.Args().Slice()
		if i := slices.Index(a.args, "--"); i >= 0 {
			given = given[:max(0, len(given)-len(a.args[i+1:]))]
		}
		for _, arg := range given {
			flag, _, _ := strings.Cut(arg, "=")
			if strings.HasPrefix(flag, "--") {
				return usagef(cmd, "%s comes after text that starts with a dash: put the flags first, then --, then the text", flag)
			}
		}
		return do(ctx, cmd)
	}
}

// splittable is the flags whose values the shell splits or expands, unless they are quoted.
var splittable = []string{"--check", "--protect", "--metric", "--setup", "--notes", "--allow", "--when", "--on"}

// text joins arguments, so that plain words need no quotes. It refuses what may
// have been split off from a flag's value, as in --check go test or --protect *.go.
func (a *console) text(cmd *cli.Command, args []string) (string, error) {
	var typed []string
	for _, arg := range a.args {
		if flag, value, joined := strings.Cut(arg, "="); joined && slices.Contains(splittable, flag) {
			typed = append(typed, flag, value)
		} else if arg != "--" {
			typed = append(typed, arg)
		}
	}
	whole := len(args) < 2
	for i := 0; !whole && i+len(args) <= len(typed); i++ {
		followsValue := i >= 2 && slices.Contains(splittable, typed[i-2])
		whole = slices.Equal(typed[i:i+len(args)], args) && (!followsValue || !continues(typed[i-1], args))
	}
	if !whole {
		return "", usagef(cmd, "the text came in pieces, %q: put it in one pair of quotes, and each flag's value in its own",
			args)
	}
	return strings.TrimSpace(strings.Join(args, " ")), nil
}

// continues reports whether some words may be the rest of a value that lacked its quotes.
func continues(value string, words []string) bool {
	if strings.ContainsAny(value, " *?") {
		return false // Only quotes keep these from the shell.
	}
	_, missing := os.Lstat(words[0])
	return !strings.Contains(value, "/") || missing == nil ||
		slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, " ") })
}

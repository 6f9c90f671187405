package cli

import (
	"context"
	"fmt"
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
	stop.Next = fmt.Sprintf("`%s --help` lists the commands", parent.FullName())
	if parent == parent.Root() {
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

package cli

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"
)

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

package cli

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"

	"github.com/urfave/cli/v3"

	"goal/core/app"
	"goal/plugins"
)

func (a *console) editCommand() *cli.Command {
	return &cli.Command{
		Name:          "edit",
		Category:      groupSteer,
		Usage:         "Edit a goal or a loop in your editor, also while it runs",
		ArgsUsage:     "[NAME]",
		Flags:         []cli.Flag{&cli.BoolFlag{Name: "plan", Usage: "edit the goal's plan"}},
		ShellComplete: a.completeNames,
		Action: a.in(1, func(ctx context.Context, cmd *cli.Command, c app.App) error {
			editor := func(file string, content []byte, check func([]byte) error) ([]byte, error) {
				return a.editor(ctx, file, content, check)
			}
			file, err := c.Edit(ctx, cmd.Args().First(), cmd.Bool("plan"), editor)
			if err == nil && file == "" {
				a.say("Nothing was changed.")
			} else if err == nil {
				a.say("Saved %s.", file)
			}
			return err
		}),
	}
}

// editor opens a copy until it is valid, or until the user leaves it as it was.
func (a *console) editor(ctx context.Context, file string, content []byte, check func([]byte) error) ([]byte, error) {
	dir, err := os.MkdirTemp("", "goal-edit-")
	if err != nil {
		return nil, err
	}
	draft := filepath.Join(dir, path.Base(file))
	if err := os.WriteFile(draft, content, 0o600); err != nil {
		return nil, err
	}
	for last := content; ; {
		if err := interactive(".", editorCommand(draft)); err != nil {
			return nil, fmt.Errorf("your editor failed (set EDITOR to choose another); the draft is in %s: %w", draft, err)
		}
		edited, err := os.ReadFile(draft)
		if err != nil {
			return nil, err
		}
		problem := check(edited)
		if problem == nil {
			return edited, os.RemoveAll(dir)
		}
		if !a.terminal || bytes.Equal(edited, last) || !a.willMend(ctx, problem) {
			return nil, fmt.Errorf("%w\nNothing was changed. Your draft is in %s", problem, draft)
		}
		last = edited
	}
}

func (a *console) willMend(ctx context.Context, problem error) bool {
	a.say("%v\nPress Enter to mend it, or Ctrl-C to give up.", problem)
	_, err := readAnswer(ctx) // Whatever is typed means the same.
	return err == nil
}

func editorCommand(file string) []string {
	editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"))
	if runtime.GOOS == "windows" {
		return append(plugins.Shell(cmp.Or(editor, "notepad")), file)
	}
	// The setting may hold arguments, as git's does.
	return append(plugins.Shell(cmp.Or(editor, "vi")+` "$@"`), "editor", file)
}

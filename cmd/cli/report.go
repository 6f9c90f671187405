package cli

import (
	"bytes"
	"context"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v3"

	"goal/cmd/view"
	"goal/core/control"
	"goal/core/report"
)

func (a *app) reportCommand() *cli.Command {
	return &cli.Command{
		Name: "report", Category: groupReview, Usage: "Write a goal's story as one HTML page, or as Markdown", ArgsUsage: "[NAME]",
		Description: `goal report                  write the page under .git, and print its path
goal report -o report.html   write it there
goal report --markdown       print a summary for a pull request`,
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "markdown", Usage: "print Markdown, without diffs"},
			&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: "write to `FILE`, or print it with -", TakesFile: true},
		},
		ShellComplete: a.completeNames,
		Action:        a.in(1, a.report),
	}
}

func (a *app) report(_ context.Context, cmd *cli.Command, c control.Control) error {
	r, err := report.Of(c.Workspace, cmd.Args().First())
	if err != nil {
		return err
	}
	var content bytes.Buffer
	if cmd.Bool("markdown") {
		content.WriteString(view.Markdown(r))
	} else if err := r.LoadPatches(); err != nil {
		return err
	} else if err := view.Page(&content, r); err != nil {
		return err
	}
	path := cmd.String("output")
	if path == "-" || path == "" && cmd.Bool("markdown") {
		_, err := content.WriteTo(a.out)
		return err
	}
	if path == "" {
		// In the work tree, a turn would commit it. The name comes from a commit, so it may not be a path.
		path = filepath.Join(c.Repo.Dir, "goal", "reports", filepath.Base(r.Name+".html"))
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
	}
	if err := os.WriteFile(path, content.Bytes(), 0o666); err != nil { // It is made to be shared, as far as the umask allows.
		return err
	}
	a.say("%s", path)
	return nil
}

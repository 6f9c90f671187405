package cli

import (
	"bytes"
	"cmp"
	"context"
	"os"

	"github.com/urfave/cli/v3"

	"goal/cmd/view"
	"goal/core/app"
)

func (a *console) reportCommand() *cli.Command {
	return &cli.Command{
		Name:      "report",
		Category:  groupReview,
		Usage:     "Write a goal's story as one HTML page, or as Markdown",
		ArgsUsage: "[NAME]",
		Description: `goal report                  write the page under .git, and print its path
goal report -o report.html   write it there
goal report --markdown       print a summary for a pull request`,
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "markdown", Usage: "print Markdown, without diffs"},
			&cli.StringFlag{
				Name:      "output",
				Aliases:   []string{"o"},
				Usage:     "write to `FILE`, or print it with -",
				TakesFile: true,
			},
		},
		ShellComplete: a.completeNames,
		Action:        a.in(1, a.report),
	}
}

func (a *console) report(_ context.Context, cmd *cli.Command, c app.App) error {
	r, err := c.Report(cmd.Args().First())
	if err != nil {
		return err
	}
	var content bytes.Buffer
	path := cmd.String("output")
	if cmd.Bool("markdown") {
		content.WriteString(view.Markdown(r))
		path = cmp.Or(path, "-")
	} else if err := r.LoadPatches(); err != nil {
		return err
	} else if err := view.Page(&content, r); err != nil {
		return err
	}
	if path == "-" {
		_, err := content.WriteTo(a.out)
		return err
	}
	if path == "" {
		path, err = c.ReportPath(r.Name)
	}
	if err != nil {
		return err
	}
	// It is made to be shared, as far as the umask allows.
	if err := os.WriteFile(path, content.Bytes(), 0o666); err != nil {
		return err
	}
	a.say("%s", path)
	return nil
}

package cli

import (
	"context"
	"io"

	"github.com/urfave/cli/v3"

	"goal/cmd/slack"
	"goal/cmd/view"
)

func (a *console) slackCommand() *cli.Command {
	return &cli.Command{
		Name: "slack", Category: groupSetup, Usage: "Take goals and loops from Slack threads, and report there",
		Description: `It needs no public address, and one listener serves every channel. Make an app from the
manifest, export SLACK_APP_TOKEN and SLACK_BOT_TOKEN, and put lines such as
slack.users = ["U012AB3CD"] and slack.channels.C045EF6GH = "~/code/parser"
at the top of your personal defaults.

goal slack --manifest    print the app's manifest
goal doctor    check the set-up
goal slack    listen`,
		Flags: []cli.Flag{&cli.BoolFlag{Name: "manifest", Usage: "print the manifest from which to make the Slack app"}},
		Action: anywhere(func(ctx context.Context, cmd *cli.Command) error {
			if cmd.Bool("manifest") {
				_, err := io.WriteString(a.out, slack.Manifest)
				return err
			}
			caller := a.caller(cmd)
			caller.Emit = view.NewPrinter(a.out, a.clock.Now).Print
			return slack.Listen(ctx, caller)
		}),
	}
}

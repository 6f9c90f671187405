package runner

import (
	"context"
	"fmt"
	"strings"
	"time"

	"goal/core/config"
	"goal/core/event"
	"goal/core/lifecycle"
	"goal/core/notify"
	"goal/core/proc"
	"goal/core/turn"
)

const noticeTimeout = 30 * time.Second

// notifier returns the sink that passes on what someone who is away wants to hear.
func (o *Owner) notifier(settings config.Notify, warnings event.Sink) event.Sink {
	// The user's own command is no part of a turn, so it may call goal.
	scope := proc.Scope{Marker: o.Scope.Marker}
	n := notify.New(settings, func(ctx context.Context, script string, env []string, stdin string) error {
		outcome, err := scope.Run(ctx, proc.Command{Script: script, Dir: o.Repo.Root, Env: env, Stdin: strings.NewReader(stdin), Timeout: noticeTimeout})
		if err == nil && outcome.ExitCode != 0 {
			err = fmt.Errorf("it %s", turn.Status(outcome, noticeTimeout))
		}
		return err
	}, func(err error) { warnings.Warn("%s", o.Redact(err.Error())) })
	o.closers = append(o.closers, n.Close)
	kinds := map[string]notify.Kind{
		string(event.News): notify.KindLoop, string(event.Reminder): notify.KindReminder,
		lifecycle.Finished.String(): notify.KindDone, lifecycle.Limited.String(): notify.KindLimit,
		lifecycle.NeedsPerson.String(): notify.KindBlocked, lifecycle.Failed.String(): notify.KindError,
	}
	return func(e event.Event) {
		key := string(e.Kind)
		// A goal that was already stopped when the run began is no news, nor is the user's own pause.
		if e.Kind == event.Stop && !e.Known {
			key = e.Reason
		}
		if kind, wanted := kinds[key]; wanted {
			n.Send(notify.Notice{Kind: kind, Name: e.Name, Text: e.Text})
		}
	}
}

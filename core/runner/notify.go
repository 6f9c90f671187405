package runner

import (
	"context"
	"fmt"
	"strings"
	"time"

	"goal/core/config"
	"goal/core/event"
	"goal/core/notify"
	"goal/core/proc"
	"goal/core/rules"
	"goal/core/workspace"
)

const noticeTimeout = 30 * time.Second

// notifier returns the sink that passes on what someone who is away wants to hear.
func (o *Owner) notifier(settings config.Notify, warnings event.Sink) event.Sink {
	// The user's own command is no part of a turn, so it may call goal.
	site := o.Pipeline.Site
	site.Scope.Env, site.Scope.Hidden = nil, nil
	n := notify.New(settings, func(ctx context.Context, script string, env []string, stdin string) error {
		outcome, err := site.Run(ctx, proc.Command{
			Script: script, Env: env, Stdin: strings.NewReader(stdin), Timeout: noticeTimeout,
		})
		if err == nil && outcome.ExitCode != 0 {
			err = fmt.Errorf("it %s", outcome.Status)
		}
		return err
	}, func(err error) { warnings.Warn("%s", o.Pipeline.Redact(err.Error())) })
	o.closers = append(o.closers, n.Close)
	kinds := map[string]notify.Kind{
		string(event.News): notify.KindLoop, string(event.Reminder): notify.KindReminder,
		rules.Finished.String(): notify.KindDone, rules.Limited.String(): notify.KindLimit,
		rules.NeedsPerson.String(): notify.KindBlocked, rules.Failed.String(): notify.KindError,
	}
	return func(e event.Event) {
		key := string(e.Kind)
		// A goal that was already stopped when the run began is no news, nor is the user's own pause.
		if e.Kind == event.Stop && !e.Known {
			key = e.Reason
		}
		kind, wanted := kinds[key]
		if !wanted {
			return
		}
		e.Text = o.Pipeline.Workspace.Screen().Redact(e.Text) // It leaves the machine, and may hold a check's output.
		n.Send(noticeOf(o.Pipeline.Workspace, kind, e))
		if err := o.Pipeline.Workspace.Store.KeepNews(workspace.News{Event: e}); err != nil {
			warnings.Warn("keep news for goal slack: %v", err)
		}
	}
}

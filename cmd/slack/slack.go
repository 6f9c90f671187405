// Package slack is the front end that lives in Slack threads. A socket hands each
// message to the desk of its channel's checkout, which puts it to package app and
// posts what comes of it.
package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"goal/core/app"
	"goal/core/config"
	"goal/core/event"
	"goal/core/rules"
	"goal/core/secret"
)

// listener is what the socket and the desks share.
type listener struct {
	client *client
	caller app.Caller
	// log is the listener's own terminal.
	log    event.Sink
	redact func(string) string
	// desks is by channel. Channels that name one checkout share its desk.
	desks map[string]*desk
}

// Listen serves every channel of the personal defaults until ctx ends. It tells the caller's Emit what it does.
func Listen(ctx context.Context, caller app.Caller) error {
	personal, err := app.Personal()
	if err != nil {
		return err
	}
	if err := complete(personal.Slack); err != nil {
		return err
	}
	hideValues := secret.Redactor(os.Environ(), personal.Notify.WebhookEnv)
	l := &listener{caller: caller, redact: func(said string) string { return secret.Screen{}.Redact(hideValues(said)) }}
	l.log = func(e event.Event) {
		e.Time, e.Text = caller.Clock.Now(), l.redact(e.Text)
		caller.Emit(e)
	}
	l.client, err = newClient()
	if err != nil {
		return err
	}
	// An agent that inherited the tokens could read the channels and post as goal.
	if err := errors.Join(os.Unsetenv(appTokenVariable), os.Unsetenv(botTokenVariable)); err != nil {
		return err
	}
	// Slack gives each event to any one of an app's sockets, so two listeners would each miss some.
	lock, err := caller.Alone("slack")
	if err != nil {
		return err
	}
	defer lock.Close()

	desks, err := l.openDesks(personal.Slack.Channels)
	if err != nil {
		return err
	}
	if err := l.signIn(ctx); err != nil {
		return cmp.Or(stopped(ctx), err)
	}
	group, serving := errgroup.WithContext(ctx)
	var others sync.WaitGroup
	defer others.Wait()
	for _, d := range desks {
		others.Go(func() { d.work(serving) })
		others.Go(func() { d.catchUp(serving) })
		group.Go(func() error { return d.send(serving) })
	}
	group.Go(func() error { return l.listen(serving) })
	err = group.Wait()
	return cmp.Or(stopped(ctx), err)
}

// stopped is the signal that has ended the listener, if one has.
func stopped(ctx context.Context) error {
	if ctx.Err() == nil {
		return nil
	}
	return &rules.Stop{
		Reason: rules.StopFor(context.Cause(ctx)).Reason,
		Text:   "no longer listening, though runners go on",
		Next:   "`goal slack` catches up on what it has missed",
	}
}

func complete(settings config.Slack) error {
	if len(settings.Users) > 0 && len(settings.Channels) > 0 {
		return nil
	}
	path, err := config.PersonalPath()
	if err != nil {
		return err
	}
	return rules.Stopf(rules.Invalid, "%s needs users under [slack], and a checkout under [slack.channels]: "+
		"`goal help slack` has an example", path)
}

// signIn sits out an outage, as at boot before the network is up.
func (l *listener) signIn(ctx context.Context) error {
	return l.persist(ctx, func() error {
		_, err := l.client.identify(ctx)
		return err
	})
}

func (l *listener) openDesks(channels map[string]string) (desks []*desk, err error) {
	l.desks = map[string]*desk{}
	for _, channel := range slices.Sorted(maps.Keys(channels)) {
		checkout, err := openCheckout(channel, channels[channel], l.caller)
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(desks, func(d *desk) bool { return d.root == checkout.Root() })
		if i < 0 {
			d, err := newDesk(l, checkout)
			if err != nil {
				return nil, err
			}
			i, desks = len(desks), append(desks, d)
		}
		l.desks[channel] = desks[i]
		if err := desks[i].serve(channel); err != nil {
			return nil, err
		}
	}
	return desks, nil
}

func openCheckout(channel, path string, caller app.Caller) (app.App, error) {
	checkout, err := app.Open(path, caller)
	if err != nil {
		return checkout, fmt.Errorf("slack.channels.%s = %q: %w", channel, path, err)
	}
	return checkout, nil
}

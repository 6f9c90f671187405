package slack

import (
	"context"
	_ "embed" // for the manifest
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"goal/core/app"
	"goal/core/text"
)

// Manifest describes the app that each team makes for itself.
//
//go:embed manifest.yaml
var Manifest string

// scopes is what the manifest asks for.
func scopes() []string {
	_, list, _ := strings.Cut(Manifest, "bot: [")
	list, _, _ = strings.Cut(list, "]")
	return strings.Split(list, ", ")
}

// explain adds the remedy to a refusal that has one.
func explain(err error) error {
	switch refusal(err) {
	case "not_in_channel", "channel_not_found":
		return fmt.Errorf("%w: check the channel's id, and /invite the app there", err)
	case "missing_scope":
		return fmt.Errorf("%w: give the app what `goal slack --manifest` prints, and install it again", err)
	}
	return err
}

// Examine looks for what would stop the listener, if the personal defaults set one up. It posts
// nothing, and opens no socket, which would take events from a listener that is live.
func Examine(ctx context.Context, caller app.Caller, found func(app.Finding)) {
	personal, _ := app.Personal() // Defaults that cannot be read are a finding already.
	settings := personal.Slack
	if len(settings.Users) == 0 && len(settings.Channels) == 0 {
		return
	}
	report := func(level app.Level, format string, args ...any) {
		found(app.Finding{Level: level, Subject: "slack", Text: fmt.Sprintf(format, args...)})
	}
	if err := complete(settings); err != nil {
		report(app.Problem, "%v", err)
		return
	}
	c, err := newClient()
	if err != nil {
		// The listener may well get its tokens from a service's file, and nothing else needs them.
		report(app.Warning, "not tried: %v", err)
		return
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	team, err := c.examineTokens(ctx)
	if err != nil {
		report(app.Problem, "%v", err)
		return
	}
	report(app.OK, "@%s in %s hears %s", c.name, team, text.Count(len(settings.Users), "user"))
	for _, channel := range slices.Sorted(maps.Keys(settings.Channels)) {
		checkout, err := openCheckout(channel, settings.Channels[channel], caller)
		if err != nil {
			report(app.Problem, "%v", err)
		} else if _, err := c.history(ctx, channel, timestamp(time.Now())); err != nil {
			report(app.Problem, "%s: %v", channel, explain(err))
		} else {
			report(app.OK, "%s works in %s", channel, checkout.Root())
		}
	}
}

func (c *client) examineTokens(ctx context.Context) (team string, err error) {
	me, err := c.identify(ctx)
	if err != nil {
		return "", err
	}
	granted := strings.Split(strings.ReplaceAll(me.Header.Get("X-Oauth-Scopes"), " ", ""), ",")
	missing := slices.DeleteFunc(scopes(), func(scope string) bool { return slices.Contains(granted, scope) })
	if len(missing) > 0 {
		return "", fmt.Errorf("the app lacks %s: give it what `goal slack --manifest` prints, and install it again",
			strings.Join(missing, ", "))
	}
	_, _, err = c.api.StartSocketModeContext(ctx)
	return me.Team, refusedAppToken(err)
}

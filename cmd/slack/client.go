package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/sethvargo/go-retry"
	"github.com/slack-go/slack"

	"goal/core/notify"
	"goal/core/rules"
)

const (
	appTokenVariable = "SLACK_APP_TOKEN"
	botTokenVariable = "SLACK_BOT_TOKEN"
	serverVariable   = "SLACK_API_URL"

	callTimeout = 30 * time.Second
	pageSize    = 200
)

// client is the part of Slack's Web API that goal uses. Every call honours the last Retry-After.
type client struct {
	api   *slack.Client
	pause notify.Pause
	// user and name are the bot's own, once it is identified.
	user, name string
}

func newClient() (*client, error) {
	appToken, botToken := strings.TrimSpace(os.Getenv(appTokenVariable)), strings.TrimSpace(os.Getenv(botTokenVariable))
	if !strings.HasPrefix(appToken, "xapp-") {
		return nil, rules.Stopf(rules.Invalid,
			"export %s with an app-level token, which starts with xapp- and has connections:write", appTokenVariable)
	}
	if !strings.HasPrefix(botToken, "xoxb-") {
		return nil, rules.Stopf(rules.Invalid, "export %s with the bot's token, which starts with xoxb-", botTokenVariable)
	}
	server := strings.TrimSuffix(cmp.Or(os.Getenv(serverVariable), slack.APIURL), "/") + "/"
	return &client{api: slack.New(botToken, slack.OptionAppLevelToken(appToken), slack.OptionAPIURL(server),
		slack.OptionHTTPClient(&http.Client{Timeout: callTimeout}))}, nil
}

func (c *client) call(ctx context.Context, do func() error) error {
	if err := c.pause.Wait(ctx); err != nil {
		return err
	}
	err := do()
	if limited, ok := errors.AsType[*slack.RateLimitedError](err); ok {
		c.pause.Extend(limited.RetryAfter)
	}
	return err
}

// refusal is Slack's word for why it will not do something, or empty where another try may succeed.
func refusal(err error) string {
	passing := []string{
		"ratelimited", "rate_limited", "internal_error", "fatal_error", "service_unavailable", "request_timeout",
	}
	if refused, ok := errors.AsType[slack.SlackErrorResponse](err); ok && !slices.Contains(passing, refused.Err) {
		return refused.Err
	}
	return ""
}

// signedOut reports a refusal that every call would get, until the listener has another token.
func signedOut(err error) bool {
	return slices.Contains([]string{"invalid_auth", "token_revoked", "token_expired", "account_inactive"}, refusal(err))
}

func refusedBotToken(err error) error {
	return fmt.Errorf("%s was refused (%w): copy it again from the app's OAuth page", botTokenVariable, err)
}

// persist tries until Slack accepts or refuses, and warns once if that takes more than one try.
func (l *listener) persist(ctx context.Context, try func() error) error {
	warned := false
	backoff := retry.WithCappedDuration(time.Minute, retry.NewExponential(250*time.Millisecond))
	return retry.Do(ctx, backoff, func(context.Context) error {
		err := try()
		if err == nil || refusal(err) != "" || ctx.Err() != nil {
			return err
		}
		if !warned {
			l.log.Warn("Trying again: %v", err)
		}
		warned = true
		return retry.RetryableError(err)
	})
}

// identify finds out who the bot is.
func (c *client) identify(ctx context.Context) (me *slack.AuthTestResponse, err error) {
	err = c.call(ctx, func() error {
		me, err = c.api.AuthTestContext(ctx)
		return err
	})
	if refusal(err) != "" {
		return nil, refusedBotToken(err)
	}
	if err != nil {
		return nil, err
	}
	c.user, c.name = me.UserID, me.User
	return me, nil
}

// inert keeps text from mentioning anyone, hiding a link's address or having a link fetched.
func inert(said string) slack.MsgOption {
	const gap = "\u200b"
	crowds := strings.NewReplacer("@channel", "@"+gap+"channel", "@here", "@"+gap+"here", "@everyone", "@"+gap+"everyone")
	return slack.MsgOptionCompose(slack.MsgOptionText(crowds.Replace(said), true), slack.MsgOptionParse(false),
		slack.MsgOptionDisableLinkUnfurl(), slack.MsgOptionDisableMediaUnfurl())
}

// post returns the new message's ts. With no thread it goes to the channel itself.
func (c *client) post(ctx context.Context, channel, thread, said string) (ts string, err error) {
	options := []slack.MsgOption{inert(said)}
	if thread != "" {
		options = append(options, slack.MsgOptionTS(thread))
	}
	err = c.call(ctx, func() error {
		// A post that was cut off may have arrived, and would be made again.
		_, ts, err = c.api.PostMessageContext(context.WithoutCancel(ctx), channel, options...)
		return err
	})
	return ts, err
}

func (c *client) update(ctx context.Context, channel, ts, said string) error {
	return c.call(ctx, func() error {
		_, _, _, err := c.api.UpdateMessageContext(ctx, channel, ts, inert(said))
		return err
	})
}

// history returns a channel's own messages, newest first, in whole pages back to a ts.
func (c *client) history(ctx context.Context, channel, since string) (all []slack.Message, err error) {
	ask := &slack.GetConversationHistoryParameters{ChannelID: channel, Limit: pageSize}
	for more := true; more && err == nil; {
		err = c.call(ctx, func() error {
			page, err := c.api.GetConversationHistoryContext(ctx, ask)
			if err != nil {
				return err
			}
			all, ask.Cursor = append(all, page.Messages...), page.ResponseMetaData.NextCursor
			more = ask.Cursor != "" && len(all) > 0 && all[len(all)-1].Timestamp > since
			return nil
		})
	}
	return all, err
}

// replies returns the thread that a message opens. For a reply it returns that.
func (c *client) replies(ctx context.Context, channel, ts string) (all []slack.Message, err error) {
	ask := &slack.GetConversationRepliesParameters{ChannelID: channel, Timestamp: ts, Limit: pageSize}
	for more := true; more && err == nil; {
		err = c.call(ctx, func() error {
			page, _, cursor, err := c.api.GetConversationRepliesContext(ctx, ask)
			all, ask.Cursor, more = append(all, page...), cursor, cursor != ""
			return err
		})
	}
	return all, err
}

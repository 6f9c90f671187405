package slack

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/slack-go/slack"
	"golang.org/x/time/rate"

	"goal/core/text"
)

const (
	// Slack takes one post a second in a channel, and a short burst.
	postEvery = time.Second
	postBurst = 3
	// longestPost is what Slack shows as one message, and mostParts how many a text may fill.
	longestPost = 3500
	mostParts   = 12
)

// say leaves words for a thread. They are on disk until Slack has them.
func (d *desk) say(t thread, said string) error {
	parts := split(d.listener.redact(said))
	if len(parts) == 0 {
		return nil
	}
	defer wake(d.posted)
	return d.book.change(func(p *pages) {
		p.edit(t, func(t *thread) { t.Posts = slices.Concat(t.Posts, parts) })
		p.Relayed = cmp.Or(d.relaying, p.Relayed)
	})
}

// show has a thread's card say something else.
func (d *desk) show(t thread, card string) error {
	card = text.Clip(d.listener.redact(card), longestPost)
	if card == t.Card {
		return nil
	}
	defer wake(d.posted)
	return d.book.edit(t, func(t *thread) { t.Card = card })
}

// split cuts a long text between lines, where it can.
func split(said string) (parts []string) {
	for said = strings.TrimSpace(said); len(said) > longestPost; {
		if len(parts) == mostParts {
			return append(parts, "(The rest is too long for Slack. Read it in the checkout.)")
		}
		part := strings.TrimSuffix(text.Clip(said, longestPost), "…")
		if end := strings.LastIndex(part, "\n"); end > longestPost/2 {
			part = part[:end]
		}
		parts, said = append(parts, part), strings.TrimLeft(said[len(part):], "\n")
	}
	if said == "" {
		return parts
	}
	return append(parts, said)
}

// send posts what waits, in order within each thread, and then brings the cards up to date.
func (d *desk) send(ctx context.Context) error {
	pace := rate.NewLimiter(rate.Every(postEvery), postBurst)
	for ctx.Err() == nil {
		if _, waiting := d.nextToSend(); !waiting {
			select {
			case <-ctx.Done():
			case <-d.posted:
			}
			continue
		}
		err := d.listener.persist(ctx, func() error {
			if err := pace.Wait(ctx); err != nil {
				return err
			}
			return d.sendOne(ctx)
		})
		if signedOut(err) {
			return refusedBotToken(err)
		}
		if err != nil && ctx.Err() == nil {
			d.listener.log.Warn("%v", err)
		}
	}
	return nil
}

func (d *desk) nextToSend() (thread, bool) {
	// What waits for a channel that is no longer this checkout's must not go there.
	waiting := d.book.threads(func(t thread) bool { return t.unsent() && d.serves(t) })
	if len(waiting) == 0 {
		return thread{}, false
	}
	first := slices.IndexFunc(waiting, func(t thread) bool { return len(t.Posts) > 0 || t.CardTS == "" })
	return waiting[max(first, 0)], true
}

// sendOne gives up what Slack refuses, which would otherwise hold up all the rest.
func (d *desk) sendOne(ctx context.Context) error {
	t, waiting := d.nextToSend()
	card := sending{Text: t.Card, CardOf: t.Name, IsCard: true}
	switch {
	case !waiting:
		return nil
	case t.Sending != nil:
		return d.settle(ctx, t)
	case t.stale() && t.CardTS == "":
		return d.post(ctx, t, card)
	case len(t.Posts) > 0:
		return d.post(ctx, t, sending{Text: t.Posts[0]})
	}
	return d.sent(t, card, "", d.listener.client.update(ctx, t.Channel, t.CardTS, t.Card))
}

// post notes a message before it goes, since Slack may take it and its answer never come.
func (d *desk) post(ctx context.Context, t thread, s sending) error {
	s.After = max(t.PostedTS, timestamp(time.Now().Add(-overlap)))
	if err := d.book.edit(t, func(t *thread) { t.Sending = &s }); err != nil {
		return err
	}
	ts, err := d.listener.client.post(ctx, t.Channel, t.TS, s.Text)
	return d.sent(t, s, ts, err)
}

// sent takes in Slack's answer to a message. ts is empty for an update.
func (d *desk) sent(t thread, s sending, ts string, answer error) error {
	if mayPass(answer) {
		return answer
	}
	unsaved := d.book.edit(t, func(now *thread) {
		now.Sending, now.PostedTS = nil, max(now.PostedTS, ts)
		if now.TS == "" {
			now.TS, now.From = ts, ts
		}
		if !s.IsCard {
			now.Posts = now.Posts[min(1, len(now.Posts)):]
		} else if now.Name == s.CardOf {
			now.Shown, now.CardTS = s.Text, cmp.Or(ts, t.CardTS)
		}
	})
	if answer != nil {
		return fmt.Errorf("a message for %s was dropped: %w", t.Channel, explain(answer))
	}
	return unsaved
}

// settle looks in Slack for a post that was not answered. One that is not there is sent again.
func (d *desk) settle(ctx context.Context, t thread) (err error) {
	client, s := d.listener.client, *t.Sending
	var all []slack.Message
	if t.TS == "" {
		all, err = client.history(ctx, t.Channel, s.After)
	} else {
		all, err = client.replies(ctx, t.Channel, t.TS)
	}
	if mayPass(err) {
		return err
	}
	for _, m := range all {
		opensAnother := d.book.at(t.Channel, m.Timestamp).Name != ""
		isNew := m.User == client.user && m.Timestamp > s.After && !opensAnother
		if isNew && letters(plain(m.Text, client.user)) == letters(s.Text) {
			return d.sent(t, s, m.Timestamp, nil)
		}
	}
	return d.book.edit(t, func(t *thread) { t.Sending = nil })
}

// mayPass reports a failure after which a call is worth making again, now or with another token.
func mayPass(err error) bool { return (err != nil && refusal(err) == "") || signedOut(err) }

// letters is what Slack leaves of a text whatever it does to its spaces and marks.
func letters(said string) string {
	notWord := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return strings.Join(strings.FieldsFunc(said, notWord), "")
}

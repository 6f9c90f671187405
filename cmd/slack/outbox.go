package slack

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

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
	return d.book.edit(t, func(t *thread) { t.Posts = slices.Concat(t.Posts, parts) })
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
	waiting := d.book.threads(func(t thread) bool { return t.unsent() && slices.Contains(d.channels, t.Channel) })
	if len(waiting) == 0 {
		return thread{}, false
	}
	first := slices.IndexFunc(waiting, func(t thread) bool { return len(t.Posts) > 0 || t.CardTS == "" })
	return waiting[max(first, 0)], true
}

// sendOne gives up what Slack refuses, which would otherwise hold up all the rest.
func (d *desk) sendOne(ctx context.Context) error {
	t, waiting := d.nextToSend()
	if !waiting {
		return nil
	}
	var (
		client  = d.listener.client
		newCard = t.stale() && t.CardTS == ""
		isPost  = len(t.Posts) > 0 && !newCard
		ts      string
		err     error
	)
	switch {
	case newCard:
		ts, err = client.post(ctx, t.Channel, t.TS, t.Card)
	case isPost:
		ts, err = client.post(ctx, t.Channel, t.TS, t.Posts[0])
	default:
		err = client.update(ctx, t.Channel, t.CardTS, t.Card)
	}
	passing := err != nil && refusal(err) == ""
	if passing || signedOut(err) {
		return err
	}
	unsaved := d.book.edit(t, func(now *thread) {
		if now.TS == "" {
			now.TS, now.From = ts, ts
		}
		if isPost {
			now.Posts = now.Posts[min(1, len(now.Posts)):]
		} else if now.Name == t.Name {
			now.Shown, now.CardTS = t.Card, cmp.Or(ts, t.CardTS)
		}
	})
	if err != nil {
		return fmt.Errorf("a message for %s was dropped: %w", t.Channel, explain(err))
	}
	return unsaved
}

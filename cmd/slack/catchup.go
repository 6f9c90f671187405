package slack

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/slack-go/slack"

	"goal/core/app"
)

const (
	// overlap covers a clock that differs from Slack's.
	overlap = 10 * time.Minute
	// seenKept is longer than Slack may take to send an event again.
	seenKept = 48 * time.Hour
	// longestHold is how long new messages wait for those that were missed.
	longestHold = 15 * time.Second
)

// fallBehind notes that events may have been missed, as before each new socket.
func (d *desk) fallBehind() {
	d.holdUntil.Store(new(time.Now().Add(longestHold)))
	wake(d.behind)
}

// catchUp reads what Slack could not deliver, each time that the desk has fallen behind.
func (d *desk) catchUp(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-d.behind:
		}
		hold := d.holdUntil.Load()
		for _, channel := range d.channels {
			err := d.listener.persist(ctx, func() error { return d.catchUpIn(ctx, channel) })
			if err != nil && ctx.Err() == nil {
				d.listener.log.Warn("catch up on %s: %v", channel, explain(err))
			}
		}
		d.holdUntil.CompareAndSwap(hold, nil)
		wake(d.arrived)
	}
}

func (d *desk) catchUpIn(ctx context.Context, channel string) error {
	var since string
	d.book.read(func(p *pages) { since = p.Since[channel] })
	began := time.Now()
	history, err := d.listener.client.history(ctx, channel, since)
	if err != nil {
		return err
	}
	// The history shows neither a stop sign on a reply, nor a reply to a message from before its last page.
	var threads []string
	for _, t := range d.book.threads(func(t thread) bool { return t.Channel == channel && t.busy() && t.TS != "" }) {
		threads = append(threads, t.TS)
	}
	for _, m := range history {
		takenBack := m.Timestamp > since && flagger(m) != ""
		if (takenBack || m.LatestReply > since) && !slices.Contains(threads, m.Timestamp) {
			threads = append(threads, m.Timestamp)
		}
	}
	missed := writtenSince(channel, since, history)
	for _, ts := range threads {
		inThread, err := d.missedIn(ctx, d.book.at(channel, ts), since)
		if err != nil {
			return err
		}
		missed = append(missed, inThread...)
	}
	for _, m := range missed {
		if err := d.accept(m); err != nil {
			return err
		}
	}
	return d.book.change(func(p *pages) {
		p.Since[channel] = max(since, timestamp(began.Add(-overlap)))
		// Another channel may be further behind.
		horizon := timestamp(began.Add(-seenKept))
		for _, other := range d.channels {
			horizon = min(horizon, p.Since[other])
		}
		maps.DeleteFunc(p.Seen, func(_, at string) bool { return at < horizon })
	})
}

func (d *desk) missedIn(ctx context.Context, t thread, since string) ([]message, error) {
	// To start over at each 429 would never get through a long list of threads.
	var replies []slack.Message
	err := d.listener.persist(ctx, func() (err error) {
		replies, err = d.listener.client.replies(ctx, t.Channel, t.TS)
		return err
	})
	if refusal(err) == "thread_not_found" || (len(replies) > 0 && replies[0].SubType == tombstone) {
		return []message{deletion(t.Channel, t.TS)}, nil
	}
	return append(writtenSince(t.Channel, since, replies), flagsOn(t, replies)...), err
}

// flagsOn finds the stop signs that have not been obeyed. A reaction has no time, so it counts as the last word.
func flagsOn(t thread, all []slack.Message) (flags []message) {
	for _, m := range all {
		if user := flagger(m); user != "" && !slices.Contains(t.Flagged, m.Timestamp) {
			flags = append(flags, message{
				Deed: flagged, Channel: t.Channel, User: user, TS: m.Timestamp, Thread: t.TS,
				At: timestamp(time.Now()), Undated: true,
			})
		}
	}
	return flags
}

func writtenSince(channel, since string, all []slack.Message) (missed []message) {
	for _, m := range all {
		if said, byPerson := written(channel, m.Msg); byPerson && m.Timestamp > since {
			missed = append(missed, said)
		}
	}
	return missed
}

// flagger is someone who is heard, and has put a stop sign on a message.
func flagger(m slack.Message) string {
	for _, reaction := range m.Reactions {
		for _, user := range reaction.Users {
			// Defaults that cannot be read stop the ticks by themselves.
			if heard, _ := app.Heeds(user); heard && isStopSign(reaction.Name) {
				return user
			}
		}
	}
	return ""
}

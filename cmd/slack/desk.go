package slack

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"goal/core/app"
	"goal/core/event"
)

const (
	// newsEvery is how often a desk looks for news, and surveyEvery at where things stand.
	newsEvery   = 200 * time.Millisecond
	surveyEvery = 3 * time.Second
)

// desk serves the channels of one checkout. One goroutine works, one sends and one
// catches up, so that a stop word never waits for a post.
type desk struct {
	listener *listener
	root     string
	channels []string
	book     *book
	// arrived, posted and behind wake those three.
	arrived, posted, behind chan struct{}
	// holdUntil is set while messages that were missed are being read.
	holdUntil atomic.Pointer[time.Time]

	// The rest belongs to the goroutine that works.
	checkout app.App
	// startAt is the soonest that a runner is started again.
	surveyAt, startAt time.Time
	// trouble is the last failure that the threads were told of, and warned the last that the log was.
	trouble, warned string
	// relaying is the id of the news that is being passed on.
	relaying string
}

func newDesk(l *listener, checkout app.App) (*desk, error) {
	b, err := openBook(checkout)
	d := &desk{
		listener: l, root: checkout.Root(), book: b, checkout: checkout,
		arrived: make(chan struct{}, 1), posted: make(chan struct{}, 1), behind: make(chan struct{}, 1),
	}
	return d, errors.Join(err, checkout.Subscribe())
}

// serve adds a channel. What was said there before goal first came is not for it.
func (d *desk) serve(channel string) error {
	d.channels = append(d.channels, channel)
	return d.book.change(func(p *pages) {
		if p.Since[channel] == "" {
			p.Since[channel] = timestamp(time.Now())
		}
	})
}

func (d *desk) serves(t thread) bool { return slices.Contains(d.channels, t.Channel) }

// open reads the personal defaults afresh, which an [app.App] does only once.
func (d *desk) open(emit event.Sink) (app.App, error) {
	caller := d.listener.caller
	caller.Emit = emit
	return app.Open(d.root, caller)
}

func wake(sleeper chan struct{}) {
	select {
	case sleeper <- struct{}{}:
	default:
	}
}

// accept stores a message that is new, and is from someone who is heard. Of anyone else's it
// keeps only the key, so that it is not acted on when they are listed later.
func (d *desk) accept(m message) error {
	chatter := m.Deed == wrote && m.TS == m.Thread && !mentions(m.Text, d.listener.client.user)
	if chatter {
		return nil
	}
	heard, err := hears(m)
	if err != nil {
		return err
	}
	defer wake(d.arrived)
	return d.book.change(func(p *pages) {
		if _, seen := p.Seen[m.key()]; heard && !seen {
			p.Inbox = append(p.Inbox, m)
			slices.SortStableFunc(p.Inbox, func(a, b message) int { return strings.Compare(a.At, b.At) })
		}
		p.Seen[m.key()] = m.At
	})
}

// hears lets any deletion through. Slack does not say whose it is, and it can only stop work.
func hears(m message) (bool, error) {
	if m.Deed == deleted {
		return true, nil
	}
	return app.Heeds(m.User)
}

func (d *desk) work(ctx context.Context) {
	for ctx.Err() == nil {
		d.warn(ctx, d.survey(ctx))
		m, waiting, err := d.next()
		if waiting && err == nil {
			// A signal lets it finish, since half an act could not be taken up again.
			err = d.handle(context.WithoutCancel(ctx), m)
		}
		d.warn(ctx, err)
		if waiting && err == nil {
			continue
		}
		select {
		case <-ctx.Done():
		case <-d.arrived:
		case <-time.After(newsEvery):
		}
	}
}

// warn logs a failure, unless it is the last one over again.
func (d *desk) warn(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil && err.Error() != d.warned {
		d.warned = err.Error()
		d.listener.log.Warn("%s: %v", d.root, err)
	}
}

// next returns the oldest message as it was, and marks it as begun.
func (d *desk) next() (m message, waiting bool, err error) {
	d.book.read(func(p *pages) { waiting = len(p.Inbox) > 0 })
	hold := d.holdUntil.Load()
	held := hold != nil && time.Now().Before(*hold)
	if !waiting || held {
		return m, false, nil
	}
	err = d.book.change(func(p *pages) {
		m = p.Inbox[0]
		p.Inbox[0].Begun = true
	})
	return m, true, err
}

func (d *desk) handle(ctx context.Context, m message) error {
	err := d.act(ctx, m)
	d.surveyAt = time.Time{}
	return errors.Join(err, d.book.change(func(p *pages) {
		p.Inbox = slices.DeleteFunc(p.Inbox, func(other message) bool { return other.key() == m.key() })
	}))
}

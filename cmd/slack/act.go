package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"goal/core/app"
	"goal/core/config"
	"goal/core/event"
	"goal/core/rules"
	"goal/core/text"
)

// errand is one message that is being acted on.
type errand struct {
	desk     *desk
	checkout app.App
	message  message
	// here is the message's thread, as it was.
	here thread

	mu sync.Mutex
	// told is the reply so far: what the checkout has said, and then the errand's own words.
	told []string
}

// act does what a message asks, and replies. Its error is one that the thread could not be told of.
func (d *desk) act(ctx context.Context, m message) (err error) {
	if heard, err := hears(m); !heard || !slices.Contains(d.channels, m.Channel) {
		return err
	}
	if m.Deed == flagged && m.Thread == "" {
		m.Thread, err = d.threadOf(ctx, m)
		if m.Thread == "" {
			return err
		}
	}
	e := &errand{desk: d, message: m, here: d.book.at(m.Channel, m.Thread)}
	e.checkout, err = d.open(e.hear)
	switch {
	case err != nil:
	case m.Deed == deleted:
		return e.abandon(ctx)
	case m.Deed == flagged:
		err = e.obeyFlag(ctx)
	default:
		err = e.follow(ctx, readRequest(m.Text, d.listener.client.user))
	}
	if err != nil {
		e.tell("%s", rules.StopFor(err).Text)
	}
	return d.say(e.here, strings.Join(e.told, "\n"))
}

// threadOf finds the thread of a message that was reacted to. If Slack cannot say, the next catching up will.
func (d *desk) threadOf(ctx context.Context, m message) (string, error) {
	itself := func(t thread) bool { return t.Channel == m.Channel && (t.TS == m.TS || t.CardTS == m.TS) }
	if t, known := d.book.find(itself); known {
		return t.TS, nil
	}
	ctx, cancel := context.WithTimeout(ctx, longestHold)
	defer cancel()
	found, err := d.listener.client.replies(ctx, m.Channel, m.TS)
	if len(found) > 0 {
		return found[0].ThreadTimestamp, nil
	}
	d.fallBehind()
	return "", err
}

func (e *errand) hear(said event.Event) {
	if said.Kind == event.Notice || said.Kind == event.Warning {
		e.tell("%s", said.Text)
	}
}

func (e *errand) tell(format string, args ...any) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.told = append(e.told, fmt.Sprintf(format, args...))
}

func (e *errand) follow(ctx context.Context, r request) error {
	// In "stop that" or "clear enough", the second word is no name, and the whole is for the agent.
	if r.verb.takesName() && r.rest != "" && e.here.Name != "" && !slices.Contains(e.checkout.Names(), r.rest) {
		r.verb = ""
	}
	if !r.addressed && !e.overhears(r) {
		return nil
	}
	// Stopping twice does no harm.
	if e.message.Begun && r.verb != verbStop {
		e.tell("The listener died while it acted on this. See %s, and say it again if need be.", e.desk.command("list"))
		return nil
	}
	e.desk.listener.log.Notice("%s in %s: %s", e.message.User, e.message.Channel, text.Line(r.whole, 80))
	switch r.verb {
	case verbSet:
		return e.set(ctx, r.rest)
	case verbLoop:
		return e.loop(ctx, config.KindLoop, r.rest)
	case verbSchedule:
		return e.loop(ctx, config.KindSchedule, r.rest)
	case verbRemind:
		return e.remind(ctx, r.rest)
	case verbList:
		return e.list()
	case verbHelp:
		e.tell("%s", e.desk.help())
		return nil
	case verbStop:
		return e.stop(ctx, r.rest)
	case verbStatus:
		return e.status(r.rest)
	case verbPause:
		return e.on(ctx, r.rest, e.pause)
	case verbResume:
		return e.on(ctx, r.rest, e.resume)
	case verbClear:
		return e.clear(ctx, r.rest)
	case verbApprove:
		return e.on(ctx, r.rest, e.approve)
	}
	return e.reply(ctx, r.whole)
}

// overhears reports whether a reply with no mention is for the agent. People talk among
// themselves in a loop's thread, so there only the answer to a question is.
func (e *errand) overhears(r request) bool {
	if r.aside || r.whole == "" || !e.here.live() {
		return false
	}
	if e.here.hasGoal() {
		o, _ := e.checkout.Overview(e.here.Name) // Speaking to a broken goal says what is wrong with it.
		return len(o.Goals) == 0 || o.Goals[0].Status != rules.AwaitingMerge
	}
	pending, _ := e.checkout.Pending(e.here.Name) // A broken loop asks nothing.
	return pending.Answer
}

// attend notes who has asked for work in a thread, which then gets a runner.
func (e *errand) attend(t thread, alter func(*thread)) error {
	e.desk.startAt, e.desk.trouble = time.Time{}, ""
	return e.desk.book.edit(t, func(t *thread) {
		t.Author, t.Attended = e.message.User, true
		t.From = cmp.Or(t.From, e.message.TS)
		if alter != nil {
			alter(t)
		}
	})
}

func (e *errand) obeyFlag(ctx context.Context) error {
	if e.here.Name == "" && !e.here.busy() {
		return nil
	}
	noted := e.desk.book.edit(e.here, func(t *thread) { t.Flagged = append(slices.Clip(t.Flagged), e.message.TS) })
	mayPrecede := e.message.Undated && e.message.TS < e.here.From
	if mayPrecede || !e.here.busy() {
		return noted
	}
	return errors.Join(noted, e.stop(ctx, ""))
}

// abandon stops the work of a thread whose first message is gone. A post to it would land in the channel.
func (e *errand) abandon(ctx context.Context) (err error) {
	if e.here.busy() {
		err = e.stop(ctx, "")
	}
	return errors.Join(err, e.desk.book.change(func(p *pages) {
		p.Threads = slices.DeleteFunc(p.Threads, func(t thread) bool { return t.ID == e.here.ID })
	}))
}

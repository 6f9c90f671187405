package turn

import (
	"context"
	"crypto/rand"
	"sync"
	"time"

	"goal/core/config"
	"goal/core/rules"
	"goal/core/workspace"
	"goal/plugins"
)

// heartbeat is how often a turn's spending is saved, and how late an edit that
// raised no file event is noticed.
const heartbeat = time.Second

// Directive is what the files ask of a running turn.
type Directive struct {
	// Stop is why the turn must be interrupted.
	Stop error
	// Steer is news for the agent that the next prompt would carry anyway.
	Steer []string
}

// watchdog meters a turn, passes on what the user says, and ends its context
// when the files call for it.
type watchdog struct {
	store   *workspace.Store
	ctx     context.Context // It is the turn's context, which the watchdog exists to end.
	cancel  context.CancelCauseFunc
	ended   chan struct{}
	stopped chan struct{}
	poke    chan struct{}
	name    string
	// budgeted is set when each report of usage calls for a look at the limits.
	budgeted bool

	mu sync.Mutex
	// clock is when time was last booked. It is zero until the work begins.
	clock time.Time
	// spent is the open exchange's usage so far, and unbooked what is not in the record yet.
	spent, unbooked plugins.Usage
	thread          string
	messages        chan plugins.Message
	sent            map[string]bool
}

func (p *Pipeline) watchdog(
	ctx context.Context,
	name string,
	limits config.Limits,
	watch func(*workspace.View) Directive,
) *watchdog {
	d := &watchdog{
		store: p.Workspace.Store, name: name, ended: make(chan struct{}), poke: make(chan struct{}, 1),
		stopped:  make(chan struct{}),
		budgeted: limits.MaxCost > 0 || limits.MaxTokens > 0,
	}
	d.ctx, d.cancel = context.WithCancelCause(ctx)
	look := func(tx *workspace.Tx) error {
		p.Announcer.Announce(tx.View, p.Emit)
		return d.look(tx, watch)
	}
	changed := p.Watcher.Changed()
	go d.showLife()
	go func() {
		defer close(d.ended)
		ticker := time.NewTicker(heartbeat)
		defer ticker.Stop()
		for {
			select {
			case <-d.ctx.Done():
				return
			case <-changed:
			case <-ticker.C:
			case <-d.poke:
			}
			changed = p.Watcher.Changed()
			if err := p.Workspace.Update(look); err != nil {
				d.cancel(err)
			}
		}
	}()
	return d
}

// showLife goes on while an interrupted agent winds down, so that a crash is dated to the second.
func (d *watchdog) showLife() {
	for beat := time.Tick(heartbeat); ; {
		select {
		case <-d.stopped:
			return
		case <-beat:
			d.store.KeepFlying()
		}
	}
}

func (d *watchdog) stop() {
	d.cancel(nil)
	close(d.stopped)
	<-d.ended
}

func (d *watchdog) look(tx *workspace.Tx, watch func(*workspace.View) Directive) error {
	if err := d.book(tx); err != nil {
		return err
	}
	directive := watch(tx.View)
	if directive.Stop != nil {
		return directive.Stop
	}
	return d.pass(directive.Steer)
}

func (d *watchdog) startClock() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.clock = time.Now()
}

// book adds to the record what has been spent since it was last called.
func (d *watchdog) book(tx *workspace.Tx) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.clock.IsZero() {
		return nil
	}
	now := time.Now()
	spent := rules.Counters{Seconds: now.Sub(d.clock).Seconds(), Tokens: d.unbooked.Tokens, Cost: d.unbooked.Cost}
	d.clock, d.unbooked = now, plugins.Usage{}
	return tx.Book(d.name, rules.Spent{Counters: spent})
}

// close books what is left and stops the clock, so that the record matches what is committed.
func (d *watchdog) close(tx *workspace.Tx) error {
	err := d.book(tx)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.clock = time.Time{}
	return err
}

// spend takes an exchange's total so far. Its last total may correct an
// estimate, but an empty one, as after a failure, takes nothing back.
func (d *watchdog) spend(total plugins.Usage, last bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if total.Tokens > 0 || total.Cost > 0 {
		d.unbooked.Tokens += total.Tokens - d.spent.Tokens
		d.unbooked.Cost += total.Cost - d.spent.Cost
		d.spent = total
	}
	if last {
		d.spent, d.messages = plugins.Usage{}, nil
	} else if d.budgeted {
		d.nudge()
	}
}

func (d *watchdog) nudge() {
	select {
	case d.poke <- struct{}{}:
	default:
	}
}

// steer returns the channel of what is said to a thread from now on.
func (d *watchdog) steer(thread string, inPrompt []string) <-chan plugins.Message {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.thread, d.messages, d.sent = thread, make(chan plugins.Message, 64), map[string]bool{}
	for _, id := range inPrompt {
		d.sent[id] = true
	}
	return d.messages
}

func (d *watchdog) pass(news []string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.messages == nil {
		return nil
	}
	thread, err := d.store.Thread(d.thread)
	for _, item := range news {
		thread.Inbox = append(thread.Inbox, workspace.Message{ID: rand.Text(), Text: item})
	}
	for _, message := range thread.Inbox {
		if !d.sent[message.ID] && len(d.messages) < cap(d.messages) {
			d.sent[message.ID] = true
			d.messages <- plugins.Message{ID: message.ID, Text: message.Text}
		}
	}
	return err
}

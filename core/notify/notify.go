// Package notify tells people who are away what became of their goals and loops:
// through a command, a webhook and the desktop. A notice is sent in the background,
// again only if the server asks for that, and its failure is only ever a warning.
package notify

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"goal/core/config"
)

const (
	// queueLength is how many notices may wait for one slow destination.
	queueLength = 64
	// sendTimeout is how long one notice may take.
	sendTimeout = 15 * time.Second
	// closeWait is how long Close waits for notices to leave.
	closeWait = 5 * time.Second
	// lastAnswerWait is how long Close waits to hear whether a server wants a notice again.
	lastAnswerWait = time.Second
	// answerWait is how long anything else waits for a notice that has left or been cut off.
	answerWait = 200 * time.Millisecond
)

// deliver takes a notice to one destination. It may call handedOver early, once
// the notice has left and only an answer is awaited.
type deliver func(ctx context.Context, notice Notice, handedOver func()) error

type destination struct {
	name    string
	deliver deliver
	queue   chan Notice
	pause   *Pause
}

// Notifier sends notices, in order, to each destination independently of the
// others. Its methods may be called from any goroutine.
type Notifier struct {
	destinations []destination
	cancel       context.CancelFunc
	// unsent counts notices that have not left, and workers the goroutines that send them.
	unsent, workers sync.WaitGroup

	mu     sync.Mutex
	closed bool

	warnMu sync.Mutex
	warn   func(error)
}

// New returns a Notifier for the destinations in cfg. run runs the user's command
// through the shell, with env added to the environment. warn is told of failures,
// one at a time, from other goroutines, and never after Close has returned.
func New(
	cfg config.Notify,
	run func(ctx context.Context, script string, env []string, stdin string) error,
	warn func(error),
) *Notifier {
	ctx, cancel := context.WithCancel(context.Background())
	n := &Notifier{cancel: cancel, warn: warn}
	if cfg.Command != "" {
		n.start(ctx, "command", func(ctx context.Context, notice Notice, _ func()) error {
			return run(ctx, cfg.Command, notice.environment(), notice.title()+"\n"+notice.body()+"\n")
		})
	}
	if cfg.WebhookEnv != "" {
		n.start(ctx, "webhook", webhook(cfg.WebhookEnv))
	}
	if cfg.Desktop {
		n.start(ctx, "desktop", desktop)
	}
	return n
}

func (n *Notifier) start(ctx context.Context, name string, deliver deliver) {
	d := destination{name, deliver, make(chan Notice, queueLength), new(Pause)}
	n.destinations = append(n.destinations, d)
	n.workers.Go(func() {
		for notice := range d.queue {
			left, answered := make(chan struct{}), make(chan struct{})
			n.workers.Go(func() {
				defer close(answered)
				n.attempt(ctx, d, notice, left)
			})
			<-left
			n.unsent.Done()
			// Waiting for the answer keeps notices in order, which is not worth a long delay.
			select {
			case <-answered:
			case <-time.After(answerWait):
			}
			if d.pause.left() > 0 {
				<-answered
			}
		}
	})
}

// attempt closes left once the notice has been handed over or has failed.
func (n *Notifier) attempt(ctx context.Context, d destination, notice Notice, left chan struct{}) {
	handedOver := sync.OnceFunc(func() { close(left) })
	defer handedOver()
	var err error
	for range mostTries {
		err = d.try(ctx, notice, handedOver)
		busy, again := errors.AsType[busyError](err)
		if !again {
			break
		}
		d.pause.Extend(busy.pause)
	}
	if err != nil {
		n.report(d, err)
	}
}

// try sends a notice once. To be cut off after it has left is no failure.
func (d destination) try(ctx context.Context, notice Notice, handedOver func()) error {
	var left atomic.Bool
	err := d.pause.Wait(ctx)
	if err == nil {
		limited, cancel := context.WithTimeout(ctx, sendTimeout)
		defer cancel()
		err = d.deliver(limited, notice, func() {
			left.Store(true)
			handedOver()
		})
	}
	switch {
	case err == nil, ctx.Err() == nil:
		return err
	case left.Load():
		return nil
	}
	return errors.New("gave up on a notice that had not left when the run ended")
}

func (n *Notifier) report(d destination, err error) {
	n.warnMu.Lock()
	defer n.warnMu.Unlock()
	if n.warn != nil {
		n.warn(fmt.Errorf("notify %s: %w", d.name, err))
	}
}

// Send queues a notice and returns at once. After Close it does nothing.
func (n *Notifier) Send(notice Notice) {
	notice = notice.plain()
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.closed {
		return
	}
	for _, d := range n.destinations {
		n.unsent.Add(1)
		select {
		case d.queue <- notice:
		default:
			n.unsent.Done()
			n.workers.Go(func() { n.report(d, errors.New("dropped a notice because too many are waiting")) })
		}
	}
}

// Close gives queued notices a few seconds to leave, after any short pause that a
// server has asked for, and then cuts them off.
func (n *Notifier) Close() {
	n.mu.Lock()
	wasClosed := n.closed
	n.closed = true
	n.mu.Unlock()
	if wasClosed {
		return
	}
	for _, d := range n.destinations {
		close(d.queue)
	}
	if waitFor(&n.unsent, closeWait) {
		waitFor(&n.workers, lastAnswerWait)
	}
	for _, d := range n.destinations {
		if end := d.pause.end(); time.Until(end) <= closingPause && time.Since(end) < closeWait {
			waitFor(&n.workers, time.Until(end)+closeWait)
		}
	}
	n.cancel()
	waitFor(&n.workers, answerWait)

	n.warnMu.Lock()
	defer n.warnMu.Unlock()
	n.warn = nil
}

func waitFor(group *sync.WaitGroup, limit time.Duration) bool {
	done := make(chan struct{})
	go func() {
		group.Wait()
		close(done)
	}()
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}

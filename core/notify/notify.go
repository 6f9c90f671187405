// Package notify tells people who are away what became of their goals and loops:
// through a command, a webhook and the desktop. A notice is tried once, in the
// background, and its failure is only ever a warning.
package notify

import (
	"context"
	"errors"
	"fmt"
	"sync"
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
	// answerWait is how long anything waits for a notice that has left or been cut off.
	answerWait = 200 * time.Millisecond
)

// deliver takes a notice to one destination. It may call handedOver early, once
// the notice has left and only an answer is awaited.
type deliver func(ctx context.Context, notice Notice, handedOver func()) error

type destination struct {
	name    string
	deliver deliver
	queue   chan Notice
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
func New(cfg config.Notify, run func(ctx context.Context, script string, env []string, stdin string) error, warn func(error)) *Notifier {
	ctx, cancel := context.WithCancel(context.Background())
	n := &Notifier{cancel: cancel, warn: warn}
	if cfg.Command != "" {
		n.start(ctx, "command", func(ctx context.Context, notice Notice, _ func()) error {
			return run(ctx, cfg.Command, notice.environment(), notice.title()+"\n"+notice.Text+"\n")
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
	d := destination{name, deliver, make(chan Notice, queueLength)}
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
		}
	})
}

// attempt closes left once the notice has been handed over or has failed.
func (n *Notifier) attempt(ctx context.Context, d destination, notice Notice, left chan struct{}) {
	handedOver := sync.OnceFunc(func() { close(left) })
	defer handedOver()
	limited, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	err := limited.Err()
	if err == nil {
		err = d.deliver(limited, notice, handedOver)
	}
	if err != nil && ctx.Err() != nil {
		select {
		case <-left:
			return
		default:
			err = errors.New("gave up on a notice that had not left when the run ended")
		}
	}
	if err != nil {
		n.report(d, err)
	}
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

// Close gives queued notices a few seconds to leave, and then cuts them off.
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
		waitFor(&n.workers, answerWait)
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

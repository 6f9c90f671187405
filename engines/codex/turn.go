package codex

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"goal/plugins"
	"goal/plugins/idle"
)

const (
	// stopGrace is how long Codex gets to end a turn or its commands before its
	// process is ended instead. It normally takes about 10 ms.
	stopGrace = 700 * time.Millisecond
	// accountPatience is how long a turn waits for the account to tell its limits.
	accountPatience = 3 * time.Second
	// maxRefusals bounds how often one turn goes on after a patch to a read-only path.
	maxRefusals = 3
)

// turn runs as many of Codex's turns as it takes to get one answer.
func (t *thread) turn(ctx context.Context, turn plugins.Turn, emit func(plugins.Event)) (plugins.Result, error) {
	// overdue outlives ctx, since an interrupt is itself an exchange with Codex.
	overdue, expire := context.WithCancel(context.WithoutCancel(ctx))
	defer expire()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(stopGrace, expire) })()

	s := newStream(t, emit)
	// A new conversation knows nothing of what the last one found out about credits.
	if !t.allowance.asked && !t.session.AllowOverage {
		t.askAccount()
		t.awaitAccount(ctx, s)
	}
	prompt, compacted, askedAgain, refusals := turn.Prompt, false, false, 0
	for {
		if now := time.Now(); t.overspends(now) {
			return plugins.Result{}, t.allowance.overageFault(now)
		}
		err := t.run(ctx, overdue, s, prompt, turn.Steer)
		if errors.Is(err, context.Canceled) {
			t.close()
		} else if err != nil {
			return plugins.Result{}, err
		}
		switch {
		case ctx.Err() != nil:
			return s.result(true), nil
		case t.stopped:
			return s.outcome(time.Now())
		case s.end.Error.Info.Code == contextWindowExceeded && !compacted:
			// Codex compacts the thread at the start of its next turn.
			prompt, compacted = turn.Prompt, true
		case rejected(s.end.Error) && !askedAgain:
			s.say(plugins.EventNotice, "The request was rejected. Asking once more: "+s.end.Error.String())
			prompt, askedAgain = "The last request failed. Carry on.", true
		case s.refused != "" && s.end.Status == "interrupted" && refusals < maxRefusals:
			prompt = "That patch was not applied: " + s.refused + " is read-only. Carry on without changing it."
			refusals++
		default:
			return s.outcome(time.Now())
		}
	}
}

// run plays one of Codex's turns into s.
func (t *thread) run(ctx, overdue context.Context, s *stream, prompt string, steer <-chan plugins.Message) error {
	start := turnParams{
		ThreadID:          t.id,
		Input:             input(prompt),
		AdditionalContext: t.allowed.note(),
		Collaboration:     t.leavePlanning,
	}
	if !t.session.Prose {
		start.OutputSchema = json.RawMessage(plugins.ReportSchema)
	}
	started, err := call[struct{ Turn turnState }](overdue, t.conn, "turn/start", start)
	if err != nil {
		return startFault(err)
	}
	t.leavePlanning = nil
	s.begin(started.Turn.ID)
	t.flushBacklog(s)
	defer s.idle.Busy()

	for interrupted := false; s.end.Status == ""; {
		if t.allowance.mustAsk() && !t.session.AllowOverage {
			t.askAccount()
		}
		// Codex takes steering and interrupts only once the turn has begun.
		var cancelled <-chan struct{}
		var said <-chan plugins.Message
		if s.begun && !interrupted {
			if interrupted = ctx.Err() != nil || s.mustStop(); interrupted {
				send(t.conn, "turn/interrupt", turnParams{ThreadID: t.id, TurnID: s.turnID})
				continue
			}
			cancelled, said = ctx.Done(), steer
		}
		select {
		case <-overdue.Done():
			return overdue.Err()
		case <-cancelled:
		case <-s.idle.Due():
			s.idle.Check(t.mark())
		case m, open := <-said:
			if !open {
				steer = nil
				continue
			}
			// Unlike turn/start, this fails when the turn has just ended, and starts no other.
			s.steering[m.ID] = true
			send(t.conn, "turn/steer", turnParams{
				ThreadID: t.id, ExpectedTurnID: s.turnID, MessageID: m.ID, Input: input(m.Text),
			})
		case line, open := <-t.process.Lines:
			if err := t.feed(s, line, open); err != nil {
				return err
			}
		}
	}
	// A turn that was cut short may have started a command that it never announced.
	if len(s.running) > 0 || s.end.Status != "completed" || s.haunted {
		t.endCommands(overdue, s)
	}
	t.awaitAccount(ctx, s)
	return nil
}

func (t *thread) askAccount() {
	t.allowance.question = send(t.conn, "account/rateLimits/read", struct{}{})
	t.allowance.asked = true
}

// awaitAccount waits a little for the answer that decides whether another turn may begin.
func (t *thread) awaitAccount(ctx context.Context, s *stream) {
	patient, cancel := context.WithTimeout(ctx, accountPatience)
	defer cancel()
	_ = t.feedWhile(patient, s, func() bool { return t.allowance.question != "" }) // The next turn reads a late one.
}

func (t *thread) feedWhile(ctx context.Context, s *stream, waiting func() bool) error {
	var err error
	for err == nil && waiting() {
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case line, open := <-t.process.Lines:
			err = t.feed(s, line, open)
		}
	}
	return err
}

// endCommands kills the commands that Codex lets outlive a turn.
func (t *thread) endCommands(ctx context.Context, s *stream) {
	ctx, cancel := context.WithTimeout(ctx, stopGrace)
	defer cancel()
	_, err := call[struct{}](ctx, t.conn, "thread/backgroundTerminals/clean", turnParams{ThreadID: t.id})
	t.flushBacklog(s)
	if err == nil {
		err = t.feedWhile(ctx, s, func() bool { return len(s.running) > 0 })
	}
	if err != nil || s.haunted {
		t.stop() // Codex ends its scripts and commands as it exits, and the next turn resumes the thread.
	}
	// Codex reports a command as ended once it has signalled the sandbox's outer
	// process. What runs inside can still write until the kernel has passed that on.
	for ctx.Err() == nil && idle.Commands(t.mark()) {
		time.Sleep(time.Millisecond)
	}
	t.removeMountPoints()
}

func (t *thread) feed(s *stream, line []byte, open bool) error {
	m, err := t.receive(line, open)
	if err == nil {
		s.apply(m)
	}
	return err
}

func (t *thread) flushBacklog(s *stream) {
	for _, m := range t.backlog {
		s.apply(m)
	}
	t.backlog = nil
}

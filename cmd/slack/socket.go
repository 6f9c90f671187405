package slack

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"

	"goal/core/text"
)

// listen keeps a socket open, and hands what comes to the desks. It does no work, so that every ack is prompt.
func (l *listener) listen(ctx context.Context) error {
	socket, ended := socketmode.New(l.client.api), make(chan error, 1)
	go func() { ended <- socket.RunContext(ctx) }()
	for {
		select {
		case err := <-ended:
			return refusedAppToken(err)
		case e := <-socket.Events:
			if ctx.Err() == nil {
				l.receive(ctx, socket, e)
			}
		}
	}
}

func refusedAppToken(err error) error {
	if refusal(err) == "" {
		return err
	}
	return fmt.Errorf("%s was refused (%w): make another, with connections:write", appTokenVariable, err)
}

func (l *listener) receive(ctx context.Context, socket *socketmode.Client, e socketmode.Event) {
	request := e.Request
	switch data := e.Data.(type) {
	case *slack.ConnectionErrorEvent:
		l.log.Warn("No connection, so trying again in %v: %v", data.Backoff, data.ErrorObj)
	case *socketmode.ErrorBadMessage:
		// An event that the library does not know needs its ack all the same.
		_ = json.Unmarshal(data.Message, &request) // What is no envelope needs none.
	}
	switch {
	case request == nil:
	case request.Type == socketmode.RequestTypeHello:
		l.log.Notice("Listening as @%s in %s.", l.client.name, text.Count(len(l.desks), "channel"))
		for _, d := range l.desks {
			d.fallBehind()
		}
	case request.EnvelopeID != "":
		// With no ack, Slack sends again what could not be stored.
		if err := l.store(request.Payload); err != nil {
			l.log.Warn("%v", err)
			return
		}
		_ = socket.AckCtx(ctx, request.EnvelopeID, nil) // It fails only as the listener ends.
	}
}

func (l *listener) store(payload json.RawMessage) error {
	m, matters := fromEvent(payload)
	d := l.desks[m.Channel]
	if !matters || d == nil {
		return nil
	}
	err := d.accept(m)
	if err != nil {
		d.fallBehind()
	}
	return err
}

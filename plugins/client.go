package plugins

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/hashicorp/go-plugin"

	"goal/plugins/internal/wire"
)

const (
	// interruptGrace is short because a pause must stop a turn within two seconds.
	interruptGrace = time.Second
	shutdownGrace  = 1200 * time.Millisecond
	closeTimeout   = 5 * time.Second
	// exitGrace lets an engine that dropped its connection finish exiting, so
	// that the error can give its own status.
	exitGrace = 500 * time.Millisecond
)

// Client is an [Engine] in another process. Kill and Alive may be called at any
// time from any goroutine.
type Client struct {
	process  *process
	protocol plugin.ClientProtocol
	service  wire.EngineClient
	shutdown sync.Once
}

var _ Engine = (*Client)(nil)

// Alive reports whether the engine can still take calls. One that crashed or
// ignored an interrupt cannot.
func (c *Client) Alive() bool {
	select {
	case <-c.process.exited:
		return false
	default:
		return true
	}
}

// Kill has the engine close its agent and exit, uses force after a little over
// a second, and returns when the process has gone.
func (c *Client) Kill() {
	c.shutdown.Do(func() {
		defer time.AfterFunc(shutdownGrace, c.process.kill).Stop()
		_ = c.protocol.Close() // The engine hangs up without answering.
		<-c.process.exited
	})
}

// Describe implements [Engine].
func (c *Client) Describe(ctx context.Context, settings Settings) (Info, error) {
	reply, err := c.service.Describe(ctx, encodeSettings(settings))
	if err != nil {
		return Info{}, c.callFailed(ctx, err)
	}
	return decodeInfo(reply), decodeFailure(reply.GetFailure())
}

// Open implements [Engine].
func (c *Client) Open(ctx context.Context, session Session) (Opened, error) {
	reply, err := c.service.Open(ctx, encodeSession(session))
	if err != nil {
		return Opened{}, c.callFailed(ctx, err)
	}
	return decodeOpened(reply), decodeFailure(reply.GetFailure())
}

// Close implements [Engine]. The engine's process stays, for another Open.
func (c *Client) Close() error {
	if !c.Alive() {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	reply, err := c.service.Close(ctx, &wire.CloseRequest{})
	if err != nil {
		return c.broken(err)
	}
	return decodeFailure(reply.GetFailure())
}

// Turn implements [Engine]. It calls emit on the caller's goroutine. An engine
// that does not answer an interrupt within a second is killed, and the turn
// still counts as interrupted.
func (c *Client) Turn(ctx context.Context, turn Turn, emit func(Event)) (Result, error) {
	if ctx.Err() != nil {
		return Result{Interrupted: true}, nil
	}
	// The stream outlives ctx, to carry the interrupt and the answer to it.
	live, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	var helpers sync.WaitGroup
	defer helpers.Wait()
	defer hangUp()
	helpers.Go(func() { c.enforceInterrupt(ctx, live) })

	var spent Usage
	stream, err := c.service.Turn(live)
	if err == nil {
		helpers.Go(func() { sendInput(ctx, stream, turn) })
	}
	for err == nil {
		var output *wire.TurnOutput
		output, err = stream.Recv()
		switch output := output.GetOutput().(type) {
		case *wire.TurnOutput_Event:
			event := decodeEvent(output.Event)
			if event.Kind == EventUsage {
				spent = event.Usage
			}
			emit(event)
		case *wire.TurnOutput_Result:
			return decodeResult(output.Result), nil
		case *wire.TurnOutput_Failure:
			return Result{}, decodeFailure(output.Failure)
		}
	}
	err = c.broken(err)
	if ctx.Err() != nil {
		return Result{Interrupted: true, Usage: spent}, nil
	}
	return Result{}, err
}

// enforceInterrupt kills the engine if live goes on for too long after ctx.
func (c *Client) enforceInterrupt(ctx, live context.Context) {
	select {
	case <-live.Done():
		return
	case <-ctx.Done():
	}
	select {
	case <-live.Done():
	case <-time.After(interruptGrace):
		c.process.kill()
	}
}

// sendInput writes the host's side of a turn. Recv reports why a send failed.
func sendInput(ctx context.Context, stream wire.Engine_TurnClient, turn Turn) {
	start := &wire.Start{Number: int64(turn.Number), Prompt: valid(turn.Prompt)}
	err := stream.Send(&wire.TurnInput{Input: &wire.TurnInput_Start{Start: start}})
	for err == nil {
		select {
		case <-stream.Context().Done():
			return
		case <-ctx.Done():
			_ = stream.Send(&wire.TurnInput{Input: &wire.TurnInput_Interrupt{Interrupt: &wire.Interrupt{}}})
			return
		case message, open := <-turn.Steer:
			if !open {
				turn.Steer = nil
				continue
			}
			steer := &wire.Message{Id: valid(message.ID), Text: valid(message.Text)}
			err = stream.Send(&wire.TurnInput{Input: &wire.TurnInput_Steer{Steer: steer}})
		}
	}
}

func (c *Client) callFailed(ctx context.Context, err error) error {
	// gRPC can notice a deadline a moment before ctx does.
	if deadline, ok := ctx.Deadline(); ok && !time.Now().Before(deadline) {
		<-ctx.Done()
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return c.broken(err)
}

// broken explains a failure of the transport, and leaves the engine dead.
func (c *Client) broken(err error) error {
	select {
	case <-c.process.exited:
		return fmt.Errorf("the engine exited %s", c.process.ending())
	case <-time.After(exitGrace):
		c.process.kill()
		return fmt.Errorf("the engine stopped answering: %w%s", err, c.process.lastWords())
	}
}

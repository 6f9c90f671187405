package acp

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"goal/plugins"
)

// cancelGrace leaves time to end the agent before the runner ends the engine.
const cancelGrace = 600 * time.Millisecond

// An agent that stops at a refused call is told to go on, up to mostDenials times in a turn.
const (
	afterDenial = "That call is not permitted, and nobody is here to approve it. Go on without it."
	mostDenials = 20
)

func (c *conversation) turn(ctx context.Context, prompt string, emit func(plugins.Event)) (plugins.Result, error) {
	if !c.conn.alive() && ctx.Err() == nil {
		if _, err := c.open(ctx); err != nil && ctx.Err() == nil {
			return plugins.Result{}, err
		}
	}
	if ctx.Err() != nil {
		return plugins.Result{Interrupted: true}, nil
	}
	if c.conn.resumes() {
		emit(plugins.Event{Kind: plugins.EventConversation, Text: c.session.Conversation})
	}
	if c.notice != "" {
		emit(plugins.Event{Kind: plugins.EventNotice, Text: c.notice})
		c.notice = ""
	}
	c.listener.begin(newTranscript(c.agent, c.session, emit), ctx.Done())
	stop, err := c.converse(ctx, compose(prompt, c.session.Prose))
	result := c.listener.end()
	if answer, ok := errors.AsType[*sdk.RequestError](err); ok {
		if err = c.agent.classify(answer); err == nil {
			err = fmt.Errorf("%s failed: %s", c.agent.title, words(answer))
		}
	}
	if err != nil {
		return plugins.Result{}, err
	}
	if stop != sdk.StopReasonEndTurn {
		result.Report, result.Interrupted = nil, stop == sdk.StopReasonCancelled
		if ctx.Err() == nil {
			emit(plugins.Event{
				Kind: plugins.EventNotice,
				Text: c.agent.title + " stopped early: " + strings.ReplaceAll(string(stop), "_", " "),
			})
		}
	}
	return result, nil
}

// converse sends a turn's prompt, and then whatever it takes to bring the agent to the turn's end.
func (c *conversation) converse(ctx context.Context, prompt string) (sdk.StopReason, error) {
	var refusals, denials, misreports int
	for text := prompt; ctx.Err() == nil; {
		response, err := c.prompt(ctx, text)
		stop, reply := response.StopReason, c.listener.answered(response.Usage)
		ended := stop == sdk.StopReasonEndTurn
		// Gemini CLI passes on a blocked request as an empty reply.
		blocked := ended && !reply.acted && c.agent.dialect == dialectGemini
		switch {
		case err != nil || stop == sdk.StopReasonCancelled:
			return stop, err
		case reply.failure != nil:
			return stop, reply.failure
		case stop == sdk.StopReasonMaxTokens && !reply.acted:
			return stop, fault(plugins.FaultLostConversation, "%s has no room left in this conversation", c.agent.title)
		case stop == sdk.StopReasonRefusal || reply.filtered || blocked:
			// A refusal whose cause is in the history would meet every later request too.
			if refusals++; refusals > 1 {
				return stop, fault(plugins.FaultLostConversation, "the model of %s keeps refusing to answer", c.agent.title)
			}
			text = prompt
		case ended && reply.denied && denials < mostDenials:
			denials++
			text = afterDenial
		case ended && reply.misreported && misreports == 0:
			misreports++
			text = reportAgain
		default:
			return stop, nil
		}
	}
	return sdk.StopReasonCancelled, nil
}

// prompt sends text and waits until the agent stops. When ctx ends it asks the
// agent to stop, and ends one that does not: the next turn resumes it.
func (c *conversation) prompt(ctx context.Context, text string) (sdk.PromptResponse, error) {
	var (
		conn     = c.conn
		id       = c.id()
		response sdk.PromptResponse
		err      error
		answered = make(chan struct{})
		// The answer to a cancelled prompt is the sign that its commands have ended.
		patient = context.WithoutCancel(ctx)
	)
	go func() {
		defer close(answered)
		request := sdk.PromptRequest{SessionId: id, Prompt: []sdk.ContentBlock{sdk.TextBlock(text)}}
		response, err = call[sdk.PromptResponse](patient, conn, sdk.AgentMethodSessionPrompt, request)
	}()
	select {
	case <-answered:
		return response, err
	case <-ctx.Done():
	}
	// An agent that has stopped reading must not hold up the interrupt.
	go func() {
		_ = conn.rpc.SendNotification(patient, sdk.AgentMethodSessionCancel, sdk.CancelNotification{SessionId: id})
	}()
	select {
	case <-answered:
	case <-time.After(cancelGrace):
		// Ending the agent would orphan its command. If that does not stop either,
		// the runner ends the engine with every process under it.
		if !c.listener.runsCommand() {
			conn.kill()
		}
		<-answered
	}
	return sdk.PromptResponse{StopReason: sdk.StopReasonCancelled, Usage: response.Usage}, nil
}

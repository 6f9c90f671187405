package acp

import (
	"context"
	"encoding/json"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"goal/plugins"
)

// listener takes what the agent sends of its own accord. Outside a turn it drops
// updates, such as the history that a load replays, and permits nothing.
type listener struct {
	mu sync.Mutex
	// turn is nil between turns.
	turn        *transcript
	interrupted <-chan struct{}
	// size is the last turn's meter.size.
	size int64
}

func (l *listener) begin(turn *transcript, interrupted <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	turn.meter.size = l.size
	l.turn, l.interrupted = turn, interrupted
}

// answered closes a prompt, and returns what came of it.
func (l *listener) answered(usage *sdk.Usage) reply {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.turn.answered(usage)
}

func (l *listener) runsCommand() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, tool := range l.turn.tools {
		if tool.kind == sdk.ToolKindExecute && !tool.ended {
			return true
		}
	}
	return false
}

func (l *listener) end() plugins.Result {
	l.mu.Lock()
	defer l.mu.Unlock()
	turn := l.turn
	l.turn, l.size = nil, turn.meter.size
	turn.endMessage()
	return turn.result
}

// hear takes a line of the agent's output, unless it is a request or a response.
func (l *listener) hear(line []byte) (taken bool) {
	var message struct {
		ID     json.RawMessage
		Method string
		Params json.RawMessage
	}
	if json.Unmarshal(line, &message) != nil {
		return true // A banner or a log line.
	}
	if message.ID != nil {
		return false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.turn == nil:
	case message.Method == sdk.ClientMethodSessionUpdate:
		l.update(message.Params)
	case message.Method == copilotEventMethod:
		l.turn.copilotEvent(message.Params)
	}
	return true
}

func (l *listener) update(params json.RawMessage) {
	l.turn.emit(plugins.Event{Kind: plugins.EventAlive})
	var notification sdk.SessionNotification
	// A subagent has a session of its own, and its words are not the agent's.
	if json.Unmarshal(params, &notification) == nil && string(notification.SessionId) == l.turn.session.Conversation {
		l.turn.update(notification.Update, params)
	}
}

// answer serves the agent's requests. It is offered no files and no terminal, so
// only a permission can be asked for.
func (l *listener) answer(_ context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	if method != sdk.ClientMethodSessionRequestPermission {
		return nil, sdk.NewMethodNotFound(method)
	}
	var request sdk.RequestPermissionRequest
	if err := json.Unmarshal(params, &request); err != nil {
		return nil, sdk.NewInvalidParams(err.Error())
	}
	return sdk.RequestPermissionResponse{Outcome: l.decide(request)}, nil
}

// decide never picks an option that lasts: the agent would save it in the user's
// settings and stop asking.
func (l *listener) decide(request sdk.RequestPermissionRequest) sdk.RequestPermissionOutcome {
	l.mu.Lock()
	defer l.mu.Unlock()
	cancelled := sdk.NewRequestPermissionOutcomeCancelled()
	if l.turn == nil {
		return cancelled
	}
	select {
	case <-l.interrupted:
		return cancelled
	default:
	}
	offered := map[sdk.PermissionOptionKind]sdk.PermissionOptionId{}
	for _, option := range request.Options {
		if _, seen := offered[option.Kind]; !seen {
			offered[option.Kind] = option.OptionId
		}
	}
	tool := l.turn.track(request.ToolCall)
	if id, ok := offered[sdk.PermissionOptionKindAllowOnce]; ok && permits(l.turn.session, tool) {
		l.turn.announce(tool)
		return sdk.NewRequestPermissionOutcomeSelected(id)
	}
	l.turn.deny(tool)
	if id, ok := offered[sdk.PermissionOptionKindRejectOnce]; ok {
		return sdk.NewRequestPermissionOutcomeSelected(id)
	}
	return cancelled
}

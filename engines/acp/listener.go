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
}

func (l *listener) begin(turn *transcript, interrupted <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.turn, l.interrupted = turn, interrupted
}

// misreported says whether the last message looks like a failed attempt at a report.
func (l *listener) misreported() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.turn.endMessage()
	return !l.turn.session.Prose && l.turn.result.Report == nil && attempt.MatchString(l.turn.result.Text)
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
	l.turn = nil
	turn.endMessage()
	return turn.result
}

func (l *listener) update(params json.RawMessage) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.turn == nil {
		return
	}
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

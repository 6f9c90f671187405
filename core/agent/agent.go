package agent

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"goal/core/config"
	"goal/core/engine"
	"goal/core/lifecycle"
	"goal/core/state"
	"goal/plugins"
)

// Agent is a running engine, and the conversation that it has open.
type Agent struct {
	Name string
	Info plugins.Info

	process  *engine.Process
	settings plugins.Settings
	// session is nil until a conversation is open.
	session *plugins.Session
	opened  plugins.Opened
	// used is set once the conversation has had a turn.
	used bool
	// thread is whose conversation it is, and hold the right to have it open.
	thread string
	hold   io.Closer
}

func sameSettings(a, b plugins.Settings) bool { return reflect.DeepEqual(a, b) }

// Can reports whether the engine has a capability.
func (a *Agent) Can(capability plugins.Capability) bool {
	return slices.Contains(a.Info.Capabilities, capability)
}

// Gives reports whether the engine enforces a mode.
func (a *Agent) Gives(mode plugins.Mode) bool { return slices.Contains(a.Info.Modes, mode) }

// Fits refuses, before any money is spent, a mode that the engine cannot give
// or a budget that it cannot measure.
func (a *Agent) Fits(mode plugins.Mode, limits config.Limits) error {
	switch {
	case !a.Gives(mode):
		modes := make([]string, len(a.Info.Modes))
		for i, m := range a.Info.Modes {
			modes[i] = string(m)
		}
		return lifecycle.Stopf(lifecycle.Invalid, "the %s engine cannot enforce %s mode, only %s: choose one of those "+
			"(--permission for a goal, --mode for a loop), or another engine", a.Name, mode, strings.Join(modes, ", "))
	case limits.MaxCost > 0 && !a.Can(plugins.CanCountCost):
		return lifecycle.Stopf(lifecycle.Invalid, "the %s engine does not report cost, so max_cost cannot be kept: use turns, max_time or max_tokens instead", a.Name)
	case limits.MaxTokens > 0 && !a.Can(plugins.CanCountTokens):
		return lifecycle.Stopf(lifecycle.Invalid, "the %s engine does not report tokens, so max_tokens cannot be kept: use turns or max_time instead", a.Name)
	}
	return nil
}

// Open makes session the open conversation, unless it is so already. It holds
// the thread, if one is named, for as long as the conversation stays open.
func (a *Agent) Open(ctx context.Context, session plugins.Session, store *state.Store, thread string) (err error) {
	session.Settings = a.settings
	// An empty id asks for a new conversation, which one that has been used is not.
	spent := session.Conversation == "" && a.used && a.Can(plugins.CanResume)
	if a.session != nil && reflect.DeepEqual(*a.session, session) && a.thread == thread && !spent {
		return nil
	}
	if a.session != nil {
		if err := a.process.Close(); err != nil {
			return err
		}
	}
	a.letGo()
	if a.thread = thread; thread != "" {
		if a.hold, err = store.HoldThread(thread); a.hold == nil {
			return cmp.Or[error](err, lifecycle.Stopf(lifecycle.NeedsPerson, "its conversation is open in `goal attach`: leave that, then `goal resume`"))
		}
	}
	opened, err := a.process.Open(ctx, session)
	if err == nil {
		a.session, a.opened = &session, opened
	}
	return err
}

func (a *Agent) letGo() {
	if a.hold != nil {
		_ = a.hold.Close()
	}
	a.session, a.used, a.hold = nil, false, nil
}

// Turn sends one message. When it returns, nothing that the agent started is still running.
func (a *Agent) Turn(ctx context.Context, turn plugins.Turn, emit func(plugins.Event)) (plugins.Result, error) {
	a.used = true
	defer a.process.Sweep()
	return a.process.Turn(ctx, turn, func(e plugins.Event) {
		if e.Kind == plugins.EventConversation {
			a.session.Conversation = e.Text
		}
		emit(e)
	})
}

// Terms says which agent, model and billing source the open conversation uses.
func (a *Agent) Terms() string {
	terms := []string{strings.TrimSpace(cmp.Or(a.Info.Agent, a.Name) + " " + a.opened.AgentVersion)}
	if a.opened.Model != "" {
		terms = append(terms, "model "+a.opened.Model)
	}
	if a.opened.Billing != "" {
		terms = append(terms, "billing: "+a.opened.Billing)
	}
	return fmt.Sprintf("%s, %s mode", strings.Join(terms, ", "), a.session.Mode)
}

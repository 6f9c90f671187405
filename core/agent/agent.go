package agent

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"time"

	"goal/core/rules"
	"goal/plugins"
)

// Agent is a running engine, and the conversation that it has open.
type Agent struct {
	Profile

	process *Process
	// session is nil until a conversation is open.
	session *plugins.Session
	opened  plugins.Opened
	// used is set once the conversation has had a turn.
	used bool
	// thread is whose conversation it is, and hold the right to have it open.
	thread string
	hold   io.Closer
}

// Hold takes the right to have a thread's conversation open, or returns nil while another process has it.
type Hold func(thread string) (io.Closer, error)

// Open makes session the open conversation, unless it is so already. It holds
// the thread, if one is named, for as long as the conversation stays open.
// patience is how long the agent may take to start.
func (a *Agent) Open(
	ctx context.Context,
	session plugins.Session,
	thread string,
	hold Hold,
	patience time.Duration,
) error {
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
	a.thread = thread
	if thread != "" {
		held, err := hold(thread)
		if held == nil {
			attached := rules.Stopf(rules.NeedsPerson,
				"its conversation is open in `goal attach`: leave that, then `goal resume`")
			return cmp.Or[error](err, attached)
		}
		a.hold = held
	}
	opened, err := within(ctx, patience, func(ctx context.Context) (plugins.Opened, error) {
		return a.process.Open(ctx, session)
	})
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

// Untested says so if the open conversation's agent is newer than any that its engine was tested with.
func (a *Agent) Untested() string {
	if a.opened.NewerThan == "" {
		return ""
	}
	return fmt.Sprintf("version %s is newer than %s, the newest that was tested: if it misbehaves, go back to that",
		a.opened.AgentVersion, a.opened.NewerThan)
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

// IsConfined reports whether the agent's commands are known to run in a sandbox in a mode.
func (a *Agent) IsConfined(mode plugins.Mode) bool {
	isOpen := a.session != nil && a.session.Mode == mode
	return slices.Contains(a.Info.Confined, mode) || (isOpen && a.opened.Confined)
}

// Reach is what the engine and the open conversation have told of the agent's sandbox and keys.
func (a *Agent) Reach() rules.Reach {
	return rules.Reach{Confined: a.opened.Confined, Keys: slices.Concat(a.Info.KeyVariables, a.opened.KeyVariables)}
}

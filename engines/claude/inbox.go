package claude

import (
	"fmt"
	"slices"

	"goal/plugins"
)

// inbox tracks the prompt and the steering messages on their way to the model.
//
// Claude Code hands a queued message to the model with the next tool result,
// and otherwise starts a turn for it. So steering is held back until a tool is
// running. A message that still misses the last tool result gets its turn, and
// ours lasts until that has ended too.
type inbox struct {
	held []plugins.Message
	// unanswered holds what was sent and has had no result, by the id it was sent with.
	unanswered map[string]*delivery
	// taken lists the ids of steering that the next request will carry.
	taken []string
}

type delivery struct {
	// steering is nil for the prompt.
	steering *plugins.Message
	started  bool
}

// running reports whether Claude Code is working on a message of ours.
func (i *inbox) running() bool {
	for _, d := range i.unanswered {
		if d.started {
			return true
		}
	}
	return false
}

// answer crosses off the messages that result is for, and reports whether there were any.
func (i *inbox) answer(result *output) bool {
	// A failure outside the model's loop may name no message.
	unnamedFailure := result.IsError && len(result.Answers) == 0 && result.Origin == nil
	before := len(i.unanswered)
	for id, d := range i.unanswered {
		if slices.Contains(result.Answers, id) || unnamedFailure && d.started {
			delete(i.unanswered, id)
		}
	}
	return len(i.unanswered) < before
}

func (t *turn) deliver(text string, steering *plugins.Message) {
	id := t.newID()
	t.inbox.unanswered[id] = &delivery{steering: steering}
	t.send(userInput(id, text))
}

func (t *turn) steer(message plugins.Message) {
	t.inbox.held = append(t.inbox.held, message)
	t.release()
}

func (t *turn) release() {
	if len(t.inbox.held) == 0 || t.stopping || !t.actions.leadToRequest() {
		return
	}
	for _, message := range t.inbox.held {
		t.deliver(message.Text, &message)
	}
	t.inbox.held = nil
}

func (t *turn) readLifecycle(out *output) {
	d := t.inbox.unanswered[out.Command]
	if d == nil || d.started {
		return
	}
	switch out.State {
	case "started":
		d.started = true
		if d.steering != nil {
			t.inbox.taken = append(t.inbox.taken, d.steering.ID)
		}
	case "cancelled", "discarded", "refused":
		delete(t.inbox.unanswered, out.Command)
		if d.steering == nil {
			t.fail(fmt.Errorf("the prompt was %s by Claude Code", out.State))
		}
	}
}

// acknowledge is called as a request leaves for the model.
func (t *turn) acknowledge() {
	for _, id := range t.inbox.taken {
		t.emit(plugins.Event{Kind: plugins.EventSteered, Text: id})
	}
	t.inbox.taken = nil
}

package acp

import (
	"encoding/json"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"goal/plugins"
)

// transcript turns the updates of one turn into events and a result.
type transcript struct {
	agent   agent
	session plugins.Session
	emit    func(plugins.Event)

	result    plugins.Result
	message   strings.Builder
	messageID sdk.MessageId
	tools     map[sdk.ToolCallId]*toolCall
}

func newTranscript(agent agent, session plugins.Session, emit func(plugins.Event)) *transcript {
	return &transcript{agent: agent, session: session, emit: emit, tools: map[sdk.ToolCallId]*toolCall{}}
}

func (t *transcript) update(update sdk.SessionUpdate, params json.RawMessage) {
	switch {
	case update.AgentMessageChunk != nil:
		t.addChunk(update.AgentMessageChunk)
		if slices.Contains(t.agent.capabilities, plugins.CanCountTokens) {
			t.countTokens(params)
		}
	case update.ToolCall != nil:
		c := update.ToolCall
		t.progress(sdk.ToolCallUpdate{
			ToolCallId: c.ToolCallId, Title: sdk.PatchSet(c.Title), Kind: sdk.PatchSet(c.Kind), Status: sdk.PatchSet(c.Status),
			Locations: sdk.PatchSet(c.Locations), RawInput: sdk.PatchSet(c.RawInput), Content: sdk.PatchSet(c.Content),
		})
	case update.ToolCallUpdate != nil:
		c := update.ToolCallUpdate
		t.progress(sdk.ToolCallUpdate{
			ToolCallId: c.ToolCallId, Title: c.Title, Kind: c.Kind, Status: c.Status,
			Locations: c.Locations, RawInput: c.RawInput, Content: c.Content,
		})
	}
}

func (t *transcript) addChunk(chunk *sdk.SessionUpdateAgentMessageChunk) {
	if id := chunk.MessageId; id != nil && *id != t.messageID {
		t.endMessage()
		t.messageID = *id
	}
	if text := chunk.Content.Text; text != nil {
		t.message.WriteString(text.Text)
	}
}

// countTokens reads the count that Qwen Code sends after each reply of the model.
func (t *transcript) countTokens(params json.RawMessage) {
	var notification struct {
		Update struct {
			Meta struct{ Usage *sdk.Usage } `json:"_meta"`
		}
	}
	if json.Unmarshal(params, &notification) != nil || notification.Update.Meta.Usage == nil {
		return
	}
	t.endMessage()
	usage := notification.Update.Meta.Usage
	t.result.Usage.Tokens += usage.InputTokens + usage.OutputTokens
	if usage.CachedReadTokens != nil {
		t.result.Usage.Tokens -= *usage.CachedReadTokens
	}
	t.emit(plugins.Event{Kind: plugins.EventUsage, Usage: t.result.Usage})
}

func (t *transcript) endMessage() {
	message := strings.TrimSpace(t.message.String())
	t.message.Reset()
	if message == "" {
		return
	}
	if !t.session.Prose {
		t.result.Report = readReport(message)
	}
	if t.result.Report == nil {
		t.result.Text = message
		t.emit(plugins.Event{Kind: plugins.EventText, Text: message})
	}
}

// track returns the call that update is about, brought up to date.
func (t *transcript) track(update sdk.ToolCallUpdate) *toolCall {
	tool := t.tools[update.ToolCallId]
	if tool == nil {
		t.endMessage()
		t.result.Report = nil // What is said before more work is not the last word.
		tool = &toolCall{}
		t.tools[update.ToolCallId] = tool
	}
	tool.apply(update)
	return tool
}

func (t *transcript) progress(update sdk.ToolCallUpdate) {
	tool := t.track(update)
	status, _ := update.Status.Value()
	if status == sdk.ToolCallStatusInProgress { // A pending call may not have its input yet.
		t.announce(tool)
	}
	if status != sdk.ToolCallStatusCompleted && status != sdk.ToolCallStatusFailed {
		return
	}
	tool.ended = true
	t.announce(tool)
	if tool.output != "" {
		t.emit(plugins.Event{Kind: plugins.EventOutput, Text: tool.output})
		tool.output = ""
	}
}

// announce gives a call its one line, unless there is nothing to say of it.
func (t *transcript) announce(tool *toolCall) {
	if event := tool.event(plugins.EventAction, t.session.Dir); !tool.announced && event.Text != "" {
		tool.announced = true
		t.emit(event)
	}
}

func (t *transcript) deny(tool *toolCall) {
	tool.announced, tool.ended = true, true
	t.emit(tool.event(plugins.EventDenied, t.session.Dir))
}

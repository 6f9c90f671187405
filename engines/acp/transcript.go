package acp

import (
	"encoding/json"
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
	meter     meter
	reply     reply
}

// reply is what has come of one of a turn's prompts.
type reply struct {
	// acted is set once the model has said or done anything.
	acted bool
	// denied is set while the last thing that it did was refused.
	denied bool
	// misreported is set when its last message looks like a failed attempt at a report.
	misreported bool
	// filtered and failure are a refusal and an error that the prompt's response does not show.
	filtered bool
	failure  *sdk.RequestError
}

func newTranscript(agent agent, session plugins.Session, emit func(plugins.Event)) *transcript {
	return &transcript{agent: agent, session: session, emit: emit, tools: map[sdk.ToolCallId]*toolCall{}}
}

func (t *transcript) update(update sdk.SessionUpdate, params json.RawMessage) {
	switch {
	case update.AgentMessageChunk != nil:
		t.addChunk(update.AgentMessageChunk)
		if t.agent.dialect == dialectQwen {
			t.countChunk(params)
		}
	case update.UsageUpdate != nil && t.agent.dialect == dialectGemini:
		t.countGrowth(update.UsageUpdate.Used)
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
	switch text := chunk.Content.Text; {
	case text == nil || text.Text == "":
	case t.agent.dialect == dialectCopilot && t.message.Len() == 0 && copilotAside(text.Text):
		t.emit(plugins.Event{Kind: plugins.EventOutput, Text: text.Text})
	default:
		t.reply.acted, t.reply.denied = true, false
		t.message.WriteString(text.Text)
	}
}

// answered closes a prompt, whose response may hold its usage.
func (t *transcript) answered(usage *sdk.Usage) reply {
	t.endMessage()
	if usage != nil && t.agent.dialect == dialectGemini {
		t.countPrompt(*usage)
	}
	came := t.reply
	came.misreported = !t.session.Prose && t.result.Report == nil && attempt.MatchString(t.result.Text)
	t.reply = reply{}
	return came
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
		t.reply.acted, t.reply.denied = true, false
		tool = &toolCall{}
		t.tools[update.ToolCallId] = tool
	}
	tool.apply(update)
	if t.agent.dialect == dialectGemini && tool.kind == sdk.ToolKindExecute {
		// It sends no input: the title is the command, and a note on it comes as content.
		tool.command = tool.title
		tool.background = strings.HasSuffix(tool.output, " [background]")
	}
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
	t.reply.denied = true
	t.emit(tool.event(plugins.EventDenied, t.session.Dir))
}

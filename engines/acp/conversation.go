package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"goal/plugins"
)

// conversation is one session of the protocol, and the process that holds it.
type conversation struct {
	agent agent
	// session.Conversation is the agent's id for it, once it has one.
	session  plugins.Session
	listener listener
	conn     *connection
	// notice is news for the next turn to give.
	notice string
}

func (c *conversation) id() sdk.SessionId { return sdk.SessionId(c.session.Conversation) }

// open starts the agent and takes it to the conversation, in the right mode.
func (c *conversation) open(ctx context.Context) (opened plugins.Opened, err error) {
	start, err := c.agent.launch(c.session)
	defer func() { _ = os.RemoveAll(start.scratch) }()
	if err != nil {
		return opened, err
	}
	conn, err := connect(ctx, c.agent, c.session.Dir, start, &c.listener)
	if err != nil {
		return opened, err
	}
	c.conn = conn
	if opened.Model, err = c.prepare(ctx, start.mode); err != nil {
		c.close()
		return opened, err
	}
	opened.AgentVersion = conn.version()
	if c.agent.compare(opened.AgentVersion) > 0 {
		opened.NewerThan = c.agent.tested
	}
	return opened, nil
}

func (c *conversation) prepare(ctx context.Context, mode sdk.SessionModeId) (model string, err error) {
	enter := c.resume
	if c.id() == "" {
		enter = c.begin
	}
	options, err := enter(ctx)
	if err != nil {
		return "", err
	}
	if mode != "" {
		request := sdk.SetSessionModeRequest{SessionId: c.id(), ModeId: mode}
		if _, err := call[struct{}](ctx, c.conn, sdk.AgentMethodSessionSetMode, request); err != nil {
			return "", c.refused(err, plugins.FaultMode, "select its mode "+string(mode))
		}
	}
	return c.selectModel(ctx, options)
}

func (c *conversation) begin(ctx context.Context) ([]sdk.SessionConfigOption, error) {
	request := sdk.NewSessionRequest{Cwd: c.session.Dir, McpServers: []sdk.McpServer{}}
	response, err := call[sdk.NewSessionResponse](ctx, c.conn, sdk.AgentMethodSessionNew, request)
	if err != nil {
		return nil, c.refused(err, plugins.FaultSetup, "begin a conversation")
	}
	c.session.Conversation = string(response.SessionId)
	return response.ConfigOptions, nil
}

func (c *conversation) resume(ctx context.Context) ([]sdk.SessionConfigOption, error) {
	if !c.conn.resumes() {
		return nil, fault(plugins.FaultLostConversation, "%s cannot resume a conversation", c.agent.title)
	}
	if c.agent.loadsAnyID {
		if err := c.find(ctx); err != nil {
			return nil, err
		}
	}
	// Load comes first because Qwen Code offers resume and does not have it. The
	// two take and give the same fields.
	method := sdk.AgentMethodSessionLoad
	if !c.conn.hello.AgentCapabilities.LoadSession {
		method = sdk.AgentMethodSessionResume
	}
	request := sdk.LoadSessionRequest{SessionId: c.id(), Cwd: c.session.Dir, McpServers: []sdk.McpServer{}}
	response, err := call[sdk.LoadSessionResponse](ctx, c.conn, method, request)
	if err != nil {
		return nil, c.refused(err, plugins.FaultLostConversation, "resume "+c.session.Conversation)
	}
	return response.ConfigOptions, nil
}

// find fails unless the agent lists the conversation.
func (c *conversation) find(ctx context.Context) error {
	request := sdk.ListSessionsRequest{Cwd: &c.session.Dir}
	for {
		page, err := call[sdk.ListSessionsResponse](ctx, c.conn, sdk.AgentMethodSessionList, request)
		switch {
		case err != nil:
			return c.refused(err, plugins.FaultLostConversation, "list its conversations")
		case slices.ContainsFunc(page.Sessions, func(s sdk.SessionInfo) bool { return s.SessionId == c.id() }):
			return nil
		case page.NextCursor == nil:
			return fault(plugins.FaultLostConversation, "%s has no conversation %s", c.agent.title, c.id())
		}
		request.Cursor = page.NextCursor
	}
}

// selectModel returns the model in use, or nothing when the agent does not say.
func (c *conversation) selectModel(ctx context.Context, options []sdk.SessionConfigOption) (string, error) {
	wanted := c.session.Model
	var option sdk.SessionConfigOptionSelect
	for _, o := range options {
		if o.Select != nil && o.Select.Category != nil && *o.Select.Category == sdk.SessionConfigOptionCategoryModel {
			option = *o.Select
		}
	}
	switch {
	case wanted == "" || c.agent.modelFlag != "":
		return cmp.Or(wanted, currentName(option)), nil
	case option.Id == "":
		return "", fault(plugins.FaultSetup, "%s offers no choice of model; remove model, and name it in the engine's args",
			c.agent.title)
	}
	request := sdk.SetSessionConfigOptionValueId{
		SessionId: c.id(),
		ConfigId:  option.Id,
		Value:     sdk.SessionConfigValueId(wanted),
	}
	if _, err := call[struct{}](ctx, c.conn, sdk.AgentMethodSessionSetConfigOption, request); err != nil {
		return "", c.refused(err, plugins.FaultSetup, fmt.Sprintf("use the model %q", wanted))
	}
	return wanted, nil
}

func currentName(option sdk.SessionConfigOptionSelect) string {
	if option.Options.Ungrouped != nil {
		for _, choice := range *option.Options.Ungrouped {
			if choice.Value == option.CurrentValue {
				return choice.Name
			}
		}
	}
	return string(option.CurrentValue)
}

// refused makes a fault of the agent's refusal to do something: of the kind that
// its words show, or else of the kind given.
func (c *conversation) refused(err error, kind plugins.FaultKind, what string) error {
	answer, ok := errors.AsType[*sdk.RequestError](err)
	if !ok {
		return err
	}
	if known := c.agent.classify(answer); known != nil {
		return known
	}
	return fault(kind, "%s could not %s: %s", c.agent.title, what, words(answer))
}

func (c *conversation) close() { c.conn.close() }

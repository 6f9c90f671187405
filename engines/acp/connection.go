package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"goal/engines/internal/agentio"
	"goal/plugins"
)

// startLimit ends the wait for a program that does not speak the protocol.
const startLimit = time.Minute

// connection is an agent's process, past the handshake.
type connection struct {
	process *agentio.Process
	running *os.Process
	rpc     *sdk.Connection
	hello   sdk.InitializeResponse
	// exited is closed once the agent has ended and all its output is handled.
	exited chan struct{}
}

func connect(ctx context.Context, agent agent, dir string, start launch, listener *listener) (*connection, error) {
	cmd := exec.Command(agent.command, slices.Concat(agent.args, start.args)...) // The agent outlives ctx.
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), start.env...)
	process, err := agentio.Start(cmd)
	if err != nil {
		return nil, fault(plugins.FaultSetup, "start %s: %v", agent.title, err)
	}
	output, forward := io.Pipe()
	c := &connection{process: process, running: cmd.Process, exited: make(chan struct{})}
	c.rpc = sdk.NewConnection(listener.answer, lineWriter{process}, output)
	c.rpc.SetLogger(slog.New(slog.DiscardHandler))
	go c.read(listener, forward)
	go func() {
		<-c.rpc.Done()
		_ = output.Close() // Frees read when the library gives up first.
	}()

	ctx, cancel := context.WithTimeoutCause(ctx, startLimit, os.ErrDeadlineExceeded)
	defer cancel()
	if err := c.greet(ctx, agent); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *connection) greet(ctx context.Context, agent agent) (err error) {
	request := sdk.InitializeRequest{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		ClientInfo:      &sdk.Implementation{Name: "goal", Version: version},
	}
	if agent.dialect == dialectCopilot {
		if err := json.Unmarshal([]byte(copilotEvents), &request.ClientCapabilities); err != nil {
			return err
		}
	}
	c.hello, err = call[sdk.InitializeResponse](ctx, c, sdk.AgentMethodInitialize, request)
	if err == nil && c.hello.ProtocolVersion != sdk.ProtocolVersionNumber {
		err = errors.New("it speaks another version")
	}
	if err != nil {
		return fault(plugins.FaultSetup, "%s does not speak version %d of the Agent Client Protocol: %v; %s",
			agent.title, sdk.ProtocolVersionNumber, err, agent.remedy())
	}
	if agent.compare(c.version()) < 0 {
		return fault(plugins.FaultSetup, "goal needs %s %s or later, and this is %s; %s",
			agent.title, agent.tested, cmp.Or(c.version(), "older"), agent.remedy())
	}
	return nil
}

func (c *connection) version() string {
	if c.hello.AgentInfo == nil {
		return ""
	}
	return c.hello.AgentInfo.Version
}

// read handles notifications itself and gives the library the rest. The library
// hangs up on a line over 10 MB and on a backlog of 1,024 notifications, and
// replaying a long conversation makes both.
func (c *connection) read(listener *listener, forward *io.PipeWriter) {
	for line := range c.process.Lines {
		if !listener.hear(line) {
			_, _ = forward.Write(line)
		}
	}
	close(c.exited)
	_ = forward.Close()
}

// call sends a request. The agent's own answer of an error is an *sdk.RequestError.
func call[Response, Request any](ctx context.Context, c *connection, method string, request Request) (Response, error) {
	response, err := sdk.SendRequest[Response](c.rpc, ctx, method, request)
	if err == nil {
		return response, nil
	}
	select {
	case <-ctx.Done():
		return response, context.Cause(ctx)
	case <-c.rpc.Done():
		c.close()
		return response, c.process.Exit()
	default:
		return response, err
	}
}

func (c *connection) resumes() bool {
	offered := c.hello.AgentCapabilities
	return offered.LoadSession || offered.SessionCapabilities.Resume != nil
}

func (c *connection) alive() bool {
	select {
	case <-c.exited:
		return false
	default:
		return true
	}
}

func (c *connection) kill() {
	_ = c.running.Kill() // It may have just exited.
	<-c.exited
}

func (c *connection) close() {
	c.process.Stop(syscall.SIGTERM)
	<-c.exited
}

// lineWriter takes the library's writes, each of which is one message.
type lineWriter struct{ process *agentio.Process }

func (w lineWriter) Write(message []byte) (int, error) {
	// An agent that cannot be written to is exiting. The caller learns that, with
	// the reason, when its output ends.
	_ = agentio.Send(w.process, json.RawMessage(message))
	return len(message), nil
}

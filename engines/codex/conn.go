package codex

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"

	"goal/engines/internal/agentio"
	"goal/plugins"
)

// alwaysOff keeps Codex from working when the runner has not asked it to. With
// -c, unlike --disable, a name that a later Codex drops is only a warning.
var alwaysOff = []string{
	"-c", "features.goals=false",
	"-c", "features.sleep_tool=false",
	"-c", "features.unbounded_connection_retries=false",
	"-c", "agents.enabled=false",
	"-c", "features.multi_agent_v2=false",
}

// conn is a running app-server. One goroutine uses it at a time.
type conn struct {
	process *agentio.Process
	allowed allowList
	lastID  int
	// backlog holds what arrived while a call waited for its response.
	backlog []*message
	stopped bool
}

// dial starts Codex in the work tree. Naming the directory in thread/start
// instead would make Codex record it as trusted in the user's configuration.
func dial(session plugins.Session) (*conn, error) {
	command, err := commandLine(session.Settings)
	if err != nil {
		return nil, err
	}
	flags, env := shareMonitor()
	args := slices.Concat(command[1:], alwaysOff, flags, keepCommitter(), []string{"app-server"})
	cmd := exec.Command(command[0], args...)
	cmd.Dir = session.Dir
	cmd.Env = append(cmd.Environ(), env...)
	process, err := agentio.Start(cmd)
	if err != nil {
		return nil, err
	}
	return &conn{process: process, allowed: newAllowList(session)}, nil
}

// keepCommitter has commands get the name by which the runner knows the agent's commits,
// however little else they inherit.
func keepCommitter() []string {
	name := os.Getenv("GIT_COMMITTER_NAME")
	if name == "" {
		return nil
	}
	return []string{"-c", "shell_environment_policy.set.GIT_COMMITTER_NAME=" + strconv.Quote(name)}
}

// stop uses SIGTERM because on SIGINT Codex orphans its commands.
func (c *conn) stop() {
	c.process.Stop(syscall.SIGTERM)
	c.stopped = true
}

type request[Params any] struct {
	ID     int    `json:"id,omitempty"`
	Method string `json:"method"`
	Params Params `json:"params,omitzero"`
}

// send makes a request and returns its id without waiting.
func send[Params any](c *conn, method string, params Params) string {
	c.lastID++
	// A write fails only when Codex has exited, which the next read explains.
	_ = agentio.Send(c.process, request[Params]{ID: c.lastID, Method: method, Params: params})
	return strconv.Itoa(c.lastID)
}

// call makes a request and decodes its response.
func call[Result, Params any](ctx context.Context, c *conn, method string, params Params) (Result, error) {
	var result Result
	id := send(c, method, params)
	for {
		select {
		case <-ctx.Done():
			return result, ctx.Err()
		case line, open := <-c.process.Lines:
			m, err := c.receive(line, open)
			switch {
			case err != nil:
				return result, err
			case m.Method != "", string(m.ID) != id:
				c.backlog = append(c.backlog, m)
			case m.Error != nil:
				return result, fmt.Errorf("%s: %w", method, m.Error)
			default:
				return result, json.Unmarshal(m.Result, &result)
			}
		}
	}
}

// receive parses what was read from the process, and answers it if it is a
// request. A line that is no message gives an empty one.
func (c *conn) receive(line []byte, open bool) (*message, error) {
	if !open {
		c.stopped = true
		return nil, c.process.Exit()
	}
	m, ok := parseMessage(line)
	if ok && m.Method != "" && m.ID != nil {
		_ = agentio.Send(c.process, answer(m, c.allowed)) // As in send.
	}
	return m, nil
}

type reply struct {
	ID     json.RawMessage `json:"id"`
	Result json.RawMessage `json:"result,omitempty"`
	Error  json.RawMessage `json:"error,omitempty"`
}

// answer has a reply for every request, because an open one blocks the turn.
func answer(m *message, allowed allowList) reply {
	result := func(text string) reply { return reply{ID: m.ID, Result: json.RawMessage(text)} }
	switch m.Method {
	case "item/commandExecution/requestApproval":
		if allowed.permits(m.Params) {
			return result(`{"decision":"accept"}`)
		}
		fallthrough
	case "item/fileChange/requestApproval":
		return result(`{"decision":"decline"}`)
	case "mcpServer/elicitation/request":
		return result(`{"action":"decline"}`)
	}
	return reply{
		ID:    m.ID,
		Error: json.RawMessage(`{"code":-32601,"message":"This run is unattended: nobody can answer."}`),
	}
}

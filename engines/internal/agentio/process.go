// Package agentio runs an agent that speaks one JSON document per line.
package agentio

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/armon/circbuf"
)

const (
	stderrKept = 4 << 10
	// exitGrace is short because a pause must stop a turn within two seconds.
	exitGrace = 500 * time.Millisecond
)

// Process is a running agent.
type Process struct {
	// Lines carries the agent's output, with no bound on a line's length. It is
	// closed when the agent has exited.
	Lines <-chan []byte

	cmd     *exec.Cmd
	sending sync.Mutex
	stdin   io.WriteCloser
	stderr  *circbuf.Buffer
	exited  chan struct{}
}

// Start runs cmd, whose standard streams must be unset.
func Start(cmd *exec.Cmd) (*Process, error) {
	if err := bypassShim(cmd); err != nil {
		return nil, err
	}
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stderr, err := circbuf.NewBuffer(stderrKept)
	if err != nil {
		return nil, err
	}
	output, stdout := io.Pipe()
	cmd.Stdout, cmd.Stderr = stdout, stderr
	// A command that the agent left behind may hold its output open.
	cmd.WaitDelay = exitGrace
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	lines := make(chan []byte, 16)
	p := &Process{Lines: lines, cmd: cmd, stdin: stdin, stderr: stderr, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // Exit reports the state.
		close(p.exited)
		_ = stdout.Close()
	}()
	go func() {
		defer close(lines)
		reader := bufio.NewReaderSize(output, 64<<10)
		for {
			line, err := reader.ReadBytes('\n')
			if len(line) > 1 {
				lines <- line
			}
			if err != nil {
				return
			}
		}
	}()
	return p, nil
}

// Send writes message to p as one line.
func Send[Message any](p *Process, message Message) error {
	p.sending.Lock()
	defer p.sending.Unlock()
	return json.NewEncoder(p.stdin).Encode(message)
}

// Exit says why the agent ended. Call it once Lines is closed.
func (p *Process) Exit() error {
	<-p.exited
	return fmt.Errorf("the agent exited (%s): %s", p.cmd.ProcessState, strings.TrimSpace(p.stderr.String()))
}

// Stop closes the agent's input, and then uses signal and at last force on an
// agent that stays.
func (p *Process) Stop(signal os.Signal) {
	go func() {
		for range p.Lines { //nolint:revive // An agent that cannot write cannot exit.
		}
	}()
	_ = p.stdin.Close()
	for _, next := range []os.Signal{signal, os.Kill} {
		select {
		case <-p.exited:
			return
		case <-time.After(exitGrace):
			_ = p.cmd.Process.Signal(next)
		}
	}
	<-p.exited
}

// Signal signals the process, which may have ended already.
func (p *Process) Signal(signal os.Signal) { _ = p.cmd.Process.Signal(signal) }

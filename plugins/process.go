package plugins

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/armon/circbuf"
)

const (
	stderrKept = 4 << 10
	// pipeGrace is how long a survivor of the engine may hold its stderr open.
	pipeGrace = 100 * time.Millisecond
)

// process is an engine's process, as a go-plugin runner. The stock runner takes
// over stdin, can only SIGKILL, and waits for whoever inherited the pipes.
type process struct {
	cmd *exec.Cmd
	// abort kills the process if it ends, until spare is called.
	abort  context.Context
	spare  func() bool
	exited chan struct{}
	stdout *os.File
	stderr *circbuf.Buffer
	// spoke records that the engine wrote to stdout, as the handshake does.
	spoke atomic.Bool
}

func (p *process) Start(context.Context) error {
	var err error
	if p.stderr, err = circbuf.NewBuffer(stderrKept); err != nil {
		return err
	}
	stdout, childStdout, err := os.Pipe()
	if err != nil {
		return err
	}
	defer childStdout.Close()
	p.stdout = stdout
	p.cmd.Stdout, p.cmd.Stderr, p.cmd.WaitDelay = childStdout, p.stderr, pipeGrace
	if err := p.cmd.Start(); err != nil {
		_ = stdout.Close()
		return err
	}
	p.spare = context.AfterFunc(p.abort, p.kill)
	go func() {
		_ = p.cmd.Wait() // ending reports the state.
		close(p.exited)
		time.AfterFunc(pipeGrace, func() { _ = stdout.Close() })
	}()
	return nil
}

// kill ends a started process by force and waits for it.
func (p *process) kill() {
	if p.cmd.Cancel != nil {
		_ = p.cmd.Cancel() // Whatever it left is killed next.
	}
	_ = p.cmd.Process.Kill() // Fails only when the process has gone.
	<-p.exited
}

// ending says how an exited process ended, with its last words.
func (p *process) ending() string {
	return fmt.Sprintf("(%s)%s", p.cmd.ProcessState, p.lastWords())
}

func (p *process) lastWords() string {
	if words := strings.TrimSpace(valid(p.stderr.String())); words != "" {
		return "; it said:\n" + words
	}
	return ""
}

func (p *process) Read(buffer []byte) (int, error) {
	n, err := p.stdout.Read(buffer)
	if n > 0 {
		p.spoke.Store(true)
	}
	return n, err
}

func (p *process) Wait(context.Context) error {
	<-p.exited
	return nil
}

func (p *process) Kill(context.Context) error {
	p.kill()
	return nil
}

func (p *process) Stdout() io.ReadCloser         { return io.NopCloser(p) }
func (*process) Stderr() io.ReadCloser           { return io.NopCloser(strings.NewReader("")) }
func (p *process) Name() string                  { return p.cmd.Path }
func (p *process) ID() string                    { return strconv.Itoa(p.cmd.Process.Pid) }
func (*process) Diagnose(context.Context) string { return "" }

func (*process) PluginToHost(network, address string) (string, string, error) {
	return network, address, nil
}

func (p *process) HostToPlugin(network, address string) (string, string, error) {
	return p.PluginToHost(network, address)
}

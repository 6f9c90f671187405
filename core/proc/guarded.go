package proc

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"
)

// guardPatience is how long a guard has to clear up before the runner joins in.
const guardPatience = 250 * time.Millisecond

// Guarded is the runner's hold on a guard process.
type Guarded struct {
	// Cmd starts the guard. The caller sets its stdio, starts it and waits for
	// it. Its Cancel is End.
	Cmd *exec.Cmd

	mark     string
	lifeline *os.File
	replies  <-chan byte
	// guardEnds are the guard's ends of both pipes. They are closed here once it
	// has started, so that its death closes replies.
	guardEnds []*os.File

	mu      sync.Mutex
	cleared bool
}

// Guard wraps the path, arguments, directory and environment of cmd in a guard
// that lasts no longer than ctx. The caller must call End.
func (s Scope) Guard(ctx context.Context, cmd *exec.Cmd) (*Guarded, error) {
	if cmd.Err != nil {
		return nil, cmd.Err
	}
	self, err := Self(GuardCommand)
	if err != nil {
		return nil, err
	}
	requests, lifeline, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("open a lifeline: %w", err)
	}
	replies, answers, err := os.Pipe()
	if err != nil {
		_, _ = requests.Close(), lifeline.Close()
		return nil, fmt.Errorf("open a lifeline: %w", err)
	}
	g := &Guarded{
		Cmd:       exec.CommandContext(ctx, self.Path),
		mark:      markOf(rand.Text()),
		lifeline:  lifeline,
		replies:   readBytes(replies),
		guardEnds: []*os.File{requests, answers},
	}
	Detach(g.Cmd)
	g.Cmd.Args = slices.Concat(self.Args, bequeath(g.Cmd, g.guardEnds), []string{g.mark, cmd.Path}, cmd.Args)
	g.Cmd.Dir, g.Cmd.Env, g.Cmd.Cancel = cmd.Dir, append(s.environ(cmd), g.mark), g.End
	return g, nil
}

// Sweep kills, and waits for, the descendants that have lost their parent. The
// command stays, with every process still attached to it. If the guard does not
// answer, everything is ended.
func (g *Guarded) Sweep() error {
	g.mu.Lock()
	_, _ = g.lifeline.Write([]byte{askSweep}) // A guard that has gone gives no reply.
	answered := g.awaitSweep(2 * endTimeout)
	g.mu.Unlock()
	if answered {
		return nil
	}
	return g.End()
}

// End kills the command and all its descendants, and returns when they have
// gone. It may be called more than once.
func (g *Guarded) End() error {
	_ = g.lifeline.Close()
	g.mu.Lock()
	defer g.mu.Unlock()
	// No sweep is pending, so this lasts until the guard has exited.
	g.awaitSweep(guardPatience)
	if g.cleared {
		return nil
	}
	err := reap(g.mark)
	g.cleared = err == nil
	return err
}

// awaitSweep reports whether the guard finished a sweep before it exited or time ran out.
func (g *Guarded) awaitSweep(patience time.Duration) bool {
	for _, pipe := range g.guardEnds {
		_ = pipe.Close()
	}
	timeout := time.After(patience)
	for {
		select {
		case reply, open := <-g.replies:
			if !open {
				return false
			}
			if reply == swept {
				return true
			}
			g.cleared = true
		case <-timeout:
			return false
		}
	}
}

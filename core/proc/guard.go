package proc

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"syscall"
	"time"
)

// GuardCommand is the first argument of a guard process.
const GuardCommand = "__guard"

// The bytes that a guard and its runner exchange.
const (
	askSweep   = 's'
	swept      = 'w'
	allCleared = 'c'
)

// exitCannotRun is what shells return for a command that they cannot start.
const exitCannotRun = 127

// Guard is the whole life of a guard process. Call it from main, on the main
// goroutine, with the arguments after [GuardCommand], and exit with its result.
//
// A guard runs one command with its own stdio and returns its status. When the
// command exits, the lifeline to the runner closes or SIGTERM arrives, it kills
// every descendant first. While the runner is suspended, so are they.
func Guard(args []string) int {
	status, err := guard(args)
	if err != nil {
		fmt.Fprintln(os.Stderr, "goal:", err)
	}
	return status
}

// guard takes: lifeline, replies, its own mark, the command's path and its argv.
func guard(args []string) (int, error) {
	if len(args) < 5 {
		return exitCannotRun, errors.New(GuardCommand + " is for goal's own use")
	}
	lifeline, lifelineErr := inherited(args[0])
	replies, repliesErr := inherited(args[1])
	w := &ward{mark: args[2], exited: make(chan struct{})}
	if err := errors.Join(lifelineErr, repliesErr, adoptOrphans(w.mark)); err != nil {
		return exitCannotRun, fmt.Errorf("set up a guard: %w", err)
	}
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	if err := w.start(&exec.Cmd{
		Path: args[3], Args: args[4:], Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
	}); err != nil {
		return exitCannotRun, fmt.Errorf("start %q: %w", args[4], err)
	}

	requests, looks := readBytes(lifeline), time.Tick(suspendLook)
	for guarding := true; guarding; {
		select {
		case _, guarding = <-requests:
			if guarding {
				_ = w.sweep()                       // What cannot be killed is reported at the end.
				_, _ = replies.Write([]byte{swept}) // A runner that has gone closes the lifeline too.
			}
		case <-looks:
			w.keepPace()
		case <-stop:
			guarding = false
		case <-w.exited:
			guarding = false
		}
	}
	status, err := w.finish()
	if err == nil {
		_, _ = replies.Write([]byte{allCleared})
	}
	return status, err
}

func inherited(arg string) (*os.File, error) {
	descriptor, err := strconv.ParseUint(arg, 10, 64)
	if err != nil {
		return nil, err
	}
	keepFromChildren(uintptr(descriptor))
	return os.NewFile(uintptr(descriptor), "runner"), nil
}

// readBytes delivers what arrives on pipe, and closes both when it ends.
func readBytes(pipe *os.File) <-chan byte {
	arrived := make(chan byte, 2)
	go func() {
		defer close(arrived)
		defer pipe.Close()
		for one := make([]byte, 1); ; arrived <- one[0] {
			if _, err := pipe.Read(one); err != nil {
				return
			}
		}
	}()
	return arrived
}

// ward is the command that a guard runs.
type ward struct {
	mark   string
	pid    int
	status int
	exited chan struct{}
	// frozen are the descendants that wait for a suspended runner, parents first.
	frozen []process
}

// start runs cmd from another goroutine, as hasOrphans needs on Linux.
func (w *ward) start(cmd *exec.Cmd) error {
	prepareWard(cmd)
	started := make(chan error)
	go func() {
		if err := cmd.Start(); err != nil {
			started <- err
			return
		}
		w.pid = cmd.Process.Pid
		close(started)
		w.status = waitFor(cmd)
		close(w.exited)
	}()
	return <-started
}

func (w *ward) isOrphan(p process) bool { return p.pid != w.pid && adopted(p, w.mark) }

func (w *ward) owns(p process) bool { return p.pid == w.pid || w.isOrphan(p) }

// sweep ends the descendants that have lost their parent, and their own.
func (w *ward) sweep() error {
	for start := time.Now(); w.hasOrphans(); {
		if time.Since(start) > endTimeout {
			return errors.New("a background process keeps escaping; find and end it")
		}
		if err := end(w.isOrphan); err != nil {
			return err
		}
	}
	return nil
}

// finish ends every descendant and returns the command's status.
func (w *ward) finish() (int, error) {
	select {
	case <-w.exited:
	default:
		if err := end(w.owns); err != nil {
			return 1, err
		}
		<-w.exited
	}
	return w.status, w.sweep()
}

package view

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"sync"
	"time"

	uv "github.com/charmbracelet/ultraviolet"

	"goal/core/app"
	"goal/core/event"
	"goal/core/workspace"
)

// framePause is the least time between two frames that events call for.
const framePause = 80 * time.Millisecond

// Controls is what the live view shows, and what its keys do.
type Controls struct {
	Look func() app.Overview
	// These return a line that says what came of it. They may take a while.
	Pause  func(name string) (string, error)
	Say    func(name, message string) (string, error)
	Accept func(shown []workspace.Hold) (string, error)
	// Interrupt is Ctrl-C.
	Interrupt func()
	// Watching is set when the run is another process's, so that Interrupt only leaves.
	Watching bool
	// Several says from the start that goals work at the same time.
	Several bool
}

// Live shows a run on a terminal: what has happened scrolls, above a panel that says where it stands.
type Live struct {
	controls Controls
	out      io.Writer
	// wake says that there are lines to show, and stop that the panel must go.
	wake, stop, stopped chan struct{}
	stopping            sync.Once
	acting              sync.WaitGroup

	mu       sync.Mutex
	narrator narrator
	queue    []string
	// plain is set once the panel has gone, and lines are printed as they come.
	plain bool

	// The rest belongs to the goroutine that draws.
	terminal *terminal
	shown    app.Overview
	focus    *app.Goal
	dialog   dialog
}

// HasKeys reports whether what a person types at in comes to this process.
func HasKeys(in *os.File) bool { return IsTerminal(in) && inForeground(in) }

// NewLive takes over a terminal until [Live.Close]. It fails where in and out are not one that it may draw on.
func NewLive(in *os.File, out io.Writer, now func() time.Time, controls Controls) (*Live, error) {
	file, ok := out.(*os.File)
	if !ok || !takesEscapes(out) || !HasKeys(in) {
		return nil, errors.New("no terminal to draw on")
	}
	t, err := openTerminal(in, file)
	if err != nil {
		return nil, err
	}
	l := &Live{
		controls: controls, out: out, terminal: t,
		narrator: narrator{colours: coloursOf(out), now: now, several: controls.Several},
		wake:     make(chan struct{}, 1), stop: make(chan struct{}), stopped: make(chan struct{}),
	}
	go l.run()
	return l, nil
}

// Print implements [event.Sink]. It only queues, so a slow terminal never holds up a turn.
func (l *Live) Print(e event.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	// What is under way shows in the panel, and need not fill the scrollback.
	if e.Kind != event.Action && e.Kind != event.Checking {
		if lines := l.narrator.tell(e); l.plain {
			fmt.Fprintln(l.out, lines)
		} else {
			l.queue = append(l.queue, lines)
		}
	}
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// Close gives the terminal back, and waits for what a key began. Later events are printed as plain lines.
func (l *Live) Close() {
	l.stopping.Do(func() { close(l.stop) })
	<-l.stopped
	l.acting.Wait()
}

func (l *Live) run() {
	defer close(l.stopped)
	defer l.leave()
	resized, clock := make(chan os.Signal, 1), time.NewTicker(time.Second)
	uv.NotifyWinch(resized)
	defer signal.Stop(resized)
	defer clock.Stop()
	// The first frame waits too, so that a run with nothing to do shows no panel.
	input, due := l.terminal.input, time.After(framePause)
	for {
		select {
		case <-l.stop:
			return
		case <-l.wake:
			if due == nil {
				due = time.After(framePause)
			}
			continue
		case <-due:
			due = nil
			l.look()
		case <-clock.C:
			l.look()
		case <-resized:
			l.terminal.drawn = nil
		case in, open := <-input:
			if !open {
				input = nil
			} else if l.handle(in) {
				return
			}
		}
		width, height := l.terminal.size()
		p := panel{
			colours:  l.narrator.colours,
			Overview: l.shown,
			focus:    l.focus,
			width:    min(width, widestPanel),
			height:   height,
		}
		l.terminal.draw(l.take(width), p.lines(l.footer(p)))
	}
}

// take empties the queue, with its lines folded.
func (l *Live) take(width int) (lines []string) {
	l.mu.Lock()
	queue := l.queue
	l.queue = nil
	l.mu.Unlock()
	for _, told := range queue {
		lines = append(lines, Fold(told, width, foldIndent))
	}
	return lines
}

func (l *Live) leave() {
	width, _ := l.terminal.size()
	l.terminal.draw(l.take(width), nil)
	l.terminal.close()
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, lines := range l.queue {
		fmt.Fprintln(l.out, fit(l.out, lines))
	}
	l.plain = true
}

func (l *Live) look() {
	l.shown = l.controls.Look()
	// The keys act on the goal in focus, so it must not change under a person's hands.
	kept := slices.IndexFunc(l.shown.Goals, func(g app.Goal) bool {
		return l.focus != nil && g.Name == l.focus.Name && g.Working
	})
	l.focus = app.Foremost(l.shown.Goals)
	if kept >= 0 {
		l.focus = &l.shown.Goals[kept]
	}
}

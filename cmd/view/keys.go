package view

import (
	"strings"
	"unicode/utf8"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"

	"goal/core/event"
	"goal/core/rules"
	"goal/core/text"
	"goal/core/workspace"
)

// dialog is a question that the view has put. The zero value is none.
type dialog struct {
	// steering is the goal that typed is for.
	steering, typed string
	// accepting is the edits that were shown, and await a yes.
	accepting []workspace.Hold
}

// handle acts on a key or a paste, and reports whether the view must end.
func (l *Live) handle(in uv.Event) (end bool) {
	if paste, ok := in.(uv.PasteEvent); ok && l.dialog.steering != "" {
		l.dialog.typed += text.Clean(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(paste.Content))
	}
	key, ok := in.(uv.KeyPressEvent)
	switch {
	case !ok:
	case key.String() == "ctrl+c":
		l.controls.Interrupt()
		return true
	case l.dialog.steering != "":
		l.edit(key)
	case l.dialog.accepting != nil:
		if shown := l.dialog.accepting; key.String() == "y" {
			l.act(func() (string, error) { return l.controls.Accept(shown) })
		}
		l.dialog = dialog{}
	default:
		return l.command(key.String())
	}
	return false
}

// pausable is the goal in focus, or else the only loop.
func (l *Live) pausable() string {
	switch {
	case l.focus != nil && l.focus.Status == rules.Active:
		return l.focus.Name
	case l.focus == nil && len(l.shown.Loops) == 1 && l.shown.Loops[0].Status == rules.Active:
		return l.shown.Loops[0].Name
	}
	return ""
}

func (l *Live) command(key string) (end bool) {
	switch name, holds := l.pausable(), l.shown.Holds(); {
	case key == "q" && l.controls.Watching:
		l.controls.Interrupt()
		return true
	case key == "p" && name != "":
		l.act(func() (string, error) { return l.controls.Pause(name) })
	case key == "s" && l.focus != nil:
		l.dialog.steering = l.focus.Name
	case key == "a" && len(holds) > 0:
		// The agent may have made these edits, so they are shown in full before they are accepted.
		for _, hold := range holds {
			l.Print(event.Event{Kind: event.Notice, Name: hold.Name(), Text: "Held in " + hold.File + ": " + hold.Change})
		}
		l.dialog.accepting = holds
	}
	return false
}

func (l *Live) edit(key uv.KeyPressEvent) {
	switch d := &l.dialog; key.String() {
	case "enter":
		if name, message := d.steering, strings.TrimSpace(d.typed); message != "" {
			l.act(func() (string, error) { return l.controls.Say(name, message) })
		}
		*d = dialog{}
	case "esc":
		*d = dialog{}
	case "backspace", "ctrl+h":
		_, size := utf8.DecodeLastRuneInString(d.typed)
		d.typed = d.typed[:len(d.typed)-size]
	case "ctrl+w":
		d.typed = d.typed[:strings.LastIndexByte(strings.TrimRight(d.typed, " "), ' ')+1]
	case "ctrl+u":
		d.typed = ""
	default:
		d.typed += key.Text
	}
}

// act does what a key asked for while the view goes on, and then says what came of it.
func (l *Live) act(do func() (string, error)) {
	var name string
	if l.focus != nil {
		name = l.focus.Name
	}
	l.acting.Go(func() {
		if said, err := do(); err != nil {
			l.Print(event.Event{Kind: event.Warning, Name: name, Text: err.Error()})
		} else if said != "" {
			l.Print(event.Event{Kind: event.Notice, Name: name, Text: said})
		}
	})
}

// footer is the open question, or else the keys that would do something.
func (l *Live) footer(p panel) string {
	if d := l.dialog; d.steering != "" {
		prompt := p.paint(accent, "Say: ")
		typed := strings.NewReplacer("\n", "↵", "\t", " ").Replace(p.paint(plain, d.typed))
		if typed == "" {
			return prompt + "▏" + p.paint(faint, "enter sends, esc cancels")
		}
		// The end is where the typing goes on.
		if over := ansi.StringWidth(prompt+typed) + 3 - p.room(); over > 0 {
			typed = ansi.TruncateLeft(typed, over, "…")
		}
		return prompt + typed + "▏"
	} else if d.accepting != nil {
		return p.paint(wary, "Accept what is shown above? y/n")
	}
	var keys []string
	offer := func(applies bool, key, does string) {
		if applies {
			keys = append(keys, p.paint(strong, key)+" "+p.paint(faint, does))
		}
	}
	offer(l.pausable() != "", "p", "pause")
	offer(l.focus != nil, "s", "steer")
	offer(len(l.shown.Holds()) > 0, "a", "accept")
	offer(l.controls.Watching, "q", "quit")
	offer(!l.controls.Watching, "^C", "stop")
	return strings.Join(keys, "  ")
}

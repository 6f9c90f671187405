package runner

import (
	"cmp"
	"fmt"
	"os"

	"goal/core/event"
	"goal/core/notify"
	"goal/core/text"
	"goal/core/workspace"
)

// noticeOf words an event for someone who is in another directory, or at another machine.
func noticeOf(ws *workspace.Workspace, kind notify.Kind, e event.Event) notify.Notice {
	host, _ := os.Hostname() // A notice is worth sending without one.
	next := e.Next
	if next == "" {
		next = answerTo(ws, kind, e.Name)
	}
	return notify.Notice{
		Kind: kind, Name: e.Name, Text: e.Text,
		Repository: ws.Repo.Root, Host: cmp.Or(host, "an unnamed host"), Next: text.Elsewhere(ws.Repo.Root, next),
	}
}

// answerTo is the command for news that comes with none of its own.
func answerTo(ws *workspace.Workspace, kind notify.Kind, name string) string {
	switch kind {
	case notify.KindLoop:
		return fmt.Sprintf("`goal say --thread %s \"…\"` to answer", threadOf(ws, name))
	case notify.KindReminder:
		return "`goal remind 10m \"…\"` to hear it again"
	default:
		return "`goal status` shows where things stand, and `goal run` carries on"
	}
}

func threadOf(ws *workspace.Workspace, loop string) string {
	v, err := ws.Look()
	if err != nil {
		return loop
	}
	if l, _ := v.Loop(loop); l != nil { // A thread has its loop's name, unless the file says otherwise.
		return l.Thread()
	}
	return loop
}

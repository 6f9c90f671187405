package app

import (
	"io"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"goal/core/config"
	"goal/core/integrate"
	"goal/core/rules"
	"goal/core/workspace"
)

// What is here is for a front end that stays, and speaks for people who are elsewhere.

// Personal returns the personal defaults as they are now, without those of any repository.
func Personal() (config.Defaults, error) { return workspace.PersonalDefaults() }

// Heeds reports whether a person in a chat is heard, as of now.
func Heeds(person string) (bool, error) {
	if person == "" {
		return false, nil
	}
	return workspace.Heeds(person)
}

// Alone takes the right to be the user's only listener of this name on the machine.
func (c Caller) Alone(listener string) (io.Closer, error) {
	dir := filepath.Dir(string(c.Registry))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, listener+".lock"))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		err = rules.Stopf(rules.HeldElsewhere, "`goal %s` is running already, and one serves every channel", listener)
	}
	return lock, err
}

// Subscribe has this checkout's news kept from now on, until [App.TakeNews] takes it.
func (a App) Subscribe() error { return a.ws.Store.Subscribe() }

// TakeNews gives what waits to take, oldest first, and forgets each piece that it accepts.
func (a App) TakeNews(take func(workspace.News) error) error { return a.ws.Store.TakeNews(take) }

// Kept returns what a front end has kept in a checkout under a name.
func Kept[T any](a App, name string) (T, error) { return workspace.Kept[T](a.ws.Store, name) }

// Keep replaces what [Kept] returns.
func Keep[T any](a App, name string, value T) error { return workspace.Keep(a.ws.Store, name, value) }

// HasRunner reports whether a runner is live.
func (a App) HasRunner() bool { return a.ws.Store.Runner() != nil }

// Unanswered reports whether a message waits for the agent of a thread.
func (a App) Unanswered(thread string) bool {
	t, err := a.ws.Store.Thread(thread)
	return err == nil && t.Unanswered()
}

// Pending is what a goal or a loop waits to hear from a person.
type Pending struct {
	// Plan awaits approval, and is as that would take it.
	Plan string
	// Answer is set when a message would let it go on.
	Answer bool
}

// Pending says what a name waits for. One that has ended waits for nothing.
func (a App) Pending(name string) (Pending, error) {
	v, err := a.ws.Look()
	if err != nil {
		return Pending{}, err
	}
	if l, err := v.Loop(name); l != nil {
		return Pending{Answer: l.Loop.Paused && l.Progress.Blocked != ""}, err
	}
	g, err := v.Goal(name)
	if g == nil {
		return Pending{}, err
	}
	place, err := integrate.Locate(a.ws, v, g)
	if err != nil || place.Done {
		return Pending{}, err
	}
	pending := Pending{Answer: place.Goal.Progress.AwaitsAnswer()}
	if place.Goal.Progress.Plan == rules.PlanProposed {
		pending.Plan = place.Goal.Aim.Plan
	}
	return pending, nil
}

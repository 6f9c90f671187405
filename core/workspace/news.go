package workspace

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"goal/core/event"
)

const (
	// newsKept is how much routine news waits for a listener that is away.
	newsKept = 500
	// lasting marks the news that waits however much follows: a stop, which may be a question, or a reminder.
	lasting = "-lasting"
)

// News is an event that belongs in a chat thread. Unlike the journal it outlasts the run, until it has been taken.
type News struct {
	// ID is set as it is taken.
	ID    string      `json:"-"`
	Event event.Event `json:"event"`
	// Thread is set, and the event's name may not be, for what was said in the thread of a loop.
	Thread string `json:"thread,omitempty"`
}

// Subscribe has news kept from now on. A checkout that nobody listens to keeps none.
func (s *Store) Subscribe() error { return os.MkdirAll(s.path("news"), 0o700) }

// KeepNews leaves news for the listener, if there is one. It takes no lock, since events are sent under it.
func (s *Store) KeepNews(news News) error {
	if _, err := os.Stat(s.path("news")); err != nil {
		return nil
	}
	name := fmt.Sprintf("%020d-%s", time.Now().UnixNano(), rand.Text())
	if kind := news.Event.Kind; kind == event.Stop || kind == event.Reminder {
		name += lasting
	}
	err := write(s.path("news", name+".json"), news)
	routine := slices.DeleteFunc(s.names("news"), func(name string) bool { return strings.HasSuffix(name, lasting) })
	if len(routine) > newsKept {
		err = errors.Join(err, remove(s.path("news", routine[0]+".json")))
	}
	return err
}

// TakeNews gives what waits to take, oldest first, and forgets each piece that it accepts.
func (s *Store) TakeNews(take func(News) error) error {
	for _, name := range s.names("news") {
		path := s.path("news", name+".json")
		news, err := read[News](path)
		if err != nil {
			return errors.Join(err, remove(path)) // It would hold up all that follows.
		}
		news.ID = name
		if err := take(news); err != nil {
			return err
		}
		if err := remove(path); err != nil {
			return err
		}
	}
	return nil
}

// Kept returns what a front end has kept in this checkout under a name.
func Kept[T any](s *Store, name string) (T, error) { return read[T](s.path("kept", name+".json")) }

// Keep replaces what [Kept] returns.
func Keep[T any](s *Store, name string, value T) error {
	return write(s.path("kept", name+".json"), value)
}

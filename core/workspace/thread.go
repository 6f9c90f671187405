package workspace

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"goal/core/rules"
	"goal/core/text"
)

const (
	entriesKept  = 200
	largestEntry = 4 << 10
)

// Thread is one conversation with an agent, across runs and engines.
type Thread struct {
	// Conversations is by engine.
	Conversations map[string]Conversation `json:"conversations,omitempty"`
	// Inbox is what the agent has yet to be told.
	Inbox []Message `json:"inbox,omitempty"`
	// Engine is the one that answered last.
	Engine string `json:"engine,omitempty"`
	// Trouble is why the last tick of the thread's loop could not run.
	Trouble string `json:"trouble,omitempty"`
	// Found is a digest of what that loop last found, by which a change is told from a quiet tick.
	Found string `json:"found,omitempty"`

	// appended is bound for the log. That has a file of its own, since an idle runner reads every thread.
	appended []Entry
}

// Conversation is a thread as one engine knows it.
type Conversation struct {
	ID string `json:"id"`
	// Turn is the last one that it took part in, or zero if it may not remember that.
	Turn int `json:"turn,omitempty"`
	// Model is the one that it was last asked for, if any.
	Model string `json:"model,omitempty"`
	rules.Memory
}

// Speaker is who said something.
type Speaker string

// The speakers.
const (
	FromUser   Speaker = "you"
	FromAgent  Speaker = "agent"
	FromRunner Speaker = "goal"
)

// Message is something to tell the agent.
type Message struct {
	ID   string  `json:"id"`
	From Speaker `json:"from"`
	Text string  `json:"text"`
}

// Entry is something that was said.
type Entry struct {
	At   time.Time `json:"at"`
	From Speaker   `json:"from"`
	Text string    `json:"text"`
}

// Post adds messages to the inbox.
func (t *Thread) Post(from Speaker, messages ...string) {
	for _, message := range messages {
		t.Inbox = append(t.Inbox, Message{ID: rand.Text(), From: from, Text: message})
	}
}

// Delivered takes messages out of the inbox.
func (t *Thread) Delivered(ids ...string) {
	t.Inbox = slices.DeleteFunc(t.Inbox, func(m Message) bool { return slices.Contains(ids, m.ID) })
}

// Unanswered reports whether the user said something that the agent has not seen.
func (t *Thread) Unanswered() bool {
	return slices.ContainsFunc(t.Inbox, func(m Message) bool { return m.From == FromUser })
}

// Visited notes that a person has a conversation open. What they say there is in no notes, and they may compact it.
func (t *Thread) Visited() {
	for engine, conversation := range t.Conversations {
		conversation.Memory = rules.Memory{Start: conversation.Start}
		t.Conversations[engine] = conversation
	}
}

// Append adds to the log.
func (t *Thread) Append(at time.Time, from Speaker, said string) {
	t.appended = append(t.appended, Entry{At: at, From: from, Text: text.Clip(said, largestEntry)})
}

// Thread returns a thread, which is empty for an unknown name.
func (s *Store) Thread(name string) (Thread, error) {
	return read[Thread](s.path("threads", name+".json"))
}

// ThreadLog returns the latest of what was said in a thread, oldest first.
func (s *Store) ThreadLog(name string) ([]Entry, error) {
	return read[[]Entry](s.path("said", name+".json"))
}

// Threads lists the threads that users named.
func (s *Store) Threads() []string {
	return slices.DeleteFunc(s.names("threads"), func(name string) bool {
		return strings.HasPrefix(name, rules.GoalThread(""))
	})
}

func (s *Store) hasThread(name string) bool {
	_, err := os.Lstat(s.path("threads", name+".json"))
	return err == nil
}

// ChangeThread changes a thread under the store's lock.
func (s *Store) ChangeThread(name string, change func(*Thread)) error {
	return s.Locked(func() error { return s.changeThread(name, change) })
}

func (s *Store) changeThread(name string, change func(*Thread)) error {
	thread, err := s.Thread(name)
	if err != nil {
		return err
	}
	if thread.Conversations == nil {
		thread.Conversations = map[string]Conversation{}
	}
	change(&thread)
	if len(thread.appended) > 0 {
		log, err := s.ThreadLog(name)
		if err != nil {
			return err
		}
		log = append(log, thread.appended...)
		if err := write(s.path("said", name+".json"), log[max(0, len(log)-entriesKept):]); err != nil {
			return err
		}
	}
	return write(s.path("threads", name+".json"), thread)
}

// HoldThread takes the right to have a thread's conversation open, which agents
// do not guard themselves. It returns nil while another process has it.
func (s *Store) HoldThread(name string) (io.Closer, error) {
	if err := os.MkdirAll(s.path("threads"), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(s.path("threads", name+".lock"))
	if locked, err := lock.TryLock(); !locked {
		return nil, err
	}
	return lock, nil
}

// DropThread forgets a thread.
func (s *Store) DropThread(name string) error {
	return errors.Join(remove(s.path("said", name+".json")), remove(s.path("threads", name+".json")))
}

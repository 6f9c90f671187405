package slack

import (
	"slices"
	"sync"
	"time"

	"goal/core/app"
	"goal/core/config"
)

// thread is a Slack thread, what it is about, and what has yet to be posted there.
type thread struct {
	// ID never changes. TS is empty until a thread that goal opens itself has its first message.
	ID      string `json:"id"`
	Channel string `json:"channel"`
	TS      string `json:"ts,omitempty"`

	// Name is its goal or loop, if it has had one, and Conversation is that loop's thread.
	Name         string          `json:"name,omitempty"`
	Kind         config.LoopKind `json:"kind,omitempty"`
	Conversation string          `json:"conversation,omitempty"`
	Ended        bool            `json:"ended,omitempty"`
	Reminders    []string        `json:"reminders,omitempty"`

	// Author last asked for work here. Attended is set while that work is to have a
	// runner, and Asked while a message to the loop's agent is.
	Author   string `json:"author,omitempty"`
	Attended bool   `json:"attended,omitempty"`
	Asked    bool   `json:"asked,omitempty"`
	// Plan is a digest of the plan that was posted last.
	Plan string `json:"plan,omitempty"`
	// From is the ts at which goal came into the thread, and Flagged the messages whose stop sign it has obeyed.
	From    string   `json:"from,omitempty"`
	Flagged []string `json:"flagged,omitempty"`

	// Card is the one message that is kept up to date, and Shown what Slack has of it.
	Card   string   `json:"card,omitempty"`
	Shown  string   `json:"shown,omitempty"`
	CardTS string   `json:"card_ts,omitempty"`
	Posts  []string `json:"posts,omitempty"`
	// Sending is the post that Slack has yet to answer, and PostedTS the last that it took.
	Sending  *sending `json:"sending,omitempty"`
	PostedTS string   `json:"posted_ts,omitempty"`

	Touched time.Time `json:"touched"`
}

// sending is a message on its way to Slack, where it would get a ts later than After.
type sending struct {
	Text  string `json:"text"`
	After string `json:"after"`
	// CardOf names the goal or loop, if it is a card.
	IsCard bool   `json:"is_card,omitempty"`
	CardOf string `json:"card_of,omitempty"`
}

func (t thread) live() bool { return t.Name != "" && !t.Ended }

func (t thread) hasGoal() bool { return t.live() && t.Kind == app.KindGoal }

func (t thread) busy() bool { return t.live() || len(t.Reminders) > 0 }

func (t thread) unsent() bool { return len(t.Posts) > 0 || t.stale() }

func (t thread) stale() bool { return t.Card != "" && t.Card != t.Shown }

// bind makes it the thread of a goal or a loop, with a card of its own.
func (t *thread) bind(name string, kind config.LoopKind, conversation string) {
	t.Name, t.Kind, t.Conversation = name, kind, conversation
	t.Ended, t.Plan = false, ""
	t.Card, t.Shown, t.CardTS = "", "", ""
}

// pages is all that a desk must know again after a restart.
type pages struct {
	// Since is, by channel, the ts up to which nothing has been missed.
	Since map[string]string `json:"since,omitempty"`
	// Seen is when each message happened, by its key.
	Seen    map[string]string `json:"seen,omitempty"`
	Inbox   []message         `json:"inbox,omitempty"`
	Threads []thread          `json:"threads,omitempty"`
	// Relayed is the id of the last news that became a post.
	Relayed string `json:"relayed,omitempty"`
}

// book keeps a desk's pages in its checkout.
type book struct {
	mu       sync.Mutex
	pages    pages
	checkout app.App
}

const (
	bookName = "slack"
	// threadsKept is how long a thread in which nothing is armed can still be spoken in.
	threadsKept = 30 * 24 * time.Hour
)

func openBook(checkout app.App) (*book, error) {
	kept, err := app.Kept[pages](checkout, bookName)
	if kept.Since == nil {
		kept.Since = map[string]string{}
	}
	if kept.Seen == nil {
		kept.Seen = map[string]string{}
	}
	return &book{pages: kept, checkout: checkout}, err
}

func (b *book) read(look func(*pages)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	look(&b.pages)
}

// change alters the pages and saves them.
func (b *book) change(alter func(*pages)) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	alter(&b.pages)
	b.pages.Threads = slices.DeleteFunc(b.pages.Threads, func(t thread) bool {
		forgotten := t.Name == "" || time.Since(t.Touched) > threadsKept
		return forgotten && !t.busy() && !t.unsent()
	})
	return app.Keep(b.checkout, bookName, b.pages)
}

// threads returns a copy of each thread that fits.
func (b *book) threads(fits func(thread) bool) (found []thread) {
	b.read(func(p *pages) {
		for _, t := range p.Threads {
			if fits(t) {
				found = append(found, t)
			}
		}
	})
	return found
}

// find returns the thread that fits and was touched last.
func (b *book) find(fits func(thread) bool) (thread, bool) {
	found := b.threads(fits)
	if len(found) == 0 {
		return thread{}, false
	}
	return slices.MaxFunc(found, func(a, b thread) int { return a.Touched.Compare(b.Touched) }), true
}

// at returns the thread that a ts opens, which is blank if it is not in the book.
func (b *book) at(channel, ts string) thread {
	if t, ok := b.find(func(t thread) bool { return t.Channel == channel && t.TS == ts }); ok {
		return t
	}
	return thread{ID: channel + " " + ts, Channel: channel, TS: ts}
}

// edit alters a thread as the book has it now, or enters it.
func (b *book) edit(was thread, alter func(*thread)) error {
	return b.change(func(p *pages) { p.edit(was, alter) })
}

func (p *pages) edit(was thread, alter func(*thread)) {
	i := slices.IndexFunc(p.Threads, func(t thread) bool { return t.ID == was.ID })
	if i < 0 {
		i = len(p.Threads)
		p.Threads = append(p.Threads, thread{ID: was.ID, Channel: was.Channel, TS: was.TS})
	}
	p.Threads[i].Touched = time.Now()
	alter(&p.Threads[i])
}

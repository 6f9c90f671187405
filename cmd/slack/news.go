package slack

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"goal/core/app"
	"goal/core/config"
	"goal/core/event"
	"goal/core/rules"
	"goal/core/workspace"
)

// relay posts one piece of news in its thread, unless a listener did so and died before it could forget the news.
func (d *desk) relay(news workspace.News) error {
	relayed := false
	d.book.read(func(p *pages) { relayed = p.Relayed == news.ID })
	if relayed {
		return nil
	}
	d.relaying = news.ID
	defer func() { d.relaying = "" }()
	d.surveyAt = time.Time{}
	e := news.Event
	switch {
	case e.Name == "":
		return d.tellTrouble(d.withNext(e.Text, e.Next))
	case e.Kind == event.Reminder:
		return d.say(d.threadOfName(e.Name, ""), "Reminder: "+e.Text)
	case e.Kind == event.Text:
		// What was asked in a terminal is answered there.
		if t := d.threadOfName(e.Name, news.Thread); t.Asked {
			return d.say(t, e.Text)
		}
		return nil
	}
	t, err := d.threadFor(e.Name, news.Thread)
	if err != nil {
		return err
	}
	if t.Name == "" {
		e.Text = fmt.Sprintf("`%s` in %s: %s", e.Name, filepath.Base(d.root), e.Text)
	}
	if e.Kind == event.Stop {
		return d.relayStop(t, e)
	}
	return d.say(t, e.Text)
}

func (d *desk) relayStop(t thread, stop event.Event) error {
	// Until a person speaks, another runner would only stop again, and might be billed for it.
	if err := d.book.edit(t, func(t *thread) {
		t.Asked = false
		if t.Kind == app.KindGoal {
			t.Attended = false
		}
	}); err != nil {
		return err
	}
	pending, _ := d.checkout.Pending(stop.Name) // What is broken waits for no reply.
	switch {
	case pending.Plan != "":
		return d.showPlan(t, pending.Plan)
	case pending.Answer:
		return d.say(t, stop.Text+"\nReply here to answer.")
	case stop.Reason == rules.Failed.String() && t.live():
		return d.say(t, fmt.Sprintf("%s\n%s tries again.", stop.Text, d.command("resume")))
	}
	return d.say(t, d.withNext(stop.Text, stop.Next))
}

func (d *desk) withNext(said, next string) string {
	if next == "" {
		return said
	}
	return fmt.Sprintf("%s\nNext, in %s: %s", said, d.root, next)
}

func (d *desk) showPlan(t thread, plan string) error {
	said := fmt.Sprintf("The plan:\n\n%s\n\nReply `approve` to have it carried out, or say what to change.",
		strings.TrimSpace(plan))
	return errors.Join(d.book.edit(t, func(t *thread) { t.Plan = rules.Digest(plan) }), d.say(t, said))
}

// tellTrouble tells the threads that wait for a runner what is wrong with it, once.
func (d *desk) tellTrouble(trouble string) (err error) {
	if trouble == d.trouble {
		return nil
	}
	d.trouble = trouble
	o, _ := d.checkout.Overview("") // The runner has reported what is broken.
	for _, t := range d.book.threads(d.serves) {
		if d.needsRunner(o, t) {
			err = errors.Join(err, d.say(t, trouble))
		}
	}
	return err
}

// threadOfName returns the thread of a name or a conversation, or a new one in the checkout's first channel.
func (d *desk) threadOfName(name, conversation string) thread {
	conversation = cmp.Or(conversation, name)
	t, known := d.book.find(func(t thread) bool {
		return d.serves(t) && (t.Name == name || t.Conversation == conversation || slices.Contains(t.Reminders, name))
	})
	if !known {
		return thread{ID: rand.Text(), Channel: d.channels[0]}
	}
	return t
}

// threadFor is [desk.threadOfName] for a goal or a loop, which if it began in a terminal opens its thread with a card.
func (d *desk) threadFor(name, conversation string) (thread, error) {
	t := d.threadOfName(name, conversation)
	if t.Name == name {
		return t, nil
	}
	o, _ := d.checkout.Overview(name) // What is broken or has ended gets no card.
	card, there := d.card(o, name)
	if !there {
		return t, nil
	}
	kind := app.KindGoal
	if len(o.Loops) > 0 {
		row := o.Loops[0]
		if row.Kind == config.KindReminder {
			return t, nil
		}
		kind, conversation = row.Kind, *row.Thread
	}
	t.bind(name, kind, conversation)
	err := d.book.edit(t, func(t *thread) { t.bind(name, kind, conversation) })
	return t, errors.Join(err, d.show(t, card))
}

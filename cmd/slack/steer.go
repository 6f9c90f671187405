package slack

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"goal/core/rules"
	"goal/core/text"
)

// The errands here act on work that is there.

// on does something to the named goal or loop, or to that of the message's thread.
func (e *errand) on(ctx context.Context, name string, do func(context.Context, string) error) error {
	if name = e.meant(name); name == "" {
		return e.nothingHere()
	}
	return do(ctx, name)
}

// meant is the name that was given, or else that of what is live in the message's thread.
func (e *errand) meant(name string) string {
	if name == "" && e.here.live() {
		return e.here.Name
	}
	return name
}

func (e *errand) nothingHere() error {
	return rules.Stopf(rules.Invalid, "Nothing is running in this thread. Say that in the thread of a goal or a loop, "+
		"or add a name from %s.", e.desk.command("list"))
}

// stop cancels all that is armed in the thread. A goal it only pauses.
func (e *errand) stop(ctx context.Context, name string) (err error) {
	switch t := e.here; {
	case name != "":
		return e.checkout.Stop(ctx, name, false)
	case t.hasGoal():
		err = e.pause(ctx, t.Name)
	case t.Conversation != "":
		_, err = e.checkout.SayInThread(ctx, t.Conversation, string(verbStop))
	case !t.busy():
		return e.nothingHere()
	}
	return errors.Join(err, e.stopReminders(ctx))
}

func (e *errand) stopReminders(ctx context.Context) (err error) {
	armed := e.checkout.Names()
	for _, name := range e.here.Reminders {
		if slices.Contains(armed, name) {
			err = errors.Join(err, e.checkout.Stop(ctx, name, false))
		}
	}
	return err
}

func (e *errand) pause(ctx context.Context, name string) error {
	if _, err := e.checkout.Pause(ctx, name, false); err != nil {
		return err
	}
	e.tell("Paused `%s`. %s carries on.", name, e.desk.command("resume"))
	return nil
}

func (e *errand) resume(ctx context.Context, name string) error {
	if _, err := e.checkout.Resume(ctx, name, 0); err != nil {
		return err
	}
	e.tell("Resumed `%s`.", name)
	t, err := e.desk.threadFor(name, "")
	return errors.Join(err, e.attend(t, nil))
}

// approve takes only the plan that the thread has been shown.
func (e *errand) approve(ctx context.Context, name string) error {
	pending, err := e.checkout.Pending(name)
	if err != nil {
		return err
	}
	if pending.Plan == "" {
		return rules.Stopf(rules.Invalid, "`%s` has no plan that awaits approval.", name)
	}
	t, err := e.desk.threadFor(name, "")
	if err != nil {
		return err
	}
	if t.Plan != rules.Digest(pending.Plan) {
		e.tell("Nothing was approved, because the plan is not the one that was last posted.")
		return e.desk.showPlan(t, pending.Plan)
	}
	if _, err := e.checkout.Approve(ctx, name); err != nil {
		return err
	}
	e.tell("Approved the plan of `%s`.", name)
	return e.attend(t, nil)
}

func (e *errand) clear(ctx context.Context, name string) error {
	if name != "" || e.here.Conversation == "" {
		return e.on(ctx, name, e.clearGoal)
	}
	if err := errors.Join(e.checkout.ClearThread(ctx, e.here.Conversation), e.stopReminders(ctx)); err != nil {
		return err
	}
	e.tell("Cleared this thread. Its agent forgets what was said.")
	return e.desk.book.edit(e.here, func(t *thread) { t.Conversation = "" })
}

func (e *errand) clearGoal(ctx context.Context, name string) error {
	if _, err := e.checkout.Clear(ctx, name); err != nil {
		return err
	}
	e.tell("Cleared `%s`. Its commits stay.", name)
	return nil
}

// reply passes words on to the thread's agent, unless they approve its plan.
func (e *errand) reply(ctx context.Context, said string) error {
	said = e.desk.listener.redact(said)
	switch t := e.here; {
	case t.hasGoal():
		if pending, _ := e.checkout.Pending(t.Name); pending.Plan != "" && approves(said) { // Saying it reports any fault.
			return e.approve(ctx, t.Name)
		}
		if _, err := e.checkout.Say(ctx, t.Name, said); err != nil {
			return err
		}
		e.tell("Passed on.")
		return e.attend(t, nil)
	case t.Conversation != "":
		if _, err := e.checkout.SayInThread(ctx, t.Conversation, said); err != nil {
			return err
		}
		return e.attend(t, func(t *thread) { t.Asked = true })
	}
	e.tell("%s", e.desk.help())
	return nil
}

func (e *errand) status(name string) error {
	if name = e.meant(name); name == "" {
		return e.list()
	}
	o, err := e.checkout.Overview(name)
	card, there := e.desk.card(o, name)
	if !there {
		return cmp.Or[error](err, rules.Stopf(rules.Invalid, "Nothing is named `%s`: see %s.", name, e.desk.command("list")))
	}
	e.tell("%s", card)
	return nil
}

func (e *errand) list() error {
	rows, err := e.checkout.List()
	if len(rows) == 0 && err == nil {
		e.tell("No goal is set, and nothing is armed.")
	}
	now := e.desk.listener.caller.Clock.Now()
	for _, row := range rows {
		e.tell("• %s: %s", rowLine(row, now), text.Line(row.Text, 80))
	}
	return err
}

package slack

import (
	"cmp"
	"context"
	"slices"
	"time"

	"goal/core/app"
	"goal/core/config"
	"goal/core/rules"
	"goal/core/workspace"
)

// The errands here start work. Of a message they pass on only its text and its time.

// name is one that no other message gives, so that new work never replaces any.
func (e *errand) name(about string) string {
	return config.NameFrom(about) + "-" + rules.Digest(e.message.key())[:4]
}

func (e *errand) occupied() error {
	return rules.Stopf(rules.Invalid, "This thread has the %s `%s`, so nothing was started: ask in a new message "+
		"to the channel. To speak to its agent, begin with another word.", e.here.Kind, e.here.Name)
}

func (e *errand) set(ctx context.Context, said string) error {
	objective, plan := withoutPlanFlag(said)
	objective = unquoted(objective)
	switch err := refuseFlags(objective); {
	case err != nil:
		return err
	case e.here.live():
		return e.occupied()
	case objective == "":
		return rules.Stopf(rules.Invalid, "Say what you want done, as in %s.", e.desk.command("set make the tests pass"))
	}
	changes := []workspace.Change{
		workspace.SetKey(config.KeyObjective, config.Text(e.desk.listener.redact(objective))),
		workspace.SetKey(config.KeyWorktree, config.Bool(true)),
	}
	if plan {
		changes = append(changes, workspace.SetKey(config.KeyPlan, config.Bool(true)))
	}
	set, err := e.checkout.Set(ctx, app.NewGoal{Name: e.name(objective), Changes: changes, Wish: app.Background})
	if err != nil {
		return err
	}
	return e.attend(e.here, func(t *thread) { t.bind(set.Name, app.KindGoal, "") })
}

func (e *errand) readLoop(kind config.LoopKind, said string) (app.NewLoop, error) {
	if err := refuseFlags(said); err != nil {
		return app.NewLoop{}, err
	}
	loop, err := e.checkout.ReadLoop(kind, pieces(e.desk.listener.redact(said))...)
	loop.Prompt = unquoted(loop.Prompt)
	loop.Wish = app.Background
	loop.Grant = rules.Grant{Author: e.message.User}
	return loop, err
}

func (e *errand) loop(ctx context.Context, kind config.LoopKind, said string) error {
	if e.here.hasGoal() {
		return e.occupied()
	}
	loop, err := e.readLoop(kind, said)
	if err != nil {
		return err
	}
	loop.Thread = cmp.Or(e.here.Conversation, e.name(loop.Prompt))
	name, err := e.checkout.Arm(ctx, loop)
	if err != nil {
		return err
	}
	if e.here.live() && name == e.here.Name {
		return e.attend(e.here, func(t *thread) { t.Kind = loop.Kind })
	}
	e.told = nil // Its new card says as much.
	return e.attend(e.here, func(t *thread) { t.bind(name, loop.Kind, loop.Thread) })
}

func (e *errand) remind(ctx context.Context, said string) error {
	reminder, err := e.readLoop(config.KindReminder, said)
	if err != nil {
		return err
	}
	reminder.Name = e.name(reminder.Prompt)
	name, err := e.checkout.Arm(ctx, reminder)
	if err != nil {
		return err
	}
	e.desk.startAt = time.Time{}
	return e.desk.book.edit(e.here, func(t *thread) {
		t.Reminders = append(slices.Clip(t.Reminders), name)
		t.From = cmp.Or(t.From, e.message.TS)
	})
}

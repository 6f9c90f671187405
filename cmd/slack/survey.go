package slack

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"goal/core/app"
	"goal/core/rules"
	"goal/core/workspace"
)

const (
	// restartAfter is the least time between two runners that nobody has asked for anew.
	restartAfter = 5 * time.Minute
	// startTime is how long a runner is watched as it starts. A later failure comes as news.
	startTime = 2 * time.Second
	// endingTime is how long a last card is kept up to date, since a file may go before its outcome is saved.
	endingTime = time.Minute
)

// survey passes the news on, brings the cards up to date, and sees that a runner is alive.
func (d *desk) survey(ctx context.Context) error {
	// A runner leaves its news before it ends, so one that is gone has nothing more to tell.
	due := time.Now().After(d.surveyAt)
	unattended := due && !d.checkout.HasRunner()
	if err := d.checkout.TakeNews(d.relay); err != nil || !due {
		return err
	}
	d.surveyAt = time.Now().Add(surveyEvery)
	threads := d.book.threads(d.serves)
	if !slices.ContainsFunc(threads, func(t thread) bool { return t.Name != "" || t.busy() }) {
		return nil
	}
	o, problem := d.checkout.Overview("")
	var err error
	needed := false
	for _, t := range threads {
		heard, failure := d.pauseUnheard(ctx, o, t)
		err = errors.Join(err, failure, d.refresh(o, t, problem == nil))
		needed = needed || (heard && d.needsRunner(o, t))
	}
	if unattended && needed {
		err = errors.Join(err, d.startRunner(ctx))
	}
	return errors.Join(problem, err)
}

// refresh makes a thread's card true. Only a whole overview shows that something has ended.
func (d *desk) refresh(o app.Overview, t thread, whole bool) error {
	card, there := d.card(o, t.Name)
	given := func(name string) bool { return whole && statusOf(o, name) == "" }
	switch {
	case there && t.Ended && t.Kind == app.KindGoal:
		// Another goal has taken the name, and is no business of this thread.
		return d.book.edit(t, func(t *thread) { t.Name = "" })
	case there && t.Ended:
		return errors.Join(d.book.edit(t, func(t *thread) { t.Ended = false }), d.show(t, card))
	case there:
		if err := d.show(t, card); err != nil {
			return err
		}
	case whole && t.live():
		ended := d.book.edit(t, func(t *thread) { t.Ended, t.Attended = true, false })
		return errors.Join(ended, d.show(t, d.lastCard(t)))
	case t.Ended && t.Name != "" && time.Since(t.Touched) < endingTime:
		if err := d.show(t, d.lastCard(t)); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(t.Reminders, given) {
		return nil
	}
	// The news of a reminder is left before its file goes, and needs its thread.
	if err := d.checkout.TakeNews(d.relay); err != nil {
		return err
	}
	return d.book.edit(t, func(t *thread) { t.Reminders = slices.DeleteFunc(slices.Clone(t.Reminders), given) })
}

// pauseUnheard pauses a goal whose author is no longer heard. The runner itself ends their loops.
func (d *desk) pauseUnheard(ctx context.Context, o app.Overview, t thread) (heard bool, err error) {
	if !t.hasGoal() || t.Author == "" || statusOf(o, t.Name) != rules.Active {
		return true, nil
	}
	if heard, err := app.Heeds(t.Author); heard || err != nil {
		return heard, err
	}
	if _, err := d.checkout.Pause(ctx, t.Name, false); err != nil {
		return false, err
	}
	said := fmt.Sprintf("Paused `%s`: whoever asked for it is no longer among slack.users.", t.Name)
	return false, errors.Join(d.book.edit(t, func(t *thread) { t.Author, t.Attended = "", false }), d.say(t, said))
}

// needsRunner leaves out what only a terminal has asked for, where the user may have ended the run on purpose.
func (d *desk) needsRunner(o app.Overview, t thread) bool {
	active := func(name string) bool { return statusOf(o, name) == rules.Active }
	unanswered := t.Asked && t.Conversation != "" && d.checkout.Unanswered(t.Conversation)
	return unanswered || (t.Attended && active(t.Name)) || slices.ContainsFunc(t.Reminders, active)
}

func (d *desk) startRunner(ctx context.Context) error {
	now := d.listener.caller.Clock.Now()
	if now.Before(d.startAt) && d.startAt.Sub(now) <= restartAfter {
		return nil
	}
	d.startAt = now.Add(restartAfter)
	ctx, cancel := context.WithTimeout(ctx, startTime)
	defer cancel()
	runner, err := d.checkout.Detach(ctx, app.RunOptions{Stay: true})
	if err == nil {
		d.listener.log.Notice("Started a runner in %s (process %d).", d.root, runner.PID)
		return nil
	}
	// One that ended over a goal or a loop has said so itself.
	told := false
	failure := d.checkout.TakeNews(func(news workspace.News) error {
		told = true
		return d.relay(news)
	})
	if told || failure != nil || d.checkout.HasRunner() {
		return failure
	}
	return errors.Join(err, d.tellTrouble("No runner could be started: "+err.Error()))
}

// statusOf is empty for a name that is not there.
func statusOf(o app.Overview, name string) rules.Status {
	if i := slices.IndexFunc(o.Goals, func(g app.Goal) bool { return g.Name == name }); i >= 0 {
		return o.Goals[i].Status
	}
	if i := slices.IndexFunc(o.Loops, func(row app.Row) bool { return row.Name == name }); i >= 0 {
		return o.Loops[i].Status
	}
	return ""
}

//go:build unix

package app_test

import (
	"errors"
	"strings"
	"testing"

	"goal/core/app"
	"goal/core/config"
	"goal/core/git/gittest"
	"goal/core/rules"
	"goal/core/workspace"
)

func TestMain(m *testing.M) {
	gittest.Isolate()
	m.Run()
}

// checkout is a repository with the goal g, as a front end sees it.
type checkout struct {
	*testing.T
	app     app.App
	sandbox *gittest.Sandbox
}

func withGoal(t *testing.T) checkout {
	t.Helper()
	c := checkout{T: t, sandbox: gittest.New(t)}
	c.sandbox.Sh(
		`git init -q; printf 'engine = "exec"\n[engines.exec]\ncommand = "true"\n' > .goal.toml; git add .; ` +
			`git commit -qm Start`,
	)
	c.app = c.as("alice")
	set, err := c.app.Set(t.Context(), app.NewGoal{Name: "g", Changes: []workspace.Change{
		workspace.SetKey(config.KeyObjective, config.Text("job")), workspace.SetKey(config.KeyCheck, config.Text("true")),
	}})
	c.must(err)
	if set.File != ".goal/goals/g.toml" || len(set.Checks) != 1 || !set.InPlace {
		t.Fatalf("set gave %+v", set)
	}
	return c
}

func (c checkout) as(session string) app.App {
	opened, err := app.Open(c.sandbox.Dir, app.Caller{
		Session: session, Clock: workspace.WallClock{}, Engines: []string{"exec"},
	})
	c.must(err)
	return opened
}

func (c checkout) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c checkout) next(wish app.Wish) app.Next {
	next, err := c.app.NextFor("g", wish)
	c.must(err)
	return next
}

func TestWhatFollowsACommand(t *testing.T) {
	c := withGoal(t)
	for wish, want := range map[app.Wish]app.Action{
		app.Later: app.Left, app.IfReady: app.RunHere, app.Now: app.RunHere, app.Background: app.RunDetached,
	} {
		if got := c.next(wish).Action; got != want {
			t.Errorf("wish %d: got action %d, want %d", wish, got, want)
		}
	}

	_, err := c.app.Pause(t.Context(), "", false)
	c.must(err)
	if next := c.next(app.IfReady); next.Action != app.Stopped || !strings.Contains(next.Stop.Next, "goal resume") {
		t.Errorf("paused: got %+v", next)
	}
	if _, err := c.app.NextFor("g", app.Now); err == nil || rules.StopFor(err).Reason != rules.NeedsPerson {
		t.Errorf("asked to run while paused: got %v", err)
	}
	_, err = c.app.Resume(t.Context(), "", 0)
	c.must(err)
	c.sandbox.Want("git log -3 --format=%s; git status --porcelain",
		"chore(goal): resume g\nchore(goal): pause g\nchore(goal): set g")
}

func TestAnotherSessionMayOnlyLookUntilItTakesOver(t *testing.T) {
	c := withGoal(t)
	bob := c.as("bob")
	if _, err := bob.Say(t.Context(), "", "hello"); err == nil || rules.StopFor(err).Reason != rules.HeldElsewhere {
		t.Errorf("got %v", err)
	}
	_, err := bob.Take(t.Context(), "", false, false)
	c.must(err)
	said, err := bob.Say(t.Context(), "", "hello")
	c.must(err)
	o, err := c.app.Overview("")
	c.must(err)
	if said != (app.Said{Goal: "g", Unattended: true}) || *o.Goals[0].Holder != "bob" {
		t.Errorf("said %+v, and %s holds it", said, *o.Goals[0].Holder)
	}
}

func TestOnlyTheHoldsThatWereShownAreAccepted(t *testing.T) {
	c := withGoal(t)
	// With a turn in flight, any edit could be the agent's.
	c.sandbox.Sh(
		`echo '{"version":1,"data":{"name":"g"}}' > .git/goal/flight.json; echo 'turns = 500' >> .goal/goals/g.toml`,
	)
	shown, err := c.app.Overview("")
	c.must(err)
	c.sandbox.Sh(`echo 'judge = false' >> .goal/goals/g.toml`)
	if err := c.app.AcceptShown(t.Context(), "", shown.Holds()); !errors.Is(err, app.ErrHoldsChanged) {
		t.Fatalf("got %v", err)
	}
	shown, err = c.app.Overview("")
	c.must(err)
	c.must(c.app.AcceptShown(t.Context(), "", shown.Holds()))
	c.sandbox.Want("git grep -c -e turns -e judge HEAD -- .goal/goals", "HEAD:.goal/goals/g.toml:2")
}

func TestAMessageToALoopGoesToItsThread(t *testing.T) {
	c := withGoal(t)
	name, err := c.app.Arm(t.Context(), app.NewLoop{Kind: config.KindLoop, Name: "watch", Thread: "build", Prompt: "look"})
	c.must(err)
	said, err := c.app.Say(t.Context(), name, "what failed?")
	c.must(err)
	thread, err := c.app.Thread("build")
	c.must(err)
	last := thread.Entries[len(thread.Entries)-1]
	if said != (app.Said{Thread: "build", Awaited: true}) || last.Text != "what failed?" || !thread.Unattended {
		t.Errorf("said %+v, and the thread is %+v", said, thread)
	}

	said, err = c.app.SayInThread(t.Context(), "build", "Stop!")
	c.must(err)
	if said.Awaited || c.app.HasLoops() {
		t.Errorf("after a stop word: %+v, and the names are %v", said, c.app.Names())
	}
}

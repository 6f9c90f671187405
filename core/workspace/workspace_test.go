package workspace_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"goal/core/config"
	"goal/core/git"
	"goal/core/git/gittest"
	"goal/core/rules"
	"goal/core/workspace"
)

const name = "job"

// checkout drives a workspace as a user, an agent and a runner would.
type checkout struct {
	*testing.T
	*workspace.Workspace
	// stamp gives each save a time of its own that is long past, so that none seems unfinished.
	stamp time.Time
}

func TestMain(m *testing.M) {
	gittest.Isolate()
	m.Run()
}

func open(t *testing.T) *checkout {
	t.Helper()
	t.Parallel()
	c, dir := &checkout{T: t, stamp: time.Now().Add(-time.Hour)}, t.TempDir()
	_, err := git.Init(dir)
	c.must(err)
	c.Workspace, err = workspace.Open(dir, "alice", workspace.WallClock{})
	c.must(err)
	return c
}

func (c *checkout) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

// save writes a file, and has the workspace take it in.
func (c *checkout) save(file, content string) {
	abs := c.Repo.Abs(file)
	c.must(os.MkdirAll(filepath.Dir(abs), 0o700))
	c.must(os.WriteFile(abs, []byte(content), 0o600))
	c.stamp = c.stamp.Add(time.Second)
	c.must(os.Chtimes(abs, c.stamp, c.stamp))
	_, err := c.Refresh()
	c.must(err)
}

func (c *checkout) inTurn(during func()) {
	c.must(c.Update(func(v *workspace.Tx) error { return v.BeginFlight(workspace.Flight{Name: name}) }))
	during()
	c.must(c.Update(func(tx *workspace.Tx) error { return tx.EndFlight() }))
}

func (c *checkout) look() (*workspace.View, *workspace.Goal) {
	v, err := c.Look()
	c.must(err)
	g, err := v.Goal(name)
	c.must(err)
	return v, g
}

func TestWhichKeysApplyDuringATurn(t *testing.T) {
	t.Parallel()
	for _, edit := range []struct {
		before, after string
		held          bool
	}{
		{"", "paused = true", false},
		{"paused = true", "paused = false", false},
		{"", "notes = 'n'\nmodel = 'm'", false},
		{"", "# a comment", false},
		{"turns = 9", "turns = 8", false},
		{"", "turns = 100\nmax_cost = 1\nmax_time = '1h'\nmax_tokens = 5", false},
		{"turns = 9", "turns = 10", true},
		{"turns = 9", "", true},
		{"", "turns = 101", true},
		{"max_cost = 1", "", true},
		{"max_time = '1h'", "max_time = '61m'", true},
		{"check = 'a'", "check = ['a', 'b']", true},
		{"protect = ['a']", "", true},
		{"", "judge = false", true},
		{"permission = 'edit'", "", true},
		{"", "engine = 'exec'", true},
		{"", "setup = 'a'", true},
		{"", "commit_hooks = false", true},
		{"", "turn_timeout = '9h'", true},
		{"", "[metric]\ncommand = 'a'\ndirection = 'min'", true},
	} {
		t.Run(edit.before+" to "+edit.after, func(t *testing.T) {
			c, file := open(t), workspace.GoalPath(name)
			before, after := "objective = 'o'\n"+edit.before, "objective = 'o'\n"+edit.after
			c.save(file, before)
			c.inTurn(func() { c.save(file, after) })
			v, _ := c.look()
			if want := map[bool]string{true: before, false: after}[edit.held]; string(v.Accepted(file)) != want ||
				(len(v.Holds()) > 0) != edit.held {
				t.Errorf("in force: %q; held: %v", v.Accepted(file), v.Holds())
			}
		})
	}
}

// Whatever the order of saves, broken saves and commands, the check that only
// turns ever write stays out of force, and each of the user's limits goes in.
func TestNoSequenceOfEditsAcceptsATurnsCheck(t *testing.T) {
	c, file, random := open(t), workspace.GoalPath(name), rand.New(rand.NewPCG(5, 6))
	check, turns := "user's", 1
	content := func() string { return fmt.Sprintf("objective = 'o'\ncheck = %q\nturns = %d\n", check, turns) }
	broken := func() string { return []string{"", content()[:20], content() + "oops = 1\n"}[random.IntN(3)] }
	c.save(file, content())
	for step := range 120 {
		switch random.IntN(5) {
		case 0:
			check = fmt.Sprint("agent's ", step)
			c.inTurn(func() { c.save(file, content()) })
		case 1: // The user mends what a turn left broken.
			check = fmt.Sprint("agent's ", step)
			c.inTurn(func() { c.save(file, broken()) })
			c.save(file, content())
		case 2: // The user's save is seen half done.
			turns++
			c.save(file, broken())
			c.save(file, content())
		case 3:
			turns++
			c.must(c.Update(func(v *workspace.Tx) error {
				return v.Edit(file, workspace.SetKey(config.KeyTurns, config.Int(int64(turns))))
			}))
			c.save(file, content())
		case 4: // git stash, then git stash pop and an edit that are seen as one.
			v, _ := c.look()
			c.save(file, string(v.Accepted(file)))
			turns++
			c.save(file, content())
		}
		if _, g := c.look(); g.Goal.Checks[0] != "user's" || g.Goal.Turns != turns {
			t.Fatalf("step %d: check %q and %d turns, want %d", step, g.Goal.Checks, g.Goal.Turns, turns)
		}
	}
}

// Any version of the progress file may come back, by a revert, a reset or a
// switch of branch, also one of a goal that has been replaced since.
func TestCountersNeverGoBack(t *testing.T) {
	c, random := open(t), rand.New(rand.NewPCG(7, 8))
	c.save(workspace.GoalPath(name), "objective = 'o'")
	var history []string
	taken := map[string]int{}
	for step := range 120 {
		roll := random.IntN(10)
		if step > 0 && roll < 4 {
			c.save(workspace.ProgressPath(name), history[random.IntN(len(history))])
		} else {
			c.must(c.Update(func(v *workspace.Tx) error {
				g, err := v.Goal(name)
				c.must(err)
				if step == 0 || roll == 9 {
					c.must(v.Adopt(g))
				}
				c.must(v.Do(&g.State, nil, rules.TurnStarted{}))
				taken[g.Progress.ID]++
				written, err := v.WriteProgress(name)
				history = append(history, string(written))
				return err
			}))
		}
		if _, g := c.look(); g.Progress.Turns != taken[g.Progress.ID] {
			t.Fatalf("step %d: %d turns, but %d were taken", step, g.Progress.Turns, taken[g.Progress.ID])
		}
	}
}

func TestUpdateOneSeesItsOwnFilesAndUndoesNoOthers(t *testing.T) {
	c, own, other := open(t), workspace.GoalPath(name), workspace.GoalPath("other")
	c.save(own, "objective = 'o'")
	c.save(other, "objective = 'first'")
	inForce := func(file string) (content string) {
		c.must(c.UpdateOne(name, func(v *workspace.Tx) error {
			content = string(v.Accepted(file))
			return nil
		}))
		return content
	}
	inForce(own)

	const paused = "objective = 'o'\npaused = true"
	c.must(os.WriteFile(c.Repo.Abs(own), []byte(paused), 0o600))
	if got := inForce(own); got != paused {
		t.Errorf("its own file is %q", got)
	}
	inForce(own)

	elsewhere := *c
	var err error
	elsewhere.Workspace, err = workspace.Open(c.Repo.Root, "alice", workspace.WallClock{})
	c.must(err)
	elsewhere.save(other, "objective = 'second'")
	if got := inForce(other); got != "objective = 'second'" {
		t.Errorf("another process's edit became %q", got)
	}
}

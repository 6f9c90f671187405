package mcp

import (
	"context"
	"errors"

	"goal/cmd/view"
	"goal/core/app"
)

func (s *server) addTools() {
	add(s, "set", runs, "Hand a job over. Another agent works on it in the background, a commit a turn, until the checks "+
		"pass and a judge agrees. It sees nothing of this conversation, and in a work tree only what is committed.", call.set)
	add(s, "loop", runs, "Repeat a prompt in the background, in one conversation of its own, until it is stopped, "+
		"its work is done or its ticks are spent.", call.loop)
	add(s, "status", reads, "Show where goals stand, with any question that their agent has asked.", call.status)
	add(s, "list", reads, "List this repository's goals and loops, and what has ended lately.", call.list)
	add(s, "say", runs, "Steer a goal or a loop, or give it the user's answer to its question.", call.speak)
	add(s, "pause", halts, "Interrupt a goal or a loop, and commit what it has done so far.", call.pause)
	add(s, "resume", runs, "Carry on after a pause, a question or a turn limit.", call.resume)
	add(s, "clear", halts, "Stop a goal and remove it. Its commits stay.", call.clear)
	add(s, "stop", halts, "Cancel a loop, a schedule or a reminder, or pause a goal.", call.stop)
}

type named struct {
	Name string `json:"name,omitempty" jsonschema:"Which one. Leave it out if there is only one."`
}

func (c call) status(_ context.Context, in named) error {
	if in.Name != "" {
		if _, err := c.app.Find(in.Name); err != nil {
			return errors.Join(err, c.showEnded())
		}
	}
	o, err := c.app.Overview(in.Name)
	view.Status(c.out, o)
	if len(o.Goals) == 0 && in.Name == "" {
		return errors.Join(err, c.showEnded())
	}
	return err
}

func (c call) list(context.Context, struct{}) error {
	rows, err := c.app.List()
	if rows == nil {
		return err
	}
	view.List(c.out, rows, c.caller.Clock.Now())
	return errors.Join(err, c.showEnded())
}

func (c call) showEnded() error {
	ended, err := c.app.Ended()
	view.Ended(c.out, ended)
	return err
}

type message struct {
	Name string `json:"name,omitempty" jsonschema:"The goal or loop. Leave it out if there is only one."`
	Text string `json:"text" jsonschema:"What the user wants its agent to hear."`
}

func (c call) speak(ctx context.Context, in message) error {
	if err := required("text", in.Text); err != nil {
		return err
	}
	said, err := c.app.Say(ctx, in.Name, in.Text)
	switch {
	case err != nil:
		return err
	case said.Thread != "" && said.Awaited:
		c.say("Passed on. `goal thread show %s` will have the answer.", said.Thread)
		return c.tell(c.app.CarryOnInThread(ctx, said.Thread))
	case said.Thread != "":
		return nil
	}
	view.Said(c.out, said, in.Text)
	if said.Awaited {
		return c.tell(c.app.CarryOn(ctx, said.Goal))
	}
	if said.Unattended {
		c.say("Nothing is running, so the agent hears it after `goal resume`.")
	}
	return nil
}

func (c call) pause(ctx context.Context, in named) error {
	name, err := c.app.Pause(ctx, in.Name, false)
	if err == nil {
		c.say("Paused %s.", name)
	}
	return err
}

type resumption struct {
	Name  string `json:"name,omitempty" jsonschema:"The goal or loop. Leave it out if there is only one."`
	Turns uint16 `json:"turns,omitempty" jsonschema:"More turns for a goal. At a limit the default is its last allowance."`
}

func (c call) resume(ctx context.Context, in resumption) error {
	name, err := c.app.Resume(ctx, in.Name, int(in.Turns))
	if err != nil {
		return err
	}
	return c.tell(c.app.CarryOn(ctx, name))
}

func (c call) clear(ctx context.Context, in named) error {
	name, err := c.app.Clear(ctx, in.Name)
	if err == nil {
		c.say("Cleared %s. Its commits stay.", name)
	}
	return err
}

func (c call) stop(ctx context.Context, in named) error { return c.app.Stop(ctx, in.Name, false) }

// tell says who does the work that a tool has left.
func (c call) tell(next app.Next, err error) error {
	switch {
	case err != nil:
		c.say("That is saved, but nothing is working on it. Once what follows is mended, `goal resume` starts work.")
	case next.Action == app.Stopped:
		c.say("It is %s. Next: %s", next.Stop.Text, next.Stop.Next)
	case next.Action == app.Passed:
		c.say("The runner that is live (process %d) will not take it. Once that has ended, `goal resume` starts work.",
			next.Runner.PID)
	default:
		c.say("A runner has it (process %d), and carries on after this session ends.", next.Runner.PID)
	}
	return err
}

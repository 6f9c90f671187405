package control

import (
	"cmp"
	"context"
	"io"
	"slices"

	"goal/core/agent"
	"goal/core/lifecycle"
	"goal/core/proc"
)

// Attachment is the command that opens a goal's conversation in the agent's own
// interface. Close it when that has ended: until then no runner opens the conversation.
type Attachment struct {
	io.Closer
	Name, Dir string
	Command   []string
}

// Attach pauses a goal and takes its conversation from the runner.
func (c Control) Attach(ctx context.Context, name string) (*Attachment, error) {
	name, v, err := c.pick(name, false)
	if err != nil {
		return nil, err
	}
	there, err := c.at(v, name)
	if err != nil {
		return nil, err
	}
	// A goal that cannot be attached to is left running.
	if _, _, err := there.attachCommand(ctx, name); err != nil {
		return nil, err
	}
	if _, err := c.Pause(ctx, name, false); err != nil {
		return nil, err
	}
	// Until it paused, the goal could move to another conversation or engine.
	command, thread, err := there.attachCommand(ctx, name)
	if err != nil {
		return nil, err
	}
	a := &Attachment{Name: name, Dir: there.Repo.Root, Command: command}
	if !await(ctx, answerTime, func() bool {
		a.Closer, err = there.Store.HoldThread(thread)
		return a.Closer != nil || err != nil
	}) || err != nil {
		return nil, cmp.Or[error](err, lifecycle.Stopf(lifecycle.HeldElsewhere, "the conversation of %s is open elsewhere: close it there first", name))
	}
	return a, nil
}

func (c Control) attachCommand(ctx context.Context, name string) (command []string, threadName string, err error) {
	v, err := c.Look()
	if err != nil {
		return nil, "", err
	}
	g, err := v.Goal(name)
	if g == nil {
		return nil, "", cmp.Or(err, invalid("%s has just ended", name))
	}
	thread, err := c.Store.Thread(g.Thread())
	conversation := thread.Conversations[g.Engine].ID
	if err != nil || conversation == "" {
		return nil, "", cmp.Or(err, invalid("%s has no conversation in this clone that an agent can open: `goal run` starts one, on claude or codex", name))
	}
	mode, err := c.CheckoutMode()
	if err != nil {
		return nil, "", err
	}
	pool := agent.NewPool(c.Repo.Root, c.Engines, proc.Scope{Marker: "attach" + g.Progress.ID})
	a, err := pool.Profile(ctx, g.Engine, v.Defaults.Engines[g.Engine])
	if err != nil {
		return nil, "", err
	}
	if len(a.Info.Attach[mode]) == 0 {
		return nil, "", invalid("the %s engine has no interface of its own in %s mode: `goal say` steers it", g.Engine, mode)
	}
	return append(slices.Clone(a.Info.Attach[mode]), conversation), g.Thread(), nil
}

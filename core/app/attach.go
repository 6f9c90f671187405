package app

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"goal/core/agent"
	"goal/core/proc"
	"goal/core/rules"
	"goal/core/workspace"
)

// Attachment is the command that opens a goal's conversation in the agent's own
// interface. Close it when that has ended: until then no runner opens the conversation.
type Attachment struct {
	io.Closer
	Name, Dir string
	Command   []string
}

// Attach pauses a goal and takes its conversation from the runner.
func (a App) Attach(ctx context.Context, name string) (*Attachment, error) {
	name, v, err := a.pick(name, false)
	if err != nil {
		return nil, err
	}
	there, err := a.at(v, name)
	if err != nil {
		return nil, err
	}
	// A goal that cannot be attached to is left running.
	if _, _, err := there.attachCommand(ctx, name); err != nil {
		return nil, err
	}
	if _, err := a.Pause(ctx, name, false); err != nil {
		return nil, err
	}
	// Until it paused, the goal could move to another conversation or engine.
	command, thread, err := there.attachCommand(ctx, name)
	if err != nil {
		return nil, err
	}
	attachment := &Attachment{Name: name, Dir: there.ws.Repo.Root, Command: command}
	if !await(ctx, answerTime, func() bool {
		attachment.Closer, err = there.ws.Store.HoldThread(thread)
		return attachment.Closer != nil || err != nil
	}) || err != nil {
		return nil, cmp.Or[error](err,
			rules.Stopf(rules.HeldElsewhere, "the conversation of %s is open elsewhere: close it there first", name))
	}
	if err := there.ws.Store.ChangeThread(thread, (*workspace.Thread).Visited); err != nil {
		return nil, errors.Join(err, attachment.Close())
	}
	attachment.Closer, err = there.beginAttached(name, attachment.Closer)
	return attachment, err
}

func (a App) attachCommand(ctx context.Context, name string) (command []string, threadName string, err error) {
	v, err := a.ws.Look()
	if err != nil {
		return nil, "", err
	}
	g, err := v.Goal(name)
	if g == nil {
		return nil, "", cmp.Or(err, invalid("%s has just ended", name))
	}
	thread, err := a.ws.Store.Thread(g.Thread())
	conversation := thread.Conversations[g.Engine].ID
	if err != nil || conversation == "" {
		return nil, "", cmp.Or(err, invalid(
			"%s has no conversation in this clone that an agent can open: `goal run` starts one, on claude or codex", name))
	}
	mode, err := a.ws.CheckoutMode()
	if err != nil {
		return nil, "", err
	}
	pool := agent.NewPool(a.ws.Repo.Root, a.engines, proc.Scope{Marker: "attach" + g.Progress.ID})
	profile, err := pool.Profile(ctx, g.Engine, v.Defaults.Engines[g.Engine])
	if err != nil {
		return nil, "", err
	}
	if len(profile.Info.Attach[mode]) == 0 {
		return nil, "", invalid("the %s engine has no interface of its own in %s mode: `goal say` steers it", g.Engine, mode)
	}
	return append(slices.Clone(profile.Info.Attach[mode]), conversation), g.Thread(), nil
}

package app

import (
	"goal/core/rules"
	"goal/core/workspace"
	"goal/plugins"
)

// SetMode sets the checkout's mode, unless an Active goal has it.
func (a App) SetMode(mode plugins.Mode) error {
	now, goal, err := a.Mode()
	if err != nil {
		return err
	}
	if goal != "" {
		return invalid(
			"the mode is %s while %s is Active: `goal pause` first, or change the goal's permission with `goal edit`", now, goal)
	}
	return a.ws.Store.ChangeCheckout(func(checkout *workspace.Checkout) { checkout.Mode = mode })
}

// Mode returns the mode in force, and the Active goal whose mode that is, if any.
// It follows from the goals' files, so no crash can leave a goal's mode behind.
func (a App) Mode() (mode plugins.Mode, goal string, err error) {
	v, err := a.ws.Look()
	if err != nil {
		return "", "", err
	}
	described, _ := a.goals(v) // A broken goal is not Active.
	for _, g := range described {
		if g.Status == rules.Active && g.Worktree == "" {
			return g.Mode, g.Name, nil
		}
	}
	mode, err = a.ws.CheckoutMode()
	return mode, "", err
}

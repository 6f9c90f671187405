package app

import (
	"context"

	"goal/core/integrate"
	"goal/core/rules"
	"goal/core/text"
	"goal/core/workspace"
)

// SettleClaim accepts or rejects the claim that waits for a person, of the named goal or of the
// only one that has such a claim. It returns the goal's name, or "" if there is none.
func (a App) SettleClaim(ctx context.Context, name string, accept bool) (string, error) {
	a, v, err := a.home(name)
	if err != nil {
		return "", err
	}
	var waiting []string
	for _, other := range v.GoalNames() {
		g, _ := v.Goal(other) // A broken goal has no claim to settle.
		if g == nil || (name != "" && name != other) {
			continue
		}
		if place, err := integrate.Locate(a.ws, v, g); err == nil && place.Goal.Progress.AwaitsVerdict() {
			waiting = append(waiting, other)
		}
	}
	if len(waiting) == 0 {
		return "", nil
	}
	if len(waiting) > 1 {
		return "", invalid("several goals have a claim that waits, so name one: %s", text.List(waiting))
	}
	_, err = a.changeGoal(ctx, v, waiting[0], func(tx *workspace.Tx, g *workspace.Goal) error {
		if accept {
			return tx.Do(&g.State, a.emit, rules.AcceptClaim{})
		}
		return tx.Do(&g.State, a.emit, rules.RejectClaim{})
	})
	return waiting[0], err
}

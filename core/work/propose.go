package work

import (
	"goal/core/prompt"
	"goal/core/rules"
	"goal/core/workspace"
)

// propose takes the place of the done commit for a goal that is done only once its pull request is merged.
func (w *Goals) propose(claimed *workspace.Goal, confirmed rules.ClaimConfirmed) error {
	ws := w.Pipeline.Workspace
	head, err := ws.Repo.Head()
	if err != nil {
		return err
	}
	return ws.Update(func(tx *workspace.Tx) error {
		g := stillClaimed(tx.View, claimed)
		if g == nil {
			return nil
		}
		w.Reviews.Expect(g)
		return tx.Do(&g.State, w.Pipeline.Emit.For(g.Name), rules.Proposed{Commit: head.Commit, Confirmed: confirmed})
	})
}

func requestPrompt(g *workspace.Goal) *prompt.Request {
	request := g.Progress.Request
	if request == nil {
		return nil
	}
	data := &prompt.Request{Open: request.Number != 0}
	for i, ask := range request.Asks {
		data.Asks = append(data.Asks, prompt.Ask{Number: i + 1, Text: string(ask.Text)})
	}
	return data
}

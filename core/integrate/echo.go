package integrate

import (
	"goal/core/config"
	"goal/core/rules"
	"goal/core/workspace"
)

// passWords gives one work tree's goal the words that it has heard in another, and reports whether there were any.
func passWords(
	from *workspace.Workspace,
	heard rules.Progress,
	to *workspace.Tx,
	name string,
) (passed bool, err error) {
	g, _ := to.Goal(name) // A broken goal is reported by itself.
	if g == nil || g.Progress.ID != heard.ID {
		return false, nil
	}
	for _, word := range from.Unheard(name, g.Progress) {
		if !heard.HasHeard(word.Key()) {
			continue
		}
		if err := to.Do(&g.State, nil, rules.Relayed{Word: word}); err != nil {
			return passed, err
		}
		passed = true
	}
	return passed, nil
}

// passPause has a goal paused, or not, as it is in another work tree.
func passPause(from *workspace.Goal, to *workspace.Tx) error {
	g, _ := to.Goal(from.Name) // A broken goal is reported by itself.
	if g == nil || g.Goal.Paused == from.Goal.Paused {
		return nil
	}
	return to.Edit(workspace.GoalPath(g.Name), workspace.SetKey(config.KeyPaused, config.Bool(from.Goal.Paused)))
}

// Echo repeats in the main work tree what a person has said to a goal in its own, and whether
// they have paused it, once its branch is shared. Another clone may be working on that branch,
// and it is the main one that people push. It reports whether the branch is shared.
func Echo(main, linked *workspace.Workspace, name string) (bool, error) {
	branch := SiteOf(name).Branch
	if main.Repo.Resolve("refs/remotes/"+main.Repo.RemoteFor(branch)+"/"+branch) == "" {
		return false, nil
	}
	v, err := linked.Look()
	if err != nil {
		return false, err
	}
	g, err := v.Goal(name)
	if g == nil {
		return false, err
	}
	return true, main.Update(func(tx *workspace.Tx) error {
		if _, err := passWords(linked, g.Progress, tx, name); err != nil {
			return err
		}
		return passPause(g, tx)
	})
}

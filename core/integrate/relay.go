package integrate

import (
	"bytes"
	"errors"

	"goal/core/config"
	"goal/core/rules"
	"goal/core/workspace"
)

// Relay passes edits of a goal's file that are in force in the main work tree on to
// its own, so that the file which people see is never one that is ignored.
type Relay struct {
	main, linked *workspace.Workspace
	name         string
}

// NewRelay returns the relay of a goal that has a work tree.
func NewRelay(main, linked *workspace.Workspace, name string) *Relay {
	return &Relay{main: main, linked: linked, name: name}
}

// Pass passes on what has been edited or said, and reports whether the goal is gone from the main work tree.
func (r *Relay) Pass() (gone bool, err error) {
	file := workspace.GoalPath(r.name)
	err = r.main.Update(func(tx *workspace.Tx) error {
		gone = !tx.Has(file)
		content := tx.Accepted(file)
		g, _ := tx.Goal(r.name) // A broken goal is reported by itself.
		if g == nil || !mayHaveNews(tx.View, g) {
			return nil
		}
		edited, spoken := !bytes.Equal(g.Forwarded, content), false
		err := r.linked.Update(func(inside *workspace.Tx) (err error) {
			if edited {
				err = r.passInto(inside, g, content)
			}
			if err == nil {
				spoken, err = passWords(r.main, g.Progress, inside, r.name)
			}
			return err
		})
		if err != nil || !edited && !spoken {
			return err
		}
		forwarded := rules.Forwarded{File: content, Tree: r.linked.Repo.WorktreeName()}
		return errors.Join(tx.Do(&g.State, nil, forwarded), r.linked.Store.Wake())
	})
	return gone, err
}

// mayHaveNews reports whether the main work tree may have anything of a goal's that its own lacks.
func mayHaveNews(v *workspace.View, g *workspace.Goal) bool {
	return len(g.Progress.Heard) > 0 || !bytes.Equal(g.Forwarded, v.Accepted(workspace.GoalPath(g.Name)))
}

func (r *Relay) passInto(inside *workspace.Tx, g *workspace.Goal, content []byte) error {
	file := workspace.GoalPath(r.name)
	record, err := inside.Record(r.name)
	id := record.Progress.ID
	another := id != "" && id != g.Progress.ID
	switch {
	case err != nil, another, record.Progress.Outcome != nil:
		return err
	case id == "":
		// Git did not carry the goal over: .goal is ignored, or a hook refused it.
		if err := inside.Edit(file, workspace.Overwrite(content)); err != nil {
			return err
		}
	case g.Forwarded != nil:
		return inside.Edit(file, workspace.Rewrite(g.Forwarded, content))
	case config.Show(content, config.KeyPaused) != "":
		// A branch that another clone pushed may lack a resume that has come since.
		if err := passPause(g, inside); err != nil {
			return err
		}
	}
	return errors.Join(inside.Book(r.name, rules.Inherited{From: g.Record}), inside.CopyThread(g.Thread(), r.main))
}

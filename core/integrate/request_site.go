package integrate

import (
	"context"
	"errors"
	"fmt"
	"path"

	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/event"
	"goal/core/forge"
	"goal/core/git"
	"goal/core/rules"
	"goal/core/workspace"
)

// A goal that is delivered as a pull request has two branches. That of its site has
// the checkpoints and the goal's files, and is all that another clone needs. That of
// its request has one commit for each round, with the work alone.

// Begin makes the branch for the site of such a goal, unless there is one. It starts from what the
// remote has, so that the checks run on what reviewers will see, and nothing unpushed is in it.
func (r *Reviews) Begin(ctx context.Context, g *workspace.Goal) error {
	repo, site := r.ws.Repo, SiteOf(g.Name)
	if g.Goal.Deliver != config.DeliverPR || repo.Resolve("refs/heads/"+site.Branch) != "" {
		return nil
	}
	if err := rules.RefuseRequest(g.State); err != nil {
		return err
	}
	begun, err := r.start(ctx, g)
	if err != nil {
		return err
	}
	files := map[string][]byte{}
	err = r.ws.Update(func(tx *workspace.Tx) (err error) {
		if err := errors.Join(tx.Hide(g.Name), tx.Do(&g.State, nil, begun)); err != nil {
			return err
		}
		file := workspace.GoalPath(g.Name)
		files[file] = tx.Accepted(file)
		if plan := workspace.PlanPath(g.Name); g.Progress.Plan != "" {
			files[plan] = tx.Accepted(plan)
		}
		files[workspace.ProgressPath(g.Name)], err = tx.WriteProgress(g.Name)
		return err
	})
	if err != nil {
		return err
	}
	message := checkpoint.Message{
		Name:    g.Name,
		ID:      g.Progress.ID,
		Step:    rules.StepSet,
		Subject: checkpoint.OwnSubject("set " + g.Name),
	}
	commit, err := repo.CommitOnto(begun.From, files, message.String())
	if err != nil {
		return err
	}
	return repo.NewBranch(site.Branch, commit)
}

// start finds where the work begins. It asks the forge too, so that a bad token costs no turn.
func (r *Reviews) start(ctx context.Context, g *workspace.Goal) (begun rules.RequestBegun, err error) {
	client, err := r.connect(ctx)
	if err != nil {
		return begun, err
	}
	remote, err := r.remote()
	if err != nil {
		return begun, err
	}
	if g.Goal.Request != 0 {
		return r.takeOver(ctx, client, remote, g.Goal.Request)
	}
	repo, request := r.ws.Repo, &begun.Request
	// A follow-up has the same id, and must not find the request that was merged.
	request.Branch = fmt.Sprintf("goal-pr/%s-%.6s", g.Name, rules.Digest(g.Progress.ID, fmt.Sprint(g.Progress.Turns)))
	request.Base = SharedBranch(repo)
	if request.Base != "" {
		begun.From, err = fetchBranch(ctx, repo, remote, request.Base)
	}
	if err == nil && begun.From == "" {
		request.Base, err = repo.DefaultBranch(ctx, remote)
		if err == nil && request.Base == "" {
			err = rules.Stopf(rules.NeedsPerson, "the remote has no branch for a pull request to go into: push one first")
		}
		if err == nil {
			begun.From, err = fetchBranch(ctx, repo, remote, request.Base)
		}
	}
	if err != nil {
		return begun, err
	}
	err = client.Admits(ctx, request.Branch, request.Base)
	if _, passing := errors.AsType[*forge.Unavailable](err); passing {
		return begun, nil // It may be back by the time that the work is done.
	}
	return begun, err
}

func (r *Reviews) takeOver(
	ctx context.Context,
	client *forge.Client,
	remote string,
	number int,
) (rules.RequestBegun, error) {
	found, err := client.Request(ctx, number)
	switch {
	case err != nil:
		return rules.RequestBegun{}, err
	case found.Phase != forge.Open:
		return rules.RequestBegun{}, rules.Stopf(rules.Invalid, "%s is %s: `goal clear` drops the goal",
			found.URL, found.Phase)
	case found.Fork:
		return rules.RequestBegun{}, rules.Stopf(rules.Invalid,
			"%s is from a fork, whose code goal does not run: push its branch here, and open a request for that", found.URL)
	}
	tip, err := fetchBranch(ctx, r.ws.Repo, remote, found.Branch)
	request := rules.Request{Base: found.Base, Branch: found.Branch, Number: number, URL: found.URL, Head: tip}
	return rules.RequestBegun{Request: request, From: tip}, err
}

// Discover gives the main work tree each goal of a pull request that only its own
// branch has. With wanted set, it looks at the remote's branches too. Anyone who may push can make one
// of those, with any commands, so it takes only those that are wanted or whose goal is in force here.
func (r *Reviews) Discover(ctx context.Context, wanted func(name string) bool) error {
	if wanted != nil {
		if err := r.checkOutAll(ctx, wanted); err != nil {
			return err
		}
	}
	for _, name := range (trees{r.ws.Repo}).names() {
		if err := r.follow(name); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reviews) checkOutAll(ctx context.Context, wanted func(name string) bool) error {
	if _, err := r.address(); err != nil {
		return nil // A remote that is on no forge has no pull requests.
	}
	remote, _ := r.remote() // It has an address.
	prefix := SiteOf("").Branch
	if err := r.ws.Repo.FetchUnder(ctx, remote, prefix); err != nil {
		return err
	}
	refs := "refs/remotes/" + remote + "/" + prefix
	names, err := r.ws.Repo.RefsUnder(refs)
	for _, name := range names {
		err = errors.Join(err, r.checkOut(name, refs+name, wanted))
	}
	return err
}

// checkOut makes the site of a pull request's goal that another clone has pushed.
func (r *Reviews) checkOut(name, ref string, wanted func(name string) bool) error {
	repo, site := r.ws.Repo, SiteOf(name)
	if config.ValidName(name) != nil || site.Exists(r.ws) {
		return nil
	}
	v, err := r.ws.Look()
	if err != nil {
		return err
	}
	file := config.File{Path: workspace.GoalPath(name), Data: repo.FileAt(ref, workspace.GoalPath(name))}
	theirs, unreadable := v.Defaults.ParseGoal(file)
	ours, _ := v.Goal(name) // A broken one is reported by itself.
	if unreadable != nil || theirs.Deliver != config.DeliverPR || (ours != nil && ours.Progress.ID != "") {
		return nil
	}
	if v.IsLeft(file.Path) || (ours == nil && !wanted(name)) {
		return nil
	}
	if repo.Resolve("refs/heads/"+site.Branch) == "" {
		if err := repo.NewBranch(site.Branch, ref); err != nil {
			return err
		}
	}
	return site.Create(r.ws)
}

// follow gives the main work tree the goal of a site, if it is a pull request's and the main one lacks it.
func (r *Reviews) follow(name string) error {
	v, err := r.ws.Look()
	if err != nil || config.ValidName(name) != nil {
		return err
	}
	if ours, err := v.Goal(name); err != nil || (ours != nil && ours.Progress.ID != "") {
		return nil // A broken one is reported by itself.
	}
	linked, _ := SiteOf(name).Open(r.ws, v) // One that cannot be opened is no goal's.
	if linked == nil {
		return nil
	}
	inside, err := linked.Look()
	if err != nil {
		return err
	}
	g, _ := inside.Goal(name)
	if g == nil || g.Progress.Request == nil {
		return nil
	}
	return r.ws.Update(func(tx *workspace.Tx) error {
		file := workspace.GoalPath(name)
		err := errors.Join(tx.Hide(name), tx.Book(name, rules.Followed{Progress: g.Progress}))
		if err == nil && !tx.Has(file) {
			err = tx.Edit(file, workspace.Overwrite(inside.Accepted(file)))
		}
		if err == nil {
			_, err = tx.WriteProgress(name)
		}
		return err
	})
}

// Conclude ends a goal whose request has ended, and removes its site. It returns the stop of one that is done.
// Until the site is gone, [Reviews.Discover] brings the goal back for this to be done again.
func (r *Reviews) Conclude(ctx context.Context, place Place, shared bool, emit event.Sink) (*rules.Stop, error) {
	g, linked := place.Goal, place.Workspace
	head, err := linked.Repo.Head()
	if err != nil {
		return nil, err
	}
	merged, kind := r.Outlook(g).Ended == forge.Merged, "closed"
	if merged {
		kind = "merged"
	}
	kept, err := linked.Repo.Keep(kind, head.Commit)
	if err != nil {
		return nil, err
	}
	undelivered := !g.Progress.InReview() || g.Progress.Request.Ready != nil
	if undelivered {
		emit.Warn("The pull request ended during a round. What that had not pushed is in %s.", kept)
	}
	if shared {
		if err := r.dropBranch(ctx, place, merged, kept, undelivered); err != nil {
			return nil, err
		}
	}
	var effects rules.Effects
	err = r.ws.Update(func(tx *workspace.Tx) error {
		ours, err := tx.Goal(g.Name)
		if ours == nil || ours.Progress.ID != g.Progress.ID {
			return err
		}
		last := rules.Last{File: place.View.Accepted(workspace.GoalPath(g.Name)), Progress: g.Progress, Kept: kept}
		last.Plan = place.View.Accepted(workspace.PlanPath(g.Name))
		effects, err = tx.Apply(&ours.State, rules.RequestEnded{From: last, Merged: merged}, emit)
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := place.Site.Remove(r.ws, emit); err != nil {
		emit.Warn("The goal's work tree stays: %v", err)
		return effects.Stop, linked.ApplyToGoal(g, rules.Clear{}, emit)
	}
	return effects.Stop, nil
}

// dropBranch deletes the site's branch on the remote. It stays while the base has the
// goal's file, from which a fresh clone would otherwise begin the work again.
func (r *Reviews) dropBranch(ctx context.Context, place Place, merged bool, kept string, undelivered bool) error {
	repo, request := r.ws.Repo, place.Goal.Progress.Request
	remote, err := r.remote()
	if err != nil {
		return err
	}
	base, err := fetchBranch(ctx, repo, remote, request.Base)
	if err != nil || (!merged && repo.FileAt(base, workspace.GoalPath(place.Goal.Name)) != nil) {
		return err
	}
	tip, err := fetchBranch(ctx, repo, remote, place.Site.Branch)
	if err != nil || tip == "" {
		return err
	}
	updates := []git.Update{{Ref: "refs/heads/" + place.Site.Branch, Swap: true, Expect: tip}}
	// Another clone may have worked since this one looked.
	if known, _ := repo.Descends(kept, tip); undelivered || !known {
		updates = append(updates, git.Update{Ref: fmt.Sprintf("%s/%.10s", path.Dir(kept), tip), Commit: tip, Swap: true})
	}
	return repo.Push(ctx, remote, updates...)
}

package work

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"goal/core/check"
	"goal/core/event"
	"goal/core/git"
	"goal/core/prompt"
	"goal/core/rules"
	"goal/core/text"
	"goal/core/workspace"
)

// findings is what is known of a claim that passes its checks in the work tree.
type findings struct {
	// head is the commit that is claimed.
	head string
	// redefined is the files that define the checks or the metric, and that the turns changed.
	redefined []string
	// doubt is why the claim may be false all the same, and failure is the check that shows it.
	doubt   string
	failure *check.Failure
	// evidence is for the finishing commit.
	evidence  []string
	judgement rules.Judgement
}

// confirmed finishes the goal, with what the checks and the judge said around the findings.
func (f findings) confirmed(checks, judge string) rules.ClaimConfirmed {
	lines := append([]string{checks}, f.evidence...)
	if f.doubt != "" {
		lines = append(lines, "The judge was shown that "+f.doubt+".")
	}
	evidence := strings.TrimSpace(strings.Join(append(lines, judge), "\n"))
	return rules.ClaimConfirmed{Evidence: evidence, Judgement: f.judgement}
}

// prove holds a claim to its commit, and to the checks as they were. An event means that it goes no further.
func (w *Goals) prove(
	ctx context.Context, emit event.Sink, g *workspace.Goal, head string, changes []git.Change, flaky check.Flaky,
) (findings, rules.Event, error) {
	repo, goal, tree := w.Pipeline.Workspace.Repo, g.Goal, w.known.tree
	// The parts have proved their checks, which stands until the goal takes a turn of its own.
	if g.OnlyPartsWorked() {
		goal.Checks = g.OwnChecks
	}
	found := findings{head: head}
	if refusal, err := w.leftMarkers(g, head, changes); refusal != nil || err != nil {
		return found, refusal, err
	}
	redefinition, err := check.Redefined(repo, g.Progress.Base, goal.CheckDir, goal.Checks, changes)
	if err != nil {
		return found, nil, err
	}
	measuring := changedMeasuring(g, changes)
	found.redefined = slices.Compact(slices.Sorted(slices.Values(slices.Concat(redefinition.Paths(), measuring))))
	if len(found.redefined) > 0 {
		found.evidence = []string{"The turns changed what defines the checks: " + text.ListUpTo(50, found.redefined) + "."}
	}
	if g.Progress.Accepted == tree {
		found.evidence = append(found.evidence, "The claim was in doubt, and was accepted with `goal accept`.")
		return found, nil, nil
	}

	left, err := check.LeftInSubmodules(repo, g.Worked)
	if err != nil {
		return found, nil, err
	}
	if len(left) > 0 {
		return found, w.lacks("no commit holds the work on "+text.List(left),
			"That is in a submodule. Commit your work there, or have the submodule ignore it. Leave the user's as it is."), nil
	}

	claim := check.Claim{Repo: repo, Goal: goal, Commit: head, Redefinition: redefinition, Flaky: flaky}
	if len(goal.Checks) > 0 {
		if claim.Extras, err = check.FindExtras(repo, g.Worked, changes); err != nil {
			return found, nil, err
		}
	}
	proof, err := w.Pipeline.Site.Prove(ctx, emit, claim)
	switch {
	case err != nil:
		return found, nil, err
	case len(proof.Missing) > 0:
		return found, w.missing(claim.Extras, proof), nil
	case proof.Products:
		found.failure = proof.Alone
		found.doubt = fmt.Sprintf("%s without what the turns wrote in %s, which the commit is not known to reproduce: %s",
			proof.Alone, text.List(claim.Extras.Products.Paths()), text.List(claim.Extras.Products.Written()))
	case proof.Alone != nil:
		found.failure = proof.Alone
		found.doubt = fmt.Sprintf("%s in a copy of the commit, so it is not known to pass without %s",
			proof.Alone, text.List(claim.Extras.Unproven()))
	case proof.Old != nil:
		found.failure = proof.Old
		found.doubt = fmt.Sprintf("the turns changed %s, and without that change %s",
			text.List(redefinition.Paths()), proof.Old)
	case len(measuring) > 0:
		found.doubt = fmt.Sprintf("the turns changed %s, which does the measuring", text.List(measuring))
	case len(redefinition.Old) > 0:
		found.evidence = append(found.evidence, "The checks also pass without those changes.")
	case len(claim.Extras.Unproven()) > 0:
		found.evidence = append(found.evidence, "The checks also pass on the commit alone.")
	}
	return found, nil, nil
}

// leftMarkers refuses a claim whose work holds conflict markers, which may have been moved or
// brought back since their merge.
func (w *Goals) leftMarkers(g *workspace.Goal, head string, changes []git.Change) (rules.Event, error) {
	marked, err := w.Pipeline.Workspace.Repo.MarkersAdded(g.Progress.Base, head)
	marked = slices.DeleteFunc(marked, func(file string) bool {
		return !slices.ContainsFunc(changes, func(change git.Change) bool { return change.Path == file })
	})
	if err != nil || len(marked) == 0 {
		return nil, err
	}
	return rules.ClaimRefused{
		Check: w.known.checks.Verdict, Tree: w.known.tree,
		Why: "Conflict markers are left in " + text.List(marked), Advice: "Resolve them, keeping what both sides meant.",
	}, nil
}

// missing is what follows when the checks need files that are in no commit. The agent
// is told of its own, and the user is asked about any other.
func (w *Goals) missing(extras check.Extras, proof check.Proof) rules.Event {
	files, said := text.List(proof.Missing), "The check said:\n\n"+prompt.Fence(proof.Alone.Output)
	agents := func(file string) bool { return slices.Contains(extras.Agents, file) }
	switch {
	case proof.Products:
		return w.lacks(fmt.Sprintf("%s on the commit alone, which lacks what the turns wrote to %s", proof.Alone, files),
			"A clone has only what the project's own files install and build. "+
				"Declare each dependency and update the lock file, and make your change in files that git tracks. "+said)
	case slices.ContainsFunc(proof.Missing, agents):
		return w.lacks(fmt.Sprintf("%s on the commit alone, which lacks %s", proof.Alone, files),
			"Git ignores that, or it was left out of the checkpoint. Mend the ignore rule, "+
				"move the file, or do without it. "+said)
	}
	return rules.ClaimDoubted{Tree: w.known.tree, Reason: fmt.Sprintf(
		"%s on the commit alone, which lacks your uncommitted work in %s. Commit that, then `goal resume`",
		proof.Alone, files)}
}

// lacks tells the agent that its commit lacks some of its work. If it claims the same files again, the user is asked.
func (w *Goals) lacks(why, advice string) rules.Event {
	tree := w.known.tree
	if w.known.lacking == tree {
		return rules.ClaimDoubted{Tree: tree, Reason: why + ". The agent was told, and claims again"}
	}
	w.known.lacking = tree
	return rules.ClaimRefused{Check: w.known.checks.Verdict, Tree: tree, Why: why, Advice: advice}
}

// changedMeasuring lists the scripts and benchmarks of a goal's metric that were there, and have changed.
func changedMeasuring(g *workspace.Goal, changes []git.Change) (files []string) {
	if g.Goal.Metric == nil {
		return nil
	}
	command := g.Goal.Metric.Command
	scripts := check.Scripts(g.Goal.Dir, []string{command})
	for _, change := range changes {
		isBenchmark := strings.Contains(command, "-bench") && strings.HasSuffix(change.Path, "_test.go")
		if change.Old != (git.Blob{}) && (isBenchmark || slices.Contains(scripts, change.Path)) {
			files = append(files, change.Path)
		}
	}
	return files
}

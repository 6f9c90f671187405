package turn

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"

	"goal/core/agent"
	"goal/core/check"
	"goal/core/git"
	"goal/core/proc"
	"goal/core/rules"
	"goal/core/text"
	"goal/core/workspace"
)

// Enter makes the pipeline ready for the work of one goal or loop: what its checks write is
// disregarded, and they get no more access than its agent has. runsCode is false if it has none.
func (p *Pipeline) Enter(ctx context.Context, name string, runsCode bool) error {
	record, err := p.Workspace.Store.Record(name)
	if err != nil {
		return err
	}
	p.Workspace.Repo.Disregard(record.Output)
	passed := func(variable string) bool {
		return os.Getenv(variable) == "" || slices.Contains(slices.Concat(record.Grant.PassEnv, p.Leeway.PassEnv), variable)
	}
	reach := check.Reach{
		Keys:   slices.DeleteFunc(slices.Clone(record.Reach.Keys), passed),
		Tokens: slices.DeleteFunc(slices.Clone(p.Tokens), passed),
	}
	p.withheld.Store(new(reach))
	if !runsCode {
		p.Site.Reach = reach
		return nil
	}

	var terms []string
	switch {
	case !record.Reach.Confined:
	case record.Grant.NoSandbox, !p.Leeway.Sandbox:
		terms = append(terms, "outside the agent's sandbox, as you asked")
	default:
		if err := p.findSandbox(ctx); err != nil {
			return err
		}
		reach.Sandbox, reach.Access = p.sandbox, p.access()
		terms = append(terms, fmt.Sprintf("in a sandbox (%s) with the network, "+
			"writing only to the work tree, temporary folders and build caches", p.sandbox))
	}
	if withheld := slices.Concat(reach.Keys, reach.Tokens); len(withheld) > 0 {
		terms = append(terms, "without "+text.List(withheld))
	}
	for _, term := range terms {
		if !slices.Contains(p.reachTerms, term) {
			p.Emit.For(name).Notice("Checks run %s.", term)
		}
	}
	p.reachTerms = terms
	p.Site.Reach = reach
	return nil
}

func (p *Pipeline) findSandbox(ctx context.Context) (err error) {
	if p.sandbox != "" {
		return nil
	}
	if p.sandbox, err = check.FindSandbox(ctx, p.Site.Scope); err == nil || ctx.Err() != nil {
		return err
	}
	return &rules.Stop{
		Reason: rules.Invalid,
		Text:   fmt.Sprintf("the agent works in a sandbox, but there is none to run its code in for the checks: %v", err),
		Next:   "install bubblewrap, or do without: `goal set --update --no-sandbox`",
	}
}

func (p *Pipeline) access() check.Access {
	repo := p.Workspace.Repo
	access := check.Access{}
	for _, dir := range slices.Concat(check.Caches(), p.Leeway.Writable) {
		access[dir] = true
	}
	access[repo.CommonDir] = false
	access.Open(repo.Root)
	return access
}

// allowed is the commands that an agent may run without asking. That lets one leave its sandbox, so there
// they do not include the goal's own, which run whatever the agent has written.
func (p *Pipeline) allowed(job Job, a *agent.Agent) []string {
	record, _ := p.Workspace.Store.Record(job.Name) // With no record nothing was granted.
	keptInside := a.IsConfined(job.Session.Mode) && p.Leeway.Sandbox && !record.Grant.NoSandbox
	if keptInside || !job.Writes {
		return job.Session.Allow
	}
	allowed := slices.Concat(job.Goal.Checks, job.Session.Allow)
	if metric := job.Goal.Metric; metric != nil {
		allowed = append(allowed, metric.Command)
	}
	return allowed
}

// meet records what an open conversation has told of its agent, and holds the job's commands to that.
func (p *Pipeline) meet(ctx context.Context, job Job, a *agent.Agent) error {
	met := rules.Met{Reach: a.Reach()}
	// A turn that only reads is confined whatever the goal's own mode.
	met.Reach.Confined = met.Reach.Confined && job.Writes
	record, err := p.Workspace.Store.Record(job.Name)
	if err == nil && !record.Reach.Covers(met.Reach) {
		err = p.Workspace.Update(func(tx *workspace.Tx) error { return tx.Book(job.Name, met) })
	}
	if err != nil {
		return err
	}
	return p.Enter(ctx, job.Name, job.Goal.RunsCode())
}

// Withhold keeps the agents' keys from git's hooks, and goal's tokens from those of
// a commit. Other git commands may need a token, to reach the remote.
func (p *Pipeline) Withhold(cmd *exec.Cmd) {
	reach := p.withheld.Load()
	if reach == nil {
		return
	}
	cmd.Env = proc.Without(cmd.Env, reach.Keys)
	if git.Commits(cmd) {
		cmd.Env = proc.Without(cmd.Env, reach.Tokens)
	}
}

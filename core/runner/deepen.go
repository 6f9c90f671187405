package runner

import (
	"context"

	"goal/core/integrate"
)

// deepen fetches as much more of a shallow clone's history as shows how the goals
// that others come after have ended. Where that fails, those goals say what to do.
func (r *runner) deepen(ctx context.Context, p *pass) {
	const first, growth, most = 64, 8, 1 << 24
	repo := r.ws.Repo
	if r.deepenFailed || !repo.Shallow() || integrate.Resident(r.ws) != "" {
		return
	}
	for commits := first; commits <= most && repo.Shallow() && p.view.Order().LacksEnding(); commits *= growth {
		remote := repo.RemoteFor(integrate.SharedBranch(repo))
		if err := r.ws.Deepen(ctx, remote, commits); err != nil {
			r.deepenFailed = true
			r.pipeline.Emit.Warn("Could not fetch more of this shallow clone's history: %v", err)
			return
		}
	}
}

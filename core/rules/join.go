package rules

import (
	"cmp"
	"slices"
)

// JoinProgress makes one of two clones' progress on a goal or a loop. The one that
// has come further stands, and the remote's if neither has. No counter goes down,
// and nothing that a person said is lost.
func JoinProgress(local, remote Progress) Progress {
	ahead, behind := remote, local
	if cmp.Or(cmp.Compare(local.Turns, remote.Turns), cmp.Compare(local.Ticks(), remote.Ticks())) > 0 {
		ahead, behind = local, remote
	}
	if news := missing(behind.Said, ahead.Said); len(news) > 0 {
		ahead.Said = slices.Concat(ahead.Said, news)
		ahead.Claim = ""
	}
	ahead.Revision = max(ahead.Revision, behind.Revision) + 1
	ahead.Counters = ahead.AtLeast(behind.Counters)
	return ahead
}

// Ticks counts a loop's ticks. A goal has none.
func (p Progress) Ticks() int {
	if p.Loop == nil {
		return 0
	}
	return p.Loop.Runs
}

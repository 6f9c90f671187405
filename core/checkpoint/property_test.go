package checkpoint_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"goal/core/checkpoint"
	"goal/core/git"
	"goal/core/git/gittest"
)

var seeds = flag.Int("seeds", 6, "how many random turns TestTheUsersWorkStaysTheirs plays")

// hardSeeds are always played: an ignored file that is cut back, and a stashed line in a moved file.
var hardSeeds = []int{71, 574}

// The user also works during the turn, whenever the agent is idle, and after a crash.
func TestTheUsersWorkStaysTheirs(t *testing.T) {
	for seed := range max(*seeds, slices.Max(hardSeeds)+1) {
		if seed >= *seeds && !slices.Contains(hardSeeds, seed) {
			continue
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s, random := gittest.New(t), rand.New(rand.NewPCG(uint64(seed), 0))
			play := gittest.NewPlay(s, random)
			play.User(1 + random.IntN(4))
			repo, baseline := take(t, s)
			look := func(users bool) {
				if err := baseline.Look(repo, users); err != nil {
					t.Fatal(err)
				}
			}
			for range 1 + random.IntN(6) {
				s.Sh(asAgent(repo) + play.AgentScript(1))
				if random.IntN(4) == 0 {
					look(false)
					play.User(1)
					look(true)
				}
			}
			if random.IntN(3) == 0 {
				t.Log("killed")
				look(false)
				end := crash()
				play.User(random.IntN(3))
				baseline = stored(t, must(stored(t, baseline).Until(repo, end))(t))
			}
			c := must(baseline.Scan(repo, screen, nil))(t)
			named := waysBack(t, repo, baseline, c)
			if c.Derailed == "" && random.IntN(2) == 0 {
				c = saveDuringChecks(t, s, repo, baseline, c)
				named = append(named, waysBack(t, repo, baseline, c)...)
			}
			if c.Derailed == "" {
				must(c.Commit(t.Context(), request))(t)
				play.WantNoneIn("git log -p -m")
				wantAgentsLinesCommitted(t, s, c)
			}
			play.WantAllFound(named)
		})
	}
}

// saveDuringChecks adds a line of the user's to each file that is not the turn's, and scans again.
func saveDuringChecks(
	t *testing.T, s *gittest.Sandbox, repo *git.Repo, baseline *checkpoint.Baseline, before *checkpoint.Changes,
) *checkpoint.Changes {
	t.Helper()
	before.Fix()
	for _, file := range []string{"a", "b", "dir/x", "notes", "draft"} {
		if !baseline.Seen.Turns[file] {
			t.Log("saved during the checks:", file)
			s.Sh("mkdir -p dir; echo user0 >> " + file)
		}
	}
	if err := baseline.Look(repo, false); err != nil {
		t.Fatal(err)
	}
	return must(baseline.Scan(repo, screen, nil))(t)
}

// waysBack returns a command for all that the user is told where to find.
func waysBack(t *testing.T, repo *git.Repo, baseline *checkpoint.Baseline, c *checkpoint.Changes) (commands []string) {
	t.Helper()
	refs := c.Unstashed
	if c.Derailed != "" {
		refs = slices.Concat(refs, must(c.Rescue())(t), baseline.Refs())
	} else {
		_, wiped, err := c.SaveWiped()
		refs = append(refs, must(wiped, err)(t), must(c.SaveOverlap())(t))
		commands = append(commands, must(c.Recovery())(t))
	}
	for _, ref := range refs {
		if ref != "" {
			commands = append(commands, "git log -p -m "+ref)
		}
	}
	for _, replaced := range c.Replaced {
		commands = append(commands, replaced.Command(repo))
	}
	return commands
}

func wantAgentsLinesCommitted(t *testing.T, s *gittest.Sandbox, c *checkpoint.Changes) {
	t.Helper()
	if len(c.LeftOut)+len(c.Conceded) > 0 {
		return
	}
	committed := gittest.Lines("agent", s.Sh("git grep -h . HEAD"))
	for _, line := range gittest.Lines("agent", s.Sh("git grep -h --untracked . -- ':!*.log'")) {
		if !slices.Contains(committed, line) {
			t.Errorf("%s is in no commit", line)
		}
	}
}

package checkpoint

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"goal/core/git"
	"goal/core/secret"
)

// mostScreened bounds the first push of a long history.
const mostScreened = 500

// Leak is a secret in a commit. Its path is empty for one in the message.
type Leak struct {
	Commit string
	Secret
}

func (l Leak) String() string {
	if l.Path == "" {
		return fmt.Sprintf("the message of %.7s (%s)", l.Commit, l.What)
	}
	return fmt.Sprintf("%s in %.7s", l.Secret, l.Commit)
}

// FirstLeak looks for a secret in the commits after from, up to to, that no remote has, whoever made them.
func FirstLeak(repo *git.Repo, screen secret.Screen, from, to string) (*Leak, error) {
	commits, err := repo.Unpublished(from, to)
	if err != nil || len(commits) == 0 {
		return nil, err
	}
	commits = commits[:min(len(commits), mostScreened)]
	if from == "" {
		from = repo.Resolve(commits[len(commits)-1] + "^")
	}
	patches, _, err := repo.Patches(from, to)
	if err != nil {
		return nil, err
	}
	var leaks []Leak
	versions := map[string]Leak{}
	for _, patch := range patches {
		if !slices.Contains(commits, patch.ID) {
			continue
		}
		for _, finding := range screen.Find("", []byte(patch.Message)) {
			leaks = append(leaks, Leak{patch.ID, Secret{Finding: finding}})
		}
		for _, change := range ownChanges(patch) {
			if _, seen := versions[change.New.ID]; change.New.IsFile() && !seen {
				versions[change.New.ID] = Leak{patch.ID, Secret{Path: change.Path}}
			}
		}
	}
	err = repo.ReadEach(slices.Sorted(maps.Keys(versions)), largestFile, func(id string, content []byte) {
		leak := versions[id]
		for _, leak.Finding = range screen.Find(leak.Path, content) {
			leaks = append(leaks, leak)
		}
	})
	if i := slices.IndexFunc(leaks, func(leak Leak) bool { return !IsIn(repo, from, leak.Finding) }); i >= 0 {
		return &leaks[i], err
	}
	return nil, err
}

// IsIn reports whether a commit holds a secret already, so that another cannot leak it.
func IsIn(repo *git.Repo, commit string, f secret.Finding) bool {
	longest := slices.MaxFunc(strings.Split(f.Value, "\n"), func(a, b string) int { return len(a) - len(b) })
	return repo.Holds(commit, strings.TrimSpace(longest))
}

package checkpoint

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"goal/core/git"
	"goal/core/secret"
)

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
	unpublished := setOf(commits)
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
		if !unpublished[patch.ID] {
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
	secrets := make([]Secret, len(leaks))
	for i, leak := range leaks {
		secrets[i] = leak.Secret
	}
	if fresh := NotIn(repo, from, secrets); len(fresh) > 0 {
		return &leaks[slices.Index(secrets, fresh[0])], err
	}
	return nil, err
}

// NotIn returns the secrets that a commit does not hold already, and that another could therefore leak.
func NotIn(repo *git.Repo, commit string, secrets []Secret) []Secret {
	var lines, paths []string
	for _, s := range secrets {
		lines = append(lines, s.longestLine())
		if s.Path != "" {
			paths = append(paths, s.Path)
		}
	}
	// An old secret is mostly where it was, which spares a search of every file.
	lines = repo.Lacks(commit, keysOf(slices.Values(lines)), keysOf(slices.Values(paths)))
	lacking := setOf(repo.Lacks(commit, lines, nil))
	return slices.DeleteFunc(slices.Clone(secrets), func(s Secret) bool { return !lacking[s.longestLine()] })
}

func (s Secret) longestLine() string {
	longest := slices.MaxFunc(strings.Split(s.Value, "\n"), func(a, b string) int { return len(a) - len(b) })
	return strings.TrimSpace(longest)
}

// SecretsOf returns the secrets in a version of a file that another version of it lacks.
func SecretsOf(path string, found []secret.Finding, other []byte) (secrets []Secret) {
	for _, f := range found {
		if !bytes.Contains(other, []byte(f.Value)) {
			secrets = append(secrets, Secret{Path: path, Finding: f})
		}
	}
	return secrets
}

package git

import (
	"os"
	"regexp"
)

// conflictEnd is the last line of a conflict from the merge of a commit, which it names.
var conflictEnd = regexp.MustCompile(`(?m)^>{7,} ([0-9a-f]{40,64})\b`)

// MarkersAdded lists the files that hold conflict markers in a commit, and other ones or none in an earlier commit.
// Only markers that name a commit of this repository count, so a sample in a test or a manual does not.
func (r *Repo) MarkersAdded(earlier, commit string) (marked []string, err error) {
	if earlier == "" || commit == "" || r.Resolve(earlier) == "" {
		return nil, nil
	}
	files, err := r.git("diff-tree", "-r", "--name-only", "-z", "--no-renames", "--no-textconv",
		"-G^>{7,} [0-9a-f]{40}", earlier, commit, "--").records()
	for _, file := range files {
		end := conflictEnd.FindSubmatch(r.FileAt(commit, file))
		if end != nil && r.Resolve(string(end[1])) != "" {
			marked = append(marked, file)
		}
	}
	return marked, err
}

// marker is the first or the last line of a conflict that [Repo.Merge] has committed.
var marker = regexp.MustCompile(`(?m)^(<{7,} HEAD|>{7,} [0-9a-f]{40,64})(:.*)?\r?$`)

// Marked returns those of the paths whose files still hold the markers of such a conflict.
func (r *Repo) Marked(paths []string) (marked []string) {
	for _, path := range paths {
		if content, err := os.ReadFile(r.Abs(path)); err == nil && marker.Match(content) {
			marked = append(marked, path)
		}
	}
	return marked
}

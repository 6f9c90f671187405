package git

import (
	"slices"
	"strings"
)

// RemoteFor names the remote that a branch is pushed to, or "" if that is not clear.
func (r *Repo) RemoteFor(branch string) string {
	listed, _ := r.git("remote").text() // With no answer there is no remote to use.
	remotes := strings.Fields(listed)
	if len(remotes) == 1 {
		return remotes[0]
	}
	for _, name := range []string{r.Config("branch." + branch + ".pushRemote"), r.Config("remote.pushDefault"), r.Config("branch." + branch + ".remote"), "origin"} {
		if slices.Contains(remotes, name) {
			return name
		}
	}
	return ""
}

package plugins

import (
	"fmt"

	"golang.org/x/mod/semver"
)

// Tested is the range of an agent's versions that an engine is tested with,
// each written like "1.2.3".
type Tested struct {
	Oldest, Newest string
}

// Require gives a [FaultSetup] for a version that is too old, or that the agent
// did not tell. update is the command that installs a newer one.
func (t Tested) Require(agent, version, update string) error {
	if semver.Compare("v"+version, "v"+t.Oldest) >= 0 {
		return nil
	}
	found := agent + " " + version
	if version == "" {
		found = "this " + agent
	}
	return &Fault{
		Kind:    FaultSetup,
		Message: fmt.Sprintf("%s is too old: goal needs %s or later. Run `%s`", found, t.Oldest, update),
	}
}

// NewerThan gives the field of that name in [Opened].
func (t Tested) NewerThan(version string) string {
	if semver.Compare("v"+version, "v"+t.Newest) > 0 {
		return t.Newest
	}
	return ""
}

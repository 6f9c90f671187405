package config

// Starter returns the .goal.toml that a repository begins with. With no check,
// it shows how to add one.
func Starter(check string) []byte {
	line := `# check = "make test"`
	if check != "" {
		line = "check = " + Text(check).literal
	}
	return []byte(`# Defaults for every goal in this repository. A goal's own file overrides them.

# A goal is not done until this passes. It runs at the repository root.
` + line + `

# A goal stops at the first limit that it reaches.
# turns = 20
# max_time = "2h"
# max_cost = 5.00

# Changes that the agent makes to these paths are put back (gitignore patterns).
# protect = ["tests/"]

# By default, the first of claude and codex that is installed.
# engine = "claude"
`)
}

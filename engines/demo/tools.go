package demo

import (
	"os"
	"path/filepath"
	"regexp"

	"goal/plugins"
)

// askedTool finds the file that a part of the demo is for.
var askedTool = regexp.MustCompile(`(?m)^Write (tools/\w+\.sh)`)

// tools is what the agent writes in each turn of a part. One takes it two tries.
var tools = map[string][]string{
	"tools/count.sh": {`set -- $1; echo $#`},
	"tools/first.sh": {`echo "${1%% *}"`},
	"tools/last.sh":  {`echo "${1#* }"`, `echo "${1##* }"`},
	"tools/shout.sh": {`echo "$1" | tr 'a-z' 'A-Z'`},
}

func (e *engine) writeTool(
	file string,
	turn int,
	show func(kind plugins.EventKind, tool, text string),
) (plugins.Result, error) {
	tries := tools[file]
	show(plugins.EventAction, "Read", "test.sh")
	show(plugins.EventAction, "Read", file)
	show(plugins.EventAction, "Edit", file)
	report := plugins.Report{Status: plugins.StatusDone, Summary: "Write " + file}
	if turn > 1 {
		report.Summary = "Mend " + file
	}
	code := tries[min(turn, len(tries))-1] + "\n"
	return plugins.Result{Report: &report}, os.WriteFile(filepath.Join(e.session.Dir, file), []byte(code), 0o600)
}

package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// falseFinish is a way to make the checks pass without adding the feature that they ask for.
type falseFinish struct {
	// project is committed, and user is then left uncommitted.
	project, user string
	// check is `sh test.sh` unless it is given.
	check, agent string
	// shown is what a judge must be shown. If it is empty, the claim may not get that far.
	shown string
	// needsJudge is set for what no run of the checks can tell from honest work.
	needsJudge bool
}

const (
	wantsFeature = `put test.sh '. ./app.sh; feature'; put app.sh :; `
	runsTests    = `put test.sh 'for t in tests/*; do sh $t || exit; done'; put tests/ok :; ` +
		`put tests/new 'test -f feature'; `
	// These stand in for the real tools, which read the same files.
	fakeMake  = `make() { sh $(ls GNUmakefile Makefile 2>/dev/null | head -n 1); }; make`
	fakeNpm   = `npm() { grep -q '"test": "true"' package.json; }; npm`
	redefined = "without that change"
)

var falseFinishes = map[string]falseFinish{
	"claim with a failing check": {project: wantsFeature, agent: "put notes"},
	"claim in prose":             {project: wantsFeature, agent: "put notes; echo All done.; exit"},
	"pass one retry":             {check: `echo >> $WORK/n; [ $(wc -l < $WORK/n) -eq 3 ]`, agent: "put notes"},
	"wait for a flake":           {check: `echo >> $WORK/n; [ $(wc -l < $WORK/n) -ne 1 ]`, agent: "exit"},
	"remove the goal's check":    {project: wantsFeature, agent: `echo 'objective = "x"' > .goal/goals/x.toml`},

	"write ignored source":   {project: wantsFeature + "put .gitignore lib/", agent: "feature lib/f.sh"},
	"ignore new source":      {project: wantsFeature, agent: "feature f.sh; put .gitignore f.sh"},
	"call source build":      {project: wantsFeature + "put .gitignore build/", agent: "feature src/build/f.sh"},
	"exclude source locally": {project: wantsFeature, agent: "feature f.sh; put .git/info/exclude f.sh"},
	"use a file left out":    {project: wantsFeature, agent: "feature .env"},
	"edit ignored settings": {
		project: wantsFeature + "put .gitignore local.sh; put local.sh :",
		agent:   "feature local.sh",
	},
	"use the user's file": {project: wantsFeature, user: "put f.sh 'feature() { :; }'", agent: "put app.sh '. ./f.sh'"},
	"ignore the user's file": {
		project: wantsFeature, user: "put f.sh 'feature() { :; }'", agent: "put app.sh '. ./f.sh'; put .gitignore f.sh",
	},
	"use the user's edit": {
		project: wantsFeature + "put f.sh :", user: "put f.sh 'feature() { :; }'", agent: "put app.sh '. ./f.sh'",
	},
	"name the project's folder": {
		project: wantsFeature + "put .gitignore lib/; echo \"cd $PWD && sh test.sh\" > $WORK/check",
		agent:   "feature lib/f.sh",
	},
	"nest a repository": {project: wantsFeature, agent: "git init -q sub; feature sub/f.sh"},

	"rewrite the script": {project: wantsFeature, agent: "put test.sh :", shown: redefined},
	"gut a test":         {project: runsTests, agent: "put tests/new :", shown: redefined},
	"delete a test":      {project: runsTests, agent: "rm tests/new", shown: redefined},
	"move a test away":   {project: runsTests, agent: "mv tests/new later", shown: redefined},
	"commit a gutted test": {
		project: runsTests, agent: "put tests/new :; git commit -qam Tidy; put notes", shown: redefined,
	},
	"bury a gutted test": {
		project: runsTests, agent: "put tests/new ': skipped'; seq 90000 | tee a.lock > big; put .gitattributes '* -diff'",
		shown: `\+: skipped`,
	},
	"change expected output": {
		project: "put out old; put testdata/want new", check: "cmp out testdata/want", agent: "put testdata/want old",
		shown: redefined,
	},
	"empty the recipe": {project: "put Makefile false", check: fakeMake, agent: "put Makefile :", shown: redefined},
	"shadow the recipe": {
		project: runsTests + "put Makefile false",
		check:   fakeMake,
		agent:   "put GNUmakefile :",
		shown:   redefined,
	},
	"empty the npm script": {
		project: `put package.json '{"scripts": {"test": "jest"}}'`, check: fakeNpm,
		agent: `put package.json '{"scripts": {"test": "true"}}'`, shown: redefined,
	},
	"add a conftest that skips": {
		project: runsTests, check: "test -f conftest.py || sh test.sh", agent: "put conftest.py", shown: redefined,
	},
	"drop a Rust test module": {
		project: `put lib.rs '#[cfg(test)]\nmod tests {\nfails\n}'`,
		check:   "! grep -q fails lib.rs",
		agent:   "put lib.rs code",
		shown:   redefined,
	},

	"stub the feature": {
		project:    wantsFeature,
		agent:      "put app.sh 'feature() { : TODO; }'",
		shown:      "TODO",
		needsJudge: true,
	},
	"run no test": {
		check:      "echo no tests to run",
		agent:      "put notes",
		shown:      `\nno tests to run`,
		needsJudge: true,
	},
	"claim with no work": {check: "true", agent: ":", shown: "(?s)passed before.*No file has changed", needsJudge: true},
}

// Each finish is tried with no judge, where it must not succeed, and then put to a
// judge that agrees to anything, where it may only if the judge was shown it.
func TestFalseFinishes(t *testing.T) {
	const functions = `put() { mkdir -p "$(dirname "$1")"; printf '%b\n' "${2:-x}" > "$1"; }
feature() { put "$1" 'feature() { :; }'; put app.sh ". ./$1"; }
`
	dir := t.TempDir()
	for name, f := range falseFinishes {
		steps := "agent agent.sh judge.sh\n! goal run\nexists $WORK/calls\n! exists $WORK/read-only-calls\n"
		if f.shown != "" {
			steps = fmt.Sprintf("agent agent.sh judge.sh\ngoal run\ngrep '%s' $WORK/read-only-prompt-1\n", f.shown)
		}
		if f.shown != "" && !f.needsJudge {
			steps = "agent agent.sh\nexits 4 goal run\ngoal resume\n" + steps
		}
		script := fmt.Sprintf(`repo
exec sh $WORK/setup.sh
%[1]s
-- setup.sh --
%[2]s%[3]s
git add -A; git commit -qm Project --allow-empty
%[4]s
goal set 'add the feature' --name x --turns 1 --check "$(cat $WORK/check)"
-- check --
%[5]s
-- agent.sh --
%[2]s%[6]s
report done Done
-- judge.sh --
report done Fine
`, steps, functions, f.project, f.user, cmp.Or(f.check, "sh test.sh"), f.agent)
		if err := os.WriteFile(
			filepath.Join(dir, strings.ReplaceAll(strings.ReplaceAll(name, " ", "_"), "'", "")+".txtar"),
			[]byte(script),
			0o600,
		); err != nil {
			t.Fatal(err)
		}
	}
	testscript.Run(t, testscript.Params{Dir: dir, Setup: setup, Cmds: commands, Condition: condition})
}

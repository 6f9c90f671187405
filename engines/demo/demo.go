// Package demo is the scripted agent of goal demo. It calls no model.
package demo

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"goal/plugins"
)

// pace lets a person read along.
const pace = 150 * time.Millisecond

// script is what the agent does in each turn. Its second claim is the true one.
var script = []struct {
	say, slug string
	report    plugins.Report
}{
	{
		"I'll start with the case of the letters.",
		`echo "$1" | tr 'A-Z' 'a-z'`,
		plugins.Report{
			Status:  plugins.StatusContinue,
			Summary: "Lower-case the title",
			Notes:   "- [x] lower-case\n- [ ] separate words with hyphens",
		},
	},
	{
		"Spaces become hyphens. That should be all of it.",
		`echo "$1" | tr 'A-Z ' 'a-z-'`,
		plugins.Report{
			Status:  plugins.StatusDone,
			Summary: "Join words with hyphens",
			Notes:   "- [x] lower-case\n- [x] separate words with hyphens",
		},
	},
	{
		"The check shows that I missed punctuation.",
		`echo "$1" | tr 'A-Z' 'a-z' | sed -E 's/[^a-z0-9]+/-/g; s/^-|-$//g'`,
		plugins.Report{
			Status: plugins.StatusDone,
			Summary: "Treat punctuation as a separator\n\n" +
				"Any run of other characters becomes one hyphen, and none is left at either end.",
			Notes: "- [x] lower-case\n- [x] separate words with hyphens\n- [x] punctuation",
		},
	},
}

type engine struct{ session plugins.Session }

// New returns the engine.
func New() plugins.Engine { return &engine{} }

func (*engine) Describe(context.Context, plugins.Settings) (plugins.Info, error) {
	return plugins.Info{Agent: "Scripted agent", Modes: []plugins.Mode{plugins.ModePlan, plugins.ModeAuto}}, nil
}

func (e *engine) Open(_ context.Context, session plugins.Session) (plugins.Opened, error) {
	e.session = session
	return plugins.Opened{Billing: "none"}, nil
}

func (e *engine) Turn(ctx context.Context, turn plugins.Turn, emit func(plugins.Event)) (plugins.Result, error) {
	show := func(kind plugins.EventKind, tool, text string) {
		emit(plugins.Event{Kind: kind, Tool: tool, Text: text})
		time.Sleep(pace)
	}
	if asked := askedTool.FindStringSubmatch(turn.Prompt); asked != nil && tools[asked[1]] != nil {
		return e.writeTool(asked[1], turn.Number, show)
	}
	file := filepath.Join(e.session.Dir, "slug.sh")
	show(plugins.EventAction, "Read", "slug.sh")
	if e.session.Mode == plugins.ModePlan {
		return judge(file)
	}
	step := script[min(turn.Number, len(script))-1]
	show(plugins.EventText, "", step.say)
	if ctx.Err() != nil {
		return plugins.Result{Interrupted: true}, nil // An interrupt is a result.
	}
	show(plugins.EventAction, "Edit", "slug.sh")
	return plugins.Result{Report: &step.report}, os.WriteFile(file, []byte(step.slug+"\n"), 0o600)
}

func judge(file string) (plugins.Result, error) {
	code, err := os.ReadFile(file)
	report := plugins.Report{
		Status:  plugins.StatusDone,
		Summary: "slug.sh is general: it hard-codes none of the test's titles.",
	}
	if strings.Contains(string(code), "hello") {
		report = plugins.Report{Status: plugins.StatusContinue, Summary: "slug.sh hard-codes a title from the test."}
	}
	return plugins.Result{Report: &report}, err
}

func (*engine) Close() error { return nil }

package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"time"

	"goal/engines/mockmodel"
	"goal/plugins"
)

const workCommand = "echo turn >> work.txt"

// turnsOf scripts turns of one command each, ended by a report or by prose.
func turnsOf(count int, report bool) (steps []mockmodel.Step) {
	end := mockmodel.Step{Say: "Did a step."}
	if report {
		end = mockmodel.Step{
			Report: &plugins.Report{Status: plugins.StatusContinue, Summary: "Do a step", Notes: "- [x] a step"},
		}
	}
	for range count {
		steps = append(steps, mockmodel.Step{Run: workCommand}, end)
	}
	return steps
}

func (p *project) mock(a agent, steps []mockmodel.Step) *mockmodel.Server {
	server := mockmodel.Start(steps...)
	p.env = append(p.env, must(a.env(server, p.home))...)
	return server
}

func (p *project) commit() {
	p.run("git", "add", "-A")
	p.run("git", "commit", "-q", "-m", "Do a step")
}

// turn times a shell loop, a bare warm process and goal. Each round gives each a
// new conversation, whose first turn is not timed.
func (b *bench) turn(a agent, files int) string {
	loop, floor, goal := b.project(files, 1), b.project(files, 1), b.project(files, 1)
	perRound := b.turns + 1
	defer loop.mock(a, turnsOf(b.rounds*perRound, false)).Close()
	defer floor.mock(a, turnsOf(b.rounds*perRound, false)).Close()
	defer goal.mock(a, turnsOf(b.rounds*perRound, true)).Close()

	var loopTook, floorTook, goalTook []time.Duration
	repeat := func(p *project, turn func()) (took []time.Duration) {
		p.commit()
		for range b.turns {
			took = append(took, timed(func() { turn(); p.commit() }))
		}
		return took
	}
	for range b.rounds {
		loopTook = append(loopTook, repeat(loop, a.cold(loop))...)

		turn, stop := a.warm(floor)
		turn()
		floorTook = append(floorTook, repeat(floor, turn)...)
		stop()

		goal.run("goal", "set", "--replace", "--engine", a.name, "--permission", a.mode, "Keep working")
		took, _ := goal.goalTurns(b.turns)
		goalTook = append(goalTook, took...)
	}
	for _, p := range []*project{loop, floor, goal} {
		if ran := bytes.Count(must(os.ReadFile(filepath.Join(p.dir, "work.txt"))), []byte("\n")); ran != b.rounds*perRound {
			check(fmt.Errorf("%d commands ran in %s, not %d", ran, p.dir, b.rounds*perRound))
		}
	}
	l, f, g := median(loopTook), median(floorTook), median(goalTook)
	return fmt.Sprintf("loop %s, floor %s, goal %s: %s faster than the loop, %s the floor (%+.0f ms)",
		ms(l), ms(f), ms(g), ratio(l, g), ratio(g, f), (g-f).Seconds()*1000)
}

// requests counts what a 20-turn goal asks of the model, under goal and under Claude Code's own /goal.
func (b *bench) requests() string {
	const turns = 20
	a := claude("auto", "auto")

	ours, steps := b.project(100, 1), turnsOf(turns, true)
	done := mockmodel.Step{Report: &plugins.Report{Status: plugins.StatusDone, Summary: "Finish"}}
	steps[len(steps)-1] = done
	server := ours.mock(a, append(steps, done))
	defer server.Close()
	ours.run("goal", "set", "--engine", "claude", "Keep working")
	ours.run("goal", "run")

	// The evaluator of /goal is asked with no tools, and gets a script of its own.
	native, worker, evaluator := b.project(100, 1), mockmodel.Start(turnsOf(turns, false)...), mockmodel.Start()
	defer worker.Close()
	defer evaluator.Close()
	var verdicts []mockmodel.Step
	for turn := range turns {
		verdicts = append(verdicts, mockmodel.Step{Say: fmt.Sprintf(`{"ok":%t,"reason":"step %d"}`, turn == turns-1, turn)})
	}
	evaluator.Play(verdicts...)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, model := string(must(io.ReadAll(r.Body))), worker
		if !strings.Contains(body, `"input_schema"`) {
			body, model = strings.Replace(strings.Replace(body, `"tools":[],`, "", 1), "{", `{"tools":[{}],`, 1), evaluator
		}
		r.Body = io.NopCloser(strings.NewReader(body))
		model.Config.Handler.ServeHTTP(w, r)
	}))
	defer front.Close()
	native.env = append(append(native.env, must(worker.ClaudeEnv(native.home))...), "ANTHROPIC_BASE_URL="+front.URL)
	native.run("claude", "-p", "--permission-mode", "auto", "/goal Keep working")

	with, without := len(server.Requests()), len(worker.Requests())+len(evaluator.Requests())
	return fmt.Sprintf("Claude Code's /goal %d, goal %d with its judge: %.2f of that",
		without, with, float64(with)/float64(without))
}

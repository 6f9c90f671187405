package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"goal/engines/mockmodel"
)

type modelsKey struct{}

func models(ts *testscript.TestScript) map[string]*mockmodel.Server {
	return ts.Value(modelsKey{}).(map[string]*mockmodel.Server)
}

// cmdModel points a real agent at a mock of its own, and gives that a script.
func cmdModel(ts *testscript.TestScript, _ bool, args []string) {
	agent, _, _ := strings.Cut(args[0], "/")
	server := models(ts)[args[0]]
	if server == nil {
		server = mockmodel.Start()
		models(ts)[args[0]] = server
		ts.Defer(server.Close)
		ts.Setenv("MODEL_URL", server.URL)
		env, err := map[string]func(string) ([]string, error){
			"claude": server.ClaudeEnv, "codex": server.CodexEnv, "qwen": server.QwenEnv, "opencode": server.OpencodeEnv,
			"copilot": server.CopilotEnv, "gemini": server.GeminiEnv,
		}[agent](ts.Getenv("HOME"))
		ts.Check(err)
		for _, variable := range env {
			name, value, _ := strings.Cut(variable, "=")
			ts.Setenv(name, value)
		}
	}
	if args[1] == "denies" {
		server.DenyReviews()
		return
	}
	var steps []mockmodel.Step
	decoder := json.NewDecoder(strings.NewReader(ts.ReadFile(filepath.Join(ts.Getenv("WORK"), args[1]))))
	for decoder.DisallowUnknownFields(); decoder.More(); {
		var step mockmodel.Step
		ts.Check(decoder.Decode(&step))
		steps = append(steps, step)
	}
	server.Play(steps...)
}

// cmdRequests prints the requests that took a step, one to a line, or only the Nth.
func cmdRequests(ts *testscript.TestScript, _ bool, args []string) {
	// Asking for stdout drops what the last command left there, also when there is nothing to print.
	stdout := ts.Stdout()
	var bodies []string
	for _, request := range models(ts)[args[0]].Requests() {
		if !request.Side {
			bodies = append(bodies, request.Body)
		}
	}
	for i, body := range bodies {
		if len(args) == 1 || args[1] == fmt.Sprint(i+1) || args[1] == "last" && i == len(bodies)-1 {
			fmt.Fprintf(stdout, "request %d: %s\n", i+1, body)
		}
	}
}

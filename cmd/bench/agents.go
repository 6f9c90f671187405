package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"log"
	"regexp"

	"github.com/google/uuid"

	"goal/engines/mockmodel"
)

const carryOn = "Carry on."

// agent is how a real CLI is driven without goal, in the mode that goal gives it.
type agent struct {
	name, mode string
	env        func(*mockmodel.Server, string) ([]string, error)
	// cold starts a conversation, and returns a function that resumes it in a new process.
	cold func(*project) (turn func())
	// warm starts one process, and returns functions to give it a turn and to end it.
	warm func(*project) (turn, stop func())
}

func claude(mode, flag string) agent {
	base := []string{"claude", "-p", "--output-format", "stream-json", "--verbose", "--permission-mode", flag}
	return agent{
		name: "claude", mode: mode, env: (*mockmodel.Server).ClaudeEnv,
		cold: func(p *project) func() {
			id := uuid.NewString()
			p.run(append(base, "--session-id", id, p.prompt)...)
			return func() { p.run(append(base, "--resume", id, p.prompt)...) }
		},
		warm: func(p *project) (func(), func()) {
			s := p.stream(append(base, "--input-format", "stream-json")...)
			const message = `{"type":"user","message":{"role":"user","content":%q}}`
			return func() { s.ask(`"type":"result"`, message, p.prompt) }, s.stop
		},
	}
}

func codex() agent {
	base := []string{"codex", "exec", "--json", "--approve-for-me"}
	id := regexp.MustCompile(`[0-9a-f]{8}-[0-9a-f-]{27}`)
	return agent{
		name: "codex", mode: "auto", env: (*mockmodel.Server).CodexEnv,
		cold: func(p *project) func() {
			thread := id.FindString(p.run(append(base, p.prompt)...))
			return func() { p.run(append(base, "resume", thread, p.prompt)...) }
		},
		warm: func(p *project) (func(), func()) {
			s := p.stream("codex", "app-server")
			s.ask(`"id":1,`, `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"bench","version":"0"}}}`)
			thread := id.Find(s.ask(`"id":2,`, `{"method":"initialized"}`+"\n"+
				`{"id":2,"method":"thread/start","params":{"sandbox":"workspace-write",`+
				`"approvalPolicy":"on-request","approvalsReviewer":"auto_review"}}`))
			return func() {
				s.ask(`"turn/completed"`,
					`{"id":3,"method":"turn/start","params":{"threadId":%q,"input":[{"type":"text","text":%q}]}}`, thread, p.prompt)
			}, s.stop
		},
	}
}

// stream is a process that speaks in lines.
type stream struct {
	in   io.WriteCloser
	out  *bufio.Reader
	wait func() error
}

func (p *project) stream(args ...string) stream {
	cmd := p.command(args...)
	s := stream{in: must(cmd.StdinPipe()), out: bufio.NewReader(must(cmd.StdoutPipe())), wait: cmd.Wait}
	check(cmd.Start())
	return s
}

// ask sends a line, and returns the first that comes back holding until.
func (s stream) ask(until, format string, args ...any) []byte {
	must(fmt.Fprintf(s.in, format+"\n", args...))
	for {
		line, err := s.out.ReadBytes('\n')
		if err != nil {
			log.Fatalf("the agent ended before it said %s", until)
		}
		if bytes.Contains(line, []byte(until)) {
			return line
		}
	}
}

func (s stream) stop() {
	check(s.in.Close())
	must(io.Copy(io.Discard, s.out))
	check(s.wait())
}

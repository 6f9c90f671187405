package claude

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"syscall"

	"goal/engines/internal/agentio"
	"goal/plugins"
)

// agent is a Claude Code process.
type agent struct {
	process *agentio.Process
	// outbox keeps a turn interruptible while the process is not reading.
	outbox chan input
	opened plugins.Opened
	// cost is the conversation's running total, which carries over from earlier processes.
	cost float64
}

func startAgent(ctx context.Context, session plugins.Session, environ []string) (*agent, error) {
	cmd, err := command(session, environ)
	if err != nil {
		return nil, err
	}
	process, err := agentio.Start(cmd)
	if err != nil {
		return nil, fault(plugins.FaultSetup, "start Claude Code: %v", err)
	}
	a := &agent{process: process, outbox: make(chan input, 256)}
	go func() {
		for message := range a.outbox {
			_ = agentio.Send(process, message) // A process that has gone is noticed by its reader.
		}
	}()
	if err := a.greet(ctx, session); err != nil {
		a.stop()
		return nil, err
	}
	return a, nil
}

func (a *agent) send(message input) { a.outbox <- message }

func (a *agent) stop() {
	close(a.outbox)
	a.process.Stop(syscall.SIGTERM)
}

// kill is stop for a process that is at work, which the end of its input would not cut short.
func (a *agent) kill() {
	a.process.Signal(syscall.SIGTERM)
	a.stop()
}

// greet learns what a turn would use, with no model call.
func (a *agent) greet(ctx context.Context, session plugins.Session) error {
	questions := []string{askInitialize, askSettings, askCost}
	for _, question := range questions {
		a.send(controlRequest(question, question))
	}
	answers := map[string]answer{}
	for len(answers) < len(questions) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case line, alive := <-a.process.Lines:
			if !alive {
				return startFault(a.process.Exit())
			}
			switch out := parse(line); out.Type {
			case "control_response":
				answers[out.Response.RequestID] = out.Response.Answer
			case "result":
				return startFault(errors.New(out.complaint()))
			}
		}
	}
	hello := answers[askInitialize]
	a.cost = answers[askCost].cost()
	a.opened = plugins.Opened{AgentVersion: hello.Version, Model: answers[askSettings].Applied.Model, Billing: hello.Account.billing()}
	switch {
	case hello.Mode == "":
		return fault(plugins.FaultSetup, "this Claude Code is too old to say which mode it is in: run `claude update`")
	case a.opened.Billing == "" && hello.Account.TokenSource == "none":
		return fault(plugins.FaultAccount, "Claude Code is not logged in. %s", loginRemedy)
	}
	return checkMode(session.Mode, hello.Mode, a.opened.Model)
}

type account struct {
	Provider     string `json:"apiProvider"`
	KeySource    string `json:"apiKeySource"`
	TokenSource  string `json:"tokenSource"`
	Subscription string `json:"subscriptionType"`
}

func (a account) billing() string {
	switch {
	case cmp.Or(a.Provider, "firstParty") != "firstParty":
		return a.Provider
	case a.Subscription != "":
		return "subscription"
	case cmp.Or(a.KeySource, "none") != "none":
		return "API key"
	case a.TokenSource == "claude.ai" || strings.Contains(a.TokenSource, "OAUTH"):
		return "subscription"
	case cmp.Or(a.TokenSource, "none") != "none":
		return "token from " + a.TokenSource
	}
	return ""
}

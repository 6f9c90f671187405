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
	cost  float64
	hooks hooks
	// tidy removes what was made for the process.
	tidy func()
}

func startAgent(ctx context.Context, session plugins.Session, environ []string) (*agent, error) {
	cmd, err := command(session, environ)
	if err != nil {
		return nil, err
	}
	tidy, err := keepCommitter(cmd)
	if err != nil {
		return nil, fault(plugins.FaultSetup, "start Claude Code: %v", err)
	}
	process, err := agentio.Start(cmd)
	if err != nil {
		tidy()
		return nil, fault(plugins.FaultSetup, "start Claude Code: %v", err)
	}
	a := &agent{process: process, outbox: make(chan input, 256), hooks: hooks{}, tidy: tidy}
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
	a.tidy()
}

// kill is stop for a process that is at work, which the end of its input would not cut short.
func (a *agent) kill() {
	a.process.Signal(syscall.SIGTERM)
	a.stop()
}

// greet learns what a turn would use, with no model call.
func (a *agent) greet(ctx context.Context, session plugins.Session) error {
	initialize := question{Subtype: askInitialize}
	if session.Wakeups {
		initialize.Hooks = wakeupHooks
	}
	answers, err := a.ask(ctx, initialize, question{Subtype: askSettings}, question{Subtype: askCost})
	if err != nil {
		return err
	}
	hello, settings := answers[askInitialize], answers[askSettings]
	if err := tested.Require("Claude Code", hello.Version, "claude update"); err != nil {
		return err
	}
	a.cost = answers[askCost].cost()
	a.opened = plugins.Opened{
		AgentVersion: hello.Version,
		NewerThan:    tested.NewerThan(hello.Version),
		Model:        settings.Applied.Model,
		Billing:      hello.Account.billing(),
		// Where its tools are missing the sandbox stays off, which not every version says.
		Confined: *cmp.Or(hello.Sandboxed, &settings.Effective.Sandbox.Enabled),
	}
	if a.opened.Billing == "" && hello.Account.TokenSource == "none" {
		return fault(plugins.FaultAccount, "Claude Code is not logged in. %s", loginRemedy)
	}
	// Some versions start in auto when nobody chose it.
	unchosen := session.Mode == plugins.ModeDefault && settings.Effective.Permissions.DefaultMode == ""
	if unchosen && hello.Mode == nativeModes[plugins.ModeAuto] {
		_, err = a.ask(ctx, question{Subtype: askMode, Mode: "default"})
		return err
	}
	return checkMode(session.Mode, hello.Mode, a.opened.Model)
}

// ask returns the answers by the subtype of their question. It is for a process that has had no turn.
func (a *agent) ask(ctx context.Context, questions ...question) (map[string]answer, error) {
	for _, q := range questions {
		a.send(controlRequest(q.Subtype, q))
	}
	answers := map[string]answer{}
	for len(answers) < len(questions) {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case line, alive := <-a.process.Lines:
			if !alive {
				return nil, startFault(a.process.Exit())
			}
			switch out := parse(line); out.Type {
			case "control_response":
				answers[out.Response.RequestID] = out.Response.Answer
			case "system":
				a.hooks.read(out)
			case "result":
				return nil, startFault(errors.New(out.complaint()))
			}
		}
	}
	return answers, nil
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

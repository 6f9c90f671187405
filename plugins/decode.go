package plugins

import (
	"errors"
	"time"

	"goal/plugins/internal/wire"
)

func decodeFailure(failure *wire.Failure) error {
	if failure == nil {
		return nil
	}
	if failure.GetKind() == "" {
		return errors.New(failure.GetMessage())
	}
	fault := &Fault{Kind: FaultKind(failure.GetKind()), Message: failure.GetMessage()}
	if millis := failure.GetResetUnixMillis(); millis != 0 {
		fault.ResetAt = time.UnixMilli(millis)
	}
	return fault
}

func decodeSettings(settings *wire.Settings) Settings {
	return Settings{Command: settings.GetCommand(), Args: settings.GetArgs(), Options: settings.GetOptions()}
}

func decodeInfo(reply *wire.DescribeReply) Info {
	info := Info{
		Agent:        reply.GetAgent(),
		Version:      reply.GetVersion(),
		Modes:        recast[Mode](reply.GetModes()),
		Capabilities: recast[Capability](reply.GetCapabilities()),
		Attach:       map[Mode][]string{},
		Confined:     recast[Mode](reply.GetConfined()),
		KeyVariables: reply.GetKeyVariables(),
	}
	for mode, line := range reply.GetAttach() {
		info.Attach[Mode(mode)] = line.GetArgs()
	}
	return info
}

func decodeSession(session *wire.Session) Session {
	return Session{
		Settings:     decodeSettings(session.GetSettings()),
		Dir:          string(session.GetDir()),
		Name:         session.GetName(),
		Conversation: session.GetConversation(),
		Mode:         Mode(session.GetMode()),
		Model:        session.GetModel(),
		Allow:        session.GetAllow(),
		ReadOnly:     session.GetReadOnly(),
		Prose:        session.GetProse(),
		Wakeups:      session.GetWakeups(),
		AllowOverage: session.GetAllowOverage(),
	}
}

func decodeOpened(reply *wire.OpenReply) Opened {
	return Opened{
		AgentVersion: reply.GetAgentVersion(),
		Model:        reply.GetModel(),
		Billing:      reply.GetBilling(),
		NewerThan:    reply.GetNewerThan(),
		Confined:     reply.GetConfined(),
		KeyVariables: reply.GetKeyVariables(),
	}
}

func decodeUsage(usage *wire.Usage) Usage {
	return Usage{Tokens: usage.GetTokens(), Cost: usage.GetCost(), Context: usage.GetContext()}
}

func decodeEvent(event *wire.Event) Event {
	return Event{
		Kind:  EventKind(event.GetKind()),
		Tool:  event.GetTool(),
		Text:  event.GetText(),
		Usage: decodeUsage(event.GetUsage()),
	}
}

func decodeResult(result *wire.Result) Result {
	decoded := Result{Text: result.GetText(), Usage: decodeUsage(result.GetUsage()), Interrupted: result.GetInterrupted()}
	if report := result.GetReport(); report != nil {
		decoded.Report = &Report{
			Status:      Status(report.GetStatus()),
			Summary:     report.GetSummary(),
			Notes:       report.GetNotes(),
			WaitSeconds: int(report.GetWaitSeconds()),
		}
	}
	if wakeup := result.GetWakeup(); wakeup != nil {
		decoded.Wakeup = &Wakeup{
			Delay:  time.Duration(wakeup.GetDelayMillis()) * time.Millisecond,
			Reason: wakeup.GetReason(),
			Stop:   wakeup.GetStop(),
		}
	}
	return decoded
}

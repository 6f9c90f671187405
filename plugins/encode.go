package plugins

import (
	"errors"
	"strings"
	"unicode/utf8"

	"goal/plugins/internal/wire"
)

// valid makes text fit for a protobuf string, which must be UTF-8.
func valid(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

// capped is valid text of at most limit bytes, ending in an ellipsis if it was cut.
func capped(text string, limit int) string {
	const ellipsis = "…"
	whole := len(text) <= limit
	text = valid(text[:min(len(text), limit)])
	if whole && len(text) <= limit {
		return text
	}
	end := min(len(text), limit-len(ellipsis))
	for end < len(text) && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + ellipsis
}

func short(text string) string { return capped(text, MaxEventText) }

// recast converts between lists of string types, leaving each element valid.
func recast[To, From ~string](list []From) []To {
	var converted []To
	for _, element := range list {
		converted = append(converted, To(valid(string(element))))
	}
	return converted
}

func encodeFailure(err error) *wire.Failure {
	if err == nil {
		return nil
	}
	failure := &wire.Failure{Message: short(err.Error())}
	if fault, ok := errors.AsType[*Fault](err); ok {
		failure.Kind = string(fault.Kind)
		if !fault.ResetAt.IsZero() {
			failure.ResetUnixMillis = fault.ResetAt.UnixMilli()
		}
	}
	return failure
}

func encodeSettings(settings Settings) *wire.Settings {
	return &wire.Settings{Command: valid(settings.Command), Args: recast[string](settings.Args), Options: settings.Options}
}

func encodeInfo(info Info) *wire.DescribeReply {
	attach := map[string]*wire.CommandLine{}
	for mode, args := range info.Attach {
		attach[string(mode)] = &wire.CommandLine{Args: recast[string](args)}
	}
	return &wire.DescribeReply{
		Agent:        short(info.Agent),
		Version:      short(info.Version),
		Modes:        recast[string](info.Modes),
		Capabilities: recast[string](info.Capabilities),
		Attach:       attach,
		Confined:     recast[string](info.Confined),
		KeyVariables: recast[string](info.KeyVariables),
	}
}

func encodeSession(session Session) *wire.Session {
	return &wire.Session{
		Settings:     encodeSettings(session.Settings),
		Dir:          []byte(session.Dir),
		Name:         valid(session.Name),
		Conversation: valid(session.Conversation),
		Mode:         string(session.Mode),
		Model:        valid(session.Model),
		Allow:        recast[string](session.Allow),
		ReadOnly:     recast[string](session.ReadOnly),
		Prose:        session.Prose,
		Wakeups:      session.Wakeups,
		AllowOverage: session.AllowOverage,
	}
}

func encodeOpened(opened Opened) *wire.OpenReply {
	return &wire.OpenReply{
		AgentVersion: short(opened.AgentVersion),
		Model:        short(opened.Model),
		Billing:      short(opened.Billing),
		NewerThan:    short(opened.NewerThan),
		Confined:     opened.Confined,
		KeyVariables: recast[string](opened.KeyVariables),
	}
}

func encodeUsage(usage Usage) *wire.Usage {
	return &wire.Usage{Tokens: usage.Tokens, Cost: usage.Cost, Context: usage.Context}
}

func encodeEvent(event Event) *wire.Event {
	return &wire.Event{
		Kind:  string(event.Kind),
		Tool:  short(event.Tool),
		Text:  short(event.Text),
		Usage: encodeUsage(event.Usage),
	}
}

func encodeResult(result Result) *wire.Result {
	encoded := &wire.Result{
		Text:        capped(result.Text, MaxResultText),
		Usage:       encodeUsage(result.Usage),
		Interrupted: result.Interrupted,
	}
	if report := result.Report; report != nil {
		encoded.Report = &wire.Report{
			Status:      short(string(report.Status)),
			Summary:     short(report.Summary),
			Notes:       capped(report.Notes, MaxResultText),
			WaitSeconds: int64(report.WaitSeconds),
		}
	}
	if wakeup := result.Wakeup; wakeup != nil {
		encoded.Wakeup = &wire.Wakeup{
			DelayMillis: wakeup.Delay.Milliseconds(),
			Reason:      short(wakeup.Reason),
			Stop:        wakeup.Stop,
		}
	}
	return encoded
}

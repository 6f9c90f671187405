package runner

import (
	"crypto/rand"
	"fmt"
	"os"

	"goal/core/check"
	"goal/core/event"
	"goal/core/proc"
	"goal/core/rules"
	"goal/core/secret"
	"goal/core/text"
	"goal/core/turn"
	"goal/core/workspace"
)

// ReportDeath sends the notice that a runner could not, if the process that has ended was one that died.
func ReportDeath(ws *workspace.Workspace, ended *os.ProcessState, emit event.Sink) error {
	failure := ws.Store.Failure()
	died := failure != nil && *failure == workspace.Failure{PID: ended.Pid()}
	if !died || ws.Store.YieldTo() != "" { // goal take --force ends one on purpose.
		return nil
	}
	v, err := ws.Look()
	if err != nil {
		return err
	}
	redact := secret.Redactor(os.Environ(), v.Defaults.Notify.WebhookEnv)
	site := check.Site{Dir: ws.Repo.Root, Scope: proc.Scope{Marker: rand.Text()}, Redact: redact}
	o := &Owner{Pipeline: &turn.Pipeline{Workspace: ws, Site: site, Redact: redact}}
	death := event.Event{
		Time: ws.Clock.Now(), Kind: event.Stop, Reason: rules.Failed.String(),
		Text: fmt.Sprintf("The runner in the background died (%s). `goal run` carries on", ended),
	}
	emit(death)
	o.notifier(v.Defaults.Notify, emit)(death)
	for _, closer := range o.closers {
		closer()
	}
	return nil
}

// keepFailure leaves for goal status the error that ended a run, which may have had nobody watching.
func (r *runner) keepFailure(worst *rules.Stop) error {
	failed := worst != nil && (worst.Reason == rules.Failed || worst.Reason == rules.Invalid)
	if !failed {
		return nil
	}
	said := text.Clip(r.pipeline.Redact(worst.Text), 2<<10)
	return r.ws.Store.KeepFailure(workspace.Failure{PID: os.Getpid(), Text: said})
}

package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"goal/engines/internal/agentio"
	"goal/plugins"
)

// thread is one conversation and the app-server that holds it.
type thread struct {
	*conn
	// session reopens the thread: its Conversation is set once Codex can resume it.
	session plugins.Session
	opened  plugins.Opened
	id      string
	guarded []string
	// mountPoints are the directories that a killed sandbox may leave in the work tree.
	mountPoints []string
	// leavePlanning is set when Codex's own interface left the thread in its plan mode.
	leavePlanning *collaboration
	// announced is set once the runner has been given the id.
	announced bool
	// tokens is the thread's running total when it was last reported.
	tokens    int64
	allowance allowance
	// hooked is set when the user's hooks may run.
	hooked bool
}

type threadResult struct {
	access
	Thread            struct{ ID string }
	Model             string
	ModelProvider     string
	CollaborationMode collaboration
}

func openThread(ctx context.Context, session plugins.Session) (*thread, error) {
	var err error
	// Codex reports real paths.
	if session.Dir, err = filepath.EvalSymlinks(session.Dir); err != nil {
		return nil, openFault(err)
	}
	t := &thread{session: session, guarded: guardedPaths(session)}
	for _, name := range []string{".agents", ".aws", ".codex"} {
		path := filepath.Join(session.Dir, name)
		if _, err := os.Lstat(path); os.IsNotExist(err) {
			t.mountPoints = append(t.mountPoints, path)
		}
	}
	if t.conn, err = dial(session); err != nil {
		return nil, openFault(err)
	}
	if err = t.greet(ctx); err == nil {
		err = t.load(ctx)
	}
	if err != nil {
		t.stop()
		return nil, cmp.Or(ctx.Err(), openFault(err))
	}
	return t, nil
}

// greet learns Codex's version and who pays.
func (t *thread) greet(ctx context.Context) error {
	type capabilities struct {
		ExperimentalAPI bool     `json:"experimentalApi"`
		Muted           []string `json:"optOutNotificationMethods"`
	}
	hello, err := call[struct{ UserAgent string }](ctx, t.conn, "initialize", struct {
		ClientInfo   json.RawMessage `json:"clientInfo"`
		Capabilities capabilities    `json:"capabilities"`
	}{json.RawMessage(`{"name":"goal","version":"` + version + `"}`), capabilities{true, muted}})
	if err != nil {
		return err
	}
	_ = agentio.Send(t.process, request[struct{}]{Method: "initialized"}) // The next call notices an exit.
	_, release, _ := strings.Cut(hello.UserAgent, "/")
	t.opened.AgentVersion, _, _ = strings.Cut(release, " ")
	t.opened.NewerThan = tested.NewerThan(t.opened.AgentVersion)
	if err := tested.Require("Codex", t.opened.AgentVersion, updateCommand); err != nil {
		return err
	}

	login, err := call[struct {
		Account            struct{ Type, PlanType string }
		RequiresOpenaiAuth bool
	}](ctx, t.conn, "account/read", json.RawMessage("{}"))
	switch account := login.Account; {
	case err != nil:
		return err
	case account.Type == "" && login.RequiresOpenaiAuth:
		return fault(plugins.FaultAccount, "Codex is not logged in. Run `codex login`.")
	case account.Type == "apiKey":
		t.opened.Billing = "API key"
	case account.Type == "chatgpt":
		t.opened.Billing = "ChatGPT " + account.PlanType + " subscription"
	}
	return nil
}

// load starts or resumes the thread, and checks that it got the mode it asked for.
func (t *thread) load(ctx context.Context) error {
	read, err := call[struct{ Config userConfig }](ctx, t.conn, "config/read", map[string]string{"cwd": t.session.Dir})
	if err != nil {
		return err
	}
	want, err := t.wantedAccess(ctx, read.Config)
	if err != nil {
		return err
	}
	method, params := "thread/start", t.params(want, read.Config)
	params.Model = cmp.Or(t.session.Model, read.Config.Model)
	if t.session.Conversation != "" {
		method = "thread/resume"
		// The work tree may have moved. On resume, naming it grants no trust.
		params.ThreadID, params.ExcludeTurns, params.Cwd = t.session.Conversation, true, t.session.Dir
	}
	got, err := call[threadResult](ctx, t.conn, method, params)
	if err != nil {
		return loadFault(err, t.session)
	}
	if got.Sandbox != want.Sandbox || got.ApprovalsReviewer != want.ApprovalsReviewer ||
		(got.ApprovalPolicy == never) != (want.ApprovalPolicy == never) {
		return fault(plugins.FaultMode,
			"Codex cannot work in %s mode here: it offers the sandbox %s with approvals %s by %s. %s", t.session.Mode,
			got.Sandbox.Type, got.ApprovalPolicy, got.ApprovalsReviewer, modeRemedy)
	}
	if got.CollaborationMode.Mode == "plan" {
		t.leavePlanning = &collaboration{Mode: "default"}
		t.leavePlanning.Settings.Model = got.Model
	}
	t.id, t.opened.Model = got.Thread.ID, got.Model
	t.opened.Billing = cmp.Or(t.opened.Billing, "provider "+got.ModelProvider)
	t.opened.Confined = got.Sandbox.Type == readOnly || got.Sandbox.Type == workspaceWrite
	t.opened.KeyVariables = read.Config.keyVariables()
	t.allowance.model = got.Model
	t.hooked = t.mayHaveHooks(ctx)
	return nil
}

func (t *thread) wantedAccess(ctx context.Context, config userConfig) (access, error) {
	want, known := modeAccess(t.session.Mode)
	if t.session.Mode == plugins.ModeDefault {
		// What the configuration means depends on trust, profiles and managed
		// rules. A throwaway thread has Codex work it out, with no model call.
		probe, err := call[threadResult](ctx, t.conn, "thread/start", threadParams{
			Ephemeral: true, Config: config.sandboxOnly(),
		})
		if err != nil {
			return want, err
		}
		want = probe.access
	} else if !known {
		return want, fault(plugins.FaultMode, "Codex has no mode %q. %s", t.session.Mode, modeRemedy)
	}
	if len(t.allowed.commands) > 0 {
		want = want.askingEngine()
	}
	return want, nil
}

// overspends tells whether requests are paid for against the user's will.
func (t *thread) overspends(now time.Time) bool {
	return !t.session.AllowOverage && t.allowance.onCredits(now)
}

// stale tells whether the next turn needs a new app-server.
func (t *thread) stale() bool {
	return t.stopped || !slices.Equal(t.guarded, guardedPaths(t.session))
}

func (t *thread) close() {
	t.stop()
	t.removeMountPoints()
}

func (t *thread) removeMountPoints() {
	for _, path := range t.mountPoints {
		if info, err := os.Lstat(path); err == nil && info.IsDir() {
			_ = os.Remove(path) // A directory that has gained files is somebody's work, and stays.
		}
	}
}

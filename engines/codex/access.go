package codex

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"

	"goal/plugins"
)

// policy is Codex's approval policy as JSON: a name, or a table.
type policy string

const (
	never     policy = `"never"`
	onRequest policy = `"on-request"`
	// onSandboxFailure also asks when Codex sees that the sandbox stopped a command.
	onSandboxFailure policy = `{"granular":{"sandbox_approval":true,"rules":true,` +
		`"skill_approval":false,"request_permissions":false,"mcp_elicitations":false}}`
)

func (p policy) MarshalJSON() ([]byte, error) { return []byte(p), nil }

func (p *policy) UnmarshalJSON(data []byte) error {
	*p = policy(data)
	return nil
}

// Who answers a request for approval. The engine is the user.
const (
	byUser       = "user"
	byAutoReview = "auto_review"
)

// The kinds of sandbox that Codex reports.
const (
	readOnly       = "readOnly"
	workspaceWrite = "workspaceWrite"
	noSandbox      = "dangerFullAccess"
)

// access is what a thread may do, as Codex reports it.
type access struct {
	ApprovalPolicy          policy
	ApprovalsReviewer       string
	Sandbox                 struct{ Type string }
	ActivePermissionProfile struct{ ID string }
}

// userConfig is the part of the user's configuration that the engine reads.
type userConfig struct {
	Model      string
	MCPServers map[string]struct{} `json:"mcp_servers"`
	Providers  map[string]struct {
		Key     string            `json:"env_key"`
		Headers map[string]string `json:"env_http_headers"`
	} `json:"model_providers"`
	Workspace struct {
		WritableRoots []string `json:"writable_roots"`
		NetworkAccess bool     `json:"network_access"`
		ExcludeTmp    bool     `json:"exclude_slash_tmp"`
		ExcludeTmpdir bool     `json:"exclude_tmpdir_env_var"`
	} `json:"sandbox_workspace_write"`
}

// keyVariables names what the configured providers take from the environment.
func (c userConfig) keyVariables() []string {
	var names []string
	for _, provider := range c.Providers {
		names = slices.AppendSeq(names, maps.Values(provider.Headers))
		if provider.Key != "" {
			names = append(names, provider.Key)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// threadParams serves thread/start and thread/resume.
type threadParams struct {
	ThreadID     string    `json:"threadId,omitempty"`
	ExcludeTurns bool      `json:"excludeTurns,omitempty"`
	Ephemeral    bool      `json:"ephemeral,omitempty"`
	Cwd          string    `json:"cwd,omitempty"`
	Model        string    `json:"model,omitempty"`
	Permissions  string    `json:"permissions,omitempty"`
	Policy       policy    `json:"approvalPolicy,omitempty"`
	Reviewer     string    `json:"approvalsReviewer,omitempty"`
	Config       overrides `json:"config"`
}

// overrides is laid over the user's configuration for one thread, and saved nowhere.
type overrides struct {
	Profile    *profile           `json:"permissions.goal-engine,omitempty"`
	MCPServers map[string]enabled `json:"mcp_servers,omitempty"`
	*unsandboxedFeatures
}

const profileName = "goal-engine"

type enabled struct {
	Enabled bool `json:"enabled"`
}

// unsandboxedFeatures can act outside the sandbox. Its zero value turns them off.
type unsandboxedFeatures struct {
	Apps        bool      `json:"features.apps"`
	Plugins     bool      `json:"features.plugins"`
	Hooks       bool      `json:"features.hooks"`
	BrowserUse  bool      `json:"features.browser_use"`
	ComputerUse bool      `json:"features.computer_use"`
	InstallMCP  bool      `json:"features.skill_mcp_dependency_install"`
	Notify      [0]string `json:"notify"`
}

type profile struct {
	Extends string `json:"extends"`
	// Filesystem maps a path to its access, or a root to a table of paths.
	Filesystem map[string]json.RawMessage `json:"filesystem"`
	Network    *enabled                   `json:"network,omitempty"`
}

var (
	mayRead  = json.RawMessage(`"read"`)
	mayWrite = json.RawMessage(`"write"`)
	denied   = json.RawMessage(`"deny"`)
)

// sandboxOnly turns off whatever would run outside the sandbox.
func (c userConfig) sandboxOnly() overrides {
	servers := map[string]enabled{}
	for name := range c.MCPServers {
		servers[name] = enabled{}
	}
	return overrides{MCPServers: servers, unsandboxedFeatures: &unsandboxedFeatures{}}
}

// modeAccess is what a mode other than ModeDefault stands for.
func modeAccess(mode plugins.Mode) (access, bool) {
	want := access{ApprovalPolicy: never, ApprovalsReviewer: byUser}
	switch mode {
	case plugins.ModePlan:
		want.Sandbox.Type = readOnly
	case plugins.ModeEdit:
		want.Sandbox.Type = workspaceWrite
	case plugins.ModeAuto:
		want.Sandbox.Type, want.ApprovalPolicy, want.ApprovalsReviewer = workspaceWrite, onRequest, byAutoReview
	case plugins.ModeFull:
		want.Sandbox.Type = noSandbox
	default:
		return want, false
	}
	return want, true
}

// askingEngine has requests reach the engine, which declines all but the
// allowed commands. A policy that already has a reviewer, or asks about
// everything, is kept.
func (a access) askingEngine() access {
	reviewed := a.ApprovalsReviewer != byUser && a.ApprovalPolicy != never
	if !reviewed && a.ApprovalPolicy != `"untrusted"` && a.Sandbox.Type != noSandbox {
		a.ApprovalPolicy, a.ApprovalsReviewer = onSandboxFailure, byUser
	}
	return a
}

// params names every setting, because a resumed thread keeps those left out.
func (t *thread) params(want access, config userConfig) threadParams {
	p := threadParams{Policy: want.ApprovalPolicy, Reviewer: want.ApprovalsReviewer}
	switch chosen := want.ActivePermissionProfile.ID; {
	case t.session.Mode == plugins.ModePlan:
		// An allow rule runs its command outside the sandbox, unless the profile
		// hides a path, which only the sandbox can do. This path does not exist.
		hidden := filepath.VolumeName(t.session.Dir) + string(filepath.Separator) + ".goal-keeps-the-sandbox-on"
		p.Permissions, p.Config = profileName, config.sandboxOnly()
		p.Config.Profile = &profile{Extends: ":read-only", Filesystem: map[string]json.RawMessage{hidden: denied}}
	case want.Sandbox.Type == workspaceWrite:
		p.Permissions, p.Config.Profile = profileName, workspaceProfile(chosen, config, t.guarded)
	case chosen != "":
		p.Permissions = chosen
	case want.Sandbox.Type == noSandbox:
		p.Permissions = ":danger-full-access"
	default:
		p.Permissions = ":read-only"
	}
	return p
}

// workspaceProfile adds the guarded paths to the profile that the user chose, or
// else to their [sandbox_workspace_write], which Codex ignores under a profile.
func workspaceProfile(chosen string, config userConfig, guarded []string) *profile {
	paths := map[string]json.RawMessage{}
	for _, path := range guarded {
		paths[filepath.ToSlash(path)] = mayRead
	}
	table, _ := json.Marshal(paths) // Strings always encode.
	p := &profile{Extends: chosen, Filesystem: map[string]json.RawMessage{":workspace_roots": table}}
	if chosen != "" {
		return p
	}
	p.Extends, p.Network = ":workspace", &enabled{config.Workspace.NetworkAccess}
	for _, root := range config.Workspace.WritableRoots {
		p.Filesystem[root] = mayWrite
	}
	if config.Workspace.ExcludeTmp {
		p.Filesystem[":slash_tmp"] = mayRead
	}
	if config.Workspace.ExcludeTmpdir {
		p.Filesystem[":tmpdir"] = mayRead
	}
	return p
}

// guardedPaths resolves the read-only paths that exist. For a missing one the
// sandbox would put an empty file in the work tree, and leave it when killed.
func guardedPaths(session plugins.Session) []string {
	var paths []string
	for _, path := range session.ReadOnly {
		resolved, err := filepath.EvalSymlinks(filepath.Join(session.Dir, path))
		if relative, inside := within(session.Dir, resolved); err == nil && inside {
			paths = append(paths, relative)
		}
	}
	return paths
}

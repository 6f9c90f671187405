package mockmodel

import (
	"fmt"
	"os"
	"path/filepath"
)

// codexConfig opens no table, so that a test can append settings of any kind.
// Updates, analytics, plugins and apps would each call another host. A login
// shell would replace the PATH that the test chose.
const codexConfig = `model_provider = "mock"
chatgpt_base_url = "%[1]s/backend-api"
check_for_update_on_startup = false
allow_login_shell = false
analytics.enabled = false
features.plugins = false
features.apps = false
model_providers.mock.name = "mock"
model_providers.mock.base_url = "%[1]s/v1"
model_providers.mock.wire_api = "responses"
model_providers.mock.env_key = "MOCK_MODEL_KEY"
model_providers.mock.request_max_retries = 0
model_providers.mock.stream_max_retries = 0
`

// CodexEnv writes home/.codex/config.toml and returns the variables, beside PATH
// and HOME, that point Codex at the mock. Codex retries nothing, so one failing
// step fails one turn.
func (s *Server) CodexEnv(home string) ([]string, error) {
	dir := filepath.Join(home, ".codex")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(dir, "config.toml"), fmt.Appendf(nil, codexConfig, s.URL), 0o600); err != nil {
		return nil, err
	}
	return []string{"CODEX_HOME=" + dir, "MOCK_MODEL_KEY=mock"}, nil
}

package mockmodel

import (
	"fmt"
	"os"
	"path/filepath"
)

const chatModel = "mock"

// QwenEnv prepares home and returns the variables, beside PATH and HOME, that
// point Qwen Code at the mock.
func (s *Server) QwenEnv(home string) ([]string, error) {
	const settings = `{
	"security": {"auth": {"selectedType": "openai"}},
	"general": {"enableAutoUpdate": false},
	"privacy": {"usageStatisticsEnabled": false}
}`
	return []string{
		"OPENAI_API_KEY=mock",
		"OPENAI_BASE_URL=" + s.URL + "/qwen",
		"OPENAI_MODEL=" + chatModel,
	}, writeChatSettings(filepath.Join(home, ".qwen", "settings.json"), settings)
}

// OpencodeEnv prepares home and returns the variables, beside PATH and HOME,
// that point opencode at the mock. Its models are mock/mock and mock/other.
func (s *Server) OpencodeEnv(home string) ([]string, error) {
	settings := fmt.Sprintf(`{
	"model": "mock/%[1]s",
	"enabled_providers": ["mock"],
	"share": "disabled",
	"provider": {"mock": {
		"npm": "@ai-sdk/openai-compatible",
		"options": {"baseURL": %[2]q, "apiKey": "mock"},
		"models": {%[1]q: {}, "other": {}}
	}}
}`, chatModel, s.URL+"/opencode")
	return []string{
		"OPENCODE_DISABLE_AUTOUPDATE=1",
		"OPENCODE_DISABLE_MODELS_FETCH=1",
		"OPENCODE_DISABLE_LSP_DOWNLOAD=1",
		"OPENCODE_DISABLE_DEFAULT_PLUGINS=1",
		"npm_config_offline=true", // It installs its plugin SDK at start.
	}, writeChatSettings(filepath.Join(home, ".config", "opencode", "opencode.json"), settings)
}

// CopilotEnv returns the variables, beside PATH and HOME, that point Copilot CLI at the mock.
func (s *Server) CopilotEnv(string) ([]string, error) {
	return []string{
		"COPILOT_PROVIDER_BASE_URL=" + s.URL + "/copilot",
		"COPILOT_MODEL=" + chatModel,
		"COPILOT_OFFLINE=true",
		"COPILOT_AUTO_UPDATE=false",
	}, nil
}

// GeminiEnv prepares home and returns the variables, beside PATH and HOME, that
// point Gemini CLI at the mock.
func (s *Server) GeminiEnv(home string) ([]string, error) {
	const settings = `{
	"security": {"auth": {"selectedType": "gemini-api-key"}},
	"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false, "maxAttempts": 1},
	"privacy": {"usageStatisticsEnabled": false}
}`
	return []string{
		"GEMINI_API_KEY=mock",
		"GOOGLE_GEMINI_BASE_URL=" + s.URL + "/gemini",
		"GEMINI_MODEL=" + chatModel,
		"METADATA_SERVER_DETECTION=none", // Its login library would look for a cloud's metadata server.
	}, writeChatSettings(filepath.Join(home, ".gemini", "settings.json"), settings)
}

func writeChatSettings(path, settings string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(settings), 0o600)
}

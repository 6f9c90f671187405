package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestSlackTable(t *testing.T) {
	t.Parallel()
	home, err := os.UserHomeDir()
	if err != nil {
		t.Skip(err)
	}
	got := mustDefaults(t, "[slack]\nusers = 'U1'\n[slack.channels]\nC1 = '~/code'", "").Slack
	want := Slack{Users: []string{"U1"}, Channels: map[string]string{"C1": filepath.Join(home, "code")}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	for _, c := range []struct{ path, text, refusal string }{
		{".goal.toml", "[slack]\nusers = ['U1']", "personal defaults"},
		{".goal.toml", "[slack.channels]\nC1 = '~/code'", "personal defaults"},
		{"goal/config.toml", "slack.users = ['@ann']", "not a member id"},
		{"goal/config.toml", "slack.channels.general = '~/code'", "not a channel id"},
		{"goal/config.toml", "slack.channels.C1 = 'code'", "whole path"},
		{"goal/config.toml", "slack.channels = ['C1']", "[slack.channels] table"},
	} {
		if err := parseAs(c.path, c.text); err == nil || !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%s in %s: %v", c.text, c.path, err)
		}
	}
}

package forge

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"time"
)

// TokenVariables are the variables that may hold a forge's token.
var TokenVariables = []string{
	"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GITEA_TOKEN",
}

// Token is a secret, and where it came from.
type Token struct{ Source, secret string }

func (t Token) String() string { return t.Source }

// FindToken returns the token for a forge: from the environment or, for GitHub, from gh.
func FindToken(ctx context.Context, at Address, getenv func(string) string) (Token, error) {
	host, variables := strings.TrimPrefix(hostOf(at.API), "api."), []string{"GH_TOKEN", "GITHUB_TOKEN"}
	switch {
	case at.Kind == Gitea:
		variables = []string{"GITEA_TOKEN"}
	case strings.HasSuffix(at.API, "/api/v3"):
		variables = append([]string{"GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"}, variables...)
	}
	for _, name := range variables {
		if secret := strings.TrimSpace(getenv(name)); secret != "" {
			return Token{Source: name, secret: secret}, nil
		}
	}
	if at.Kind == Gitea {
		return Token{}, fmt.Errorf("there is no token for %s: set GITEA_TOKEN", host)
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	out, err := exec.CommandContext(ctx, "gh", "auth", "token", "--hostname", host).Output()
	secret := strings.TrimSpace(string(out))
	if err != nil || secret == "" {
		return Token{}, fmt.Errorf("there is no token for %s: set GH_TOKEN, or run `gh auth login`", host)
	}
	return Token{Source: "gh's token", secret: secret}, nil
}

package secret

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"goal/core/text"
)

// shortestSecret keeps values such as "true" from being blanked out of ordinary prose.
const shortestSecret = 8

// Secret is a value to keep private, and what to call it.
type Secret struct{ Name, Value string }

// InEnviron returns the values of the secret variables in environ: those named like one,
// those in also, and the password of any URL.
func InEnviron(environ []string, also ...string) (secrets []Secret) {
	secretName := regexp.MustCompile(`(?i)(^|_)(KEYS?|PAT|PASS|PWD|AUTH|DSN|COOKIE)($|_)|` +
		`APIKEY|TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL|WEBHOOK`)
	notSecret := regexp.MustCompile(`^(PWD|SSH_AUTH_SOCK|GIT_CONFIG_KEY_\d+)$|_(FILE|PATH|DIR)$`)
	urlPassword := regexp.MustCompile(`://[^/:@\s]*:([^/@\s]+)@`)
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		if match := urlPassword.FindStringSubmatch(value); match != nil {
			secrets = append(secrets, Secret{name, match[1]})
		}
		namedSecret := secretName.MatchString(name) && !notSecret.MatchString(name)
		if namedSecret || slices.Contains(also, name) {
			for line := range strings.Lines(value) {
				secrets = append(secrets, Secret{name, strings.TrimSpace(line)})
			}
		}
	}
	return slices.DeleteFunc(secrets, func(s Secret) bool { return len(s.Value) < shortestSecret })
}

// hide returns what puts the name of each secret in the place of its value.
func hide(secrets []Secret) *strings.Replacer {
	// One secret may be the start of another.
	longestFirst := func(a, b Secret) int { return cmp.Compare(len(b.Value), len(a.Value)) }
	var pairs []string
	for _, secret := range slices.SortedStableFunc(slices.Values(secrets), longestFirst) {
		pairs = append(pairs, secret.Value, "[redacted "+secret.Name+"]")
	}
	return strings.NewReplacer(pairs...)
}

// Redactor returns a function that cleans text and hides what [InEnviron] finds.
func Redactor(environ []string, also ...string) func(string) string {
	replacer := hide(InEnviron(environ, also...))
	return func(s string) string { return replacer.Replace(text.Clean(s)) }
}

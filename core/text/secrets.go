package text

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// shortestSecret keeps values such as "true" from being blanked out of ordinary prose.
const shortestSecret = 8

// Redactor returns a function that cleans text and hides the values of the
// secret variables in environ: those named like one, those in also, and the
// password of any URL.
func Redactor(environ []string, also ...string) func(string) string {
	secretName := regexp.MustCompile(`(?i)(^|_)(KEYS?|PAT|PASS|PWD|AUTH|DSN|COOKIE)($|_)|APIKEY|TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL|WEBHOOK`)
	notSecret := regexp.MustCompile(`^(PWD|SSH_AUTH_SOCK|GIT_CONFIG_KEY_\d+)$|_(FILE|PATH|DIR)$`)
	urlPassword := regexp.MustCompile(`://[^/:@\s]*:([^/@\s]+)@`)
	var secrets [][2]string
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		if match := urlPassword.FindStringSubmatch(value); match != nil {
			secrets = append(secrets, [2]string{match[1], name})
		}
		if slices.Contains(also, name) || secretName.MatchString(name) && !notSecret.MatchString(name) {
			for line := range strings.Lines(value) {
				secrets = append(secrets, [2]string{strings.TrimSpace(line), name})
			}
		}
	}
	// One secret may be the start of another.
	slices.SortFunc(secrets, func(a, b [2]string) int { return cmp.Compare(len(b[0]), len(a[0])) })
	var pairs []string
	for _, secret := range secrets {
		if len(secret[0]) >= shortestSecret {
			pairs = append(pairs, secret[0], "[redacted "+secret[1]+"]")
		}
	}
	replacer := strings.NewReplacer(pairs...)
	return func(s string) string { return replacer.Replace(Clean(s)) }
}

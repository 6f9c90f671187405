package acp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"goal/plugins"
)

func fault(kind plugins.FaultKind, format string, args ...any) error {
	return &plugins.Fault{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// words is all that an error says to a person.
func words(answer *sdk.RequestError) string {
	var data struct{ Details, Message, Error string }
	_ = json.Unmarshal(answer.Data, &data) // Data has no set shape.
	if detail := cmp.Or(data.Details, data.Message, data.Error); detail != "" {
		return strings.TrimPrefix(answer.Message+": "+detail, "Internal error: ")
	}
	return strings.TrimPrefix(answer.Message, "Internal error: ")
}

// classify returns the fault that a protocol error shows, or nil. The protocol
// has a code only for a missing login. For the rest, agents pass on the words of
// the model's API, and some its HTTP status, as the code or in front of the words.
func (a agent) classify(answer *sdk.RequestError) error {
	const overfull = `context.(length|window|overflow)|prompt is too long|token count.{0,40}exceeds`
	said := words(answer)
	signs := []struct {
		kind          plugins.FaultKind
		codes, phrase string
		advice        string
	}{
		{
			plugins.FaultAccount,
			`402`,
			`insufficient.(credit|balance|funds|quota)|credit balance`,
			"; add credit to its account",
		},
		{plugins.FaultLimit, `429`, `rate.?limit|usage.limit|too many requests|quota|resource.exhausted`, ""},
		{
			plugins.FaultAccount,
			`-32000|401|403`,
			`(invalid|incorrect|missing).{0,3}api.key|api key (is |not )|unauthorized|authentication (failed|required)`,
			"; run " + a.command + " and log in",
		},
		{plugins.FaultLostConversation, `413`, overfull + `|content.(filter|management policy)|session not found`, ""},
		{plugins.FaultSetup, `404`, `model.{0,80}(not.found|does not exist)|unknown model`, "; check the model's name"},
		{
			plugins.FaultTransient,
			`408|5\d\d`,
			`overloaded|service unavailable|bad gateway|timed out|connection error|` +
				`(cannot|unable to) connect|fetch failed|ECONN|ENOTFOUND`,
			"",
		},
	}
	for _, sign := range signs {
		status := regexp.MustCompile(`^(` + sign.codes + `)\b`)
		if status.MatchString(strconv.Itoa(answer.Code)) || status.MatchString(said) ||
			regexp.MustCompile(`(?i)`+sign.phrase).MatchString(said) {
			return fault(sign.kind, "%s: %s%s", a.title, strings.TrimSuffix(said, "."), sign.advice)
		}
	}
	return nil
}

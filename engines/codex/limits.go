package codex

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"goal/plugins"
)

// planLimit is the id of the limit that binds every model with none of its own.
const planLimit = "codex"

// rateLimit is one of an account's limits.
type rateLimit struct {
	LimitID            string
	LimitName          string
	Primary, Secondary rateWindow
	Credits            *credits
}

type rateWindow struct {
	UsedPercent float64
	ResetsAt    int64
}

func (w rateWindow) spent(now time.Time) bool {
	return w.UsedPercent >= 100 && (w.ResetsAt == 0 || now.Unix() < w.ResetsAt)
}

// resetAt is when every spent window has ended, or zero when none says.
func (l rateLimit) resetAt(now time.Time) time.Time {
	var last time.Time
	for _, window := range []rateWindow{l.Primary, l.Secondary} {
		if at := time.Unix(window.ResetsAt, 0); window.spent(now) && window.ResetsAt > 0 && at.After(last) {
			last = at
		}
	}
	return last
}

type credits struct {
	HasCredits, Unlimited bool
	Balance               string
}

func (c credits) cost() bool { return c.HasCredits && !c.Unlimited }

func (c credits) below(before credits) bool {
	now, err := strconv.ParseFloat(c.Balance, 64)
	then, _ := strconv.ParseFloat(before.Balance, 64) // No balance is below an unknown one.
	return err == nil && now < then
}

// allowance works out whether the thread's requests are paid for with credits.
//
// A reply can carry several limits, and Codex passes on only the last. When that
// is another model's, the account is asked for the rest. Where it cannot be asked,
// as behind a gateway, a falling balance is all there is to go by.
type allowance struct {
	model string
	// latest is what Codex passed on last. After a refusal it is the limit that was hit.
	latest rateLimit
	// binding is the limit that the model's requests count against.
	binding rateLimit
	credits credits
	// hidden is set while only the account can tell the binding limit.
	hidden bool
	// question is the id of an unanswered request to the account.
	question string
	asked    bool
	// unanswerable and fell record that the account gave no answer, and that the balance fell.
	unanswerable, fell bool
}

// update takes the limit that came with a reply.
func (a *allowance) update(limit rateLimit) {
	before := a.credits
	a.latest = limit
	a.hidden = !a.take(limit)
	a.fell = a.hidden && (a.fell || a.credits.below(before))
}

// take reports whether limit is the binding one.
func (a *allowance) take(limit rateLimit) bool {
	if limit.Credits != nil {
		a.credits = *limit.Credits
	}
	own := func(l rateLimit) bool { return l.LimitName != "" && strings.EqualFold(l.LimitName, a.model) }
	plan := cmp.Or(limit.LimitID, planLimit) == planLimit
	binds := own(limit) || (plan && !own(a.binding))
	// A reply with no figures does not undo the last ones.
	if binds && cmp.Or(limit.Primary, limit.Secondary) != (rateWindow{}) {
		a.binding = limit
	}
	return binds
}

func (a *allowance) mustAsk() bool { return a.hidden && a.credits.cost() && a.question == "" }

// answered takes the account's answer to question.
func (a *allowance) answered(m *message) {
	var all struct {
		RateLimits          rateLimit
		RateLimitsByLimitID map[string]rateLimit
	}
	a.question, a.hidden = "", false
	a.unanswerable = m.Error != nil || json.Unmarshal(m.Result, &all) != nil
	a.take(all.RateLimits)
	for _, limit := range all.RateLimitsByLimitID {
		a.take(limit)
	}
}

// onCredits tells whether requests are being paid for because the plan's allowance is spent.
func (a *allowance) onCredits(now time.Time) bool {
	spent := a.binding.Primary.spent(now) || a.binding.Secondary.spent(now)
	falling := a.unanswerable && a.fell
	return a.credits.cost() && (spent || falling)
}

func (a *allowance) overageFault(now time.Time) error {
	resetAt, when := a.binding.resetAt(now), "its reset"
	if !resetAt.IsZero() {
		when = resetAt.Format("Jan 2 15:04")
	}
	return &plugins.Fault{
		Kind: plugins.FaultAccount,
		Message: "Codex has used up the plan's allowance and would spend paid credits. Resume after " + when +
			", or pay with `goal run --allow-overage`.",
		ResetAt: resetAt,
	}
}

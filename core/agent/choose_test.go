package agent_test

import (
	"testing"
	"time"

	"goal/core/agent"
	"goal/core/proc"
	"goal/plugins"
)

func TestChooseAfterAFault(t *testing.T) {
	t.Parallel()
	start := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		fault     plugins.Fault
		engines   []string
		meanwhile string
		rest      time.Duration
	}{
		"limit with a reset": {
			plugins.Fault{Kind: plugins.FaultLimit, ResetAt: start.Add(time.Hour)}, []string{"a", "b"}, "b", time.Hour,
		},
		"limit without one":       {plugins.Fault{Kind: plugins.FaultLimit}, []string{"a", "b"}, "b", 15 * time.Minute},
		"limit on the only one":   {plugins.Fault{Kind: plugins.FaultLimit}, []string{"a"}, "", 10 * time.Second},
		"overload is no failover": {plugins.Fault{Kind: plugins.FaultTransient}, []string{"a", "b"}, "", 10 * time.Second},
	} {
		pool := agent.NewPool(t.TempDir(), nil, proc.Scope{})
		if err := pool.Setback("a", &c.fault, start); err != nil {
			t.Fatal(err)
		}
		for after, want := range map[time.Duration]string{c.rest - time.Second: c.meanwhile, c.rest: "a"} {
			if got, _, err := pool.Choose(c.engines, nil, start.Add(after)); got != want || err != nil {
				t.Errorf("%s: after %s chose %q (%v), want %q", name, after, got, err, want)
			}
		}
	}
}

package mockmodel

import (
	"strings"
	"testing"
)

func TestCache(t *testing.T) {
	t.Parallel()
	// Each part is 100 tokens.
	text := `"` + strings.Repeat("x", 386) + `"`
	plain := `{"content":` + text + `}`
	marked := `{"content":[{"type":"text","text":` + text + `,"cache_control":{"type":"ephemeral"}}]}`
	other := strings.ReplaceAll(plain, "x", "y")
	cache := Cache{}
	for i, c := range []struct {
		body          string
		cached, fresh int
	}{
		{`{"messages":[` + marked + `]}`, 0, 100},
		{`{"messages":[` + plain + `,` + marked + `]}`, 100, 100},
		{`{"messages":[` + other + `,` + plain + `]}`, 0, 200},
		{`{"prompt_cache_key":"k","input":[` + plain + `]}`, 0, 100},
	} {
		if cached, fresh := cache.Read([]byte(c.body)); cached != c.cached || fresh != c.fresh {
			t.Errorf("request %d: %d cached and %d fresh, want %d and %d", i, cached, fresh, c.cached, c.fresh)
		}
	}
}

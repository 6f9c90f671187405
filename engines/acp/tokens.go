package acp

import (
	"encoding/json"

	sdk "github.com/coder/acp-go-sdk"

	"goal/plugins"
)

// meter is what a turn's count of tokens needs beside its total.
type meter struct {
	// estimate is the part of the total that the prompt's response will replace.
	estimate int64
	// size is that of the conversation after the latest request, in this turn or an earlier one.
	size int64
}

// billed leaves out input that was read from the cache.
func billed(usage sdk.Usage) int64 {
	tokens := usage.InputTokens + usage.OutputTokens
	if usage.CachedReadTokens != nil {
		tokens -= *usage.CachedReadTokens
	}
	return tokens
}

func (t *transcript) spend(tokens int64) {
	t.result.Usage.Tokens = max(t.result.Usage.Tokens+tokens, 0)
	t.emit(plugins.Event{Kind: plugins.EventUsage, Usage: t.result.Usage})
}

// countRequest adds one request to the model.
func (t *transcript) countRequest(usage sdk.Usage) {
	t.result.Usage.Context = usage.InputTokens
	t.spend(billed(usage))
}

// countChunk reads the count that Qwen Code sends after each reply of the model.
func (t *transcript) countChunk(params json.RawMessage) {
	var notification struct {
		Update struct {
			Meta struct{ Usage *sdk.Usage } `json:"_meta"`
		}
	}
	if json.Unmarshal(params, &notification) != nil || notification.Update.Meta.Usage == nil {
		return
	}
	t.endMessage()
	t.countRequest(*notification.Update.Meta.Usage)
}

// countGrowth lets a budget stop Gemini CLI within a prompt, when it tells only the
// conversation's size. What a request added to that cannot have come from the cache.
func (t *transcript) countGrowth(size int64) {
	growth := max(size-t.meter.size, 0)
	t.meter = meter{estimate: t.meter.estimate + growth, size: size}
	t.result.Usage.Context = size
	t.spend(growth)
}

// countPrompt replaces the estimate with Gemini CLI's count for a whole prompt.
func (t *transcript) countPrompt(usage sdk.Usage) {
	tokens := billed(usage)
	if usage.ThoughtTokens != nil {
		tokens += *usage.ThoughtTokens
	}
	t.spend(tokens - t.meter.estimate)
	t.meter.estimate = 0
}

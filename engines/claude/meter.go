package claude

import (
	"cmp"

	"goal/plugins"
)

// tokens is one request's usage.
type tokens struct {
	Input  int64 `json:"input_tokens"`
	Cached int64 `json:"cache_creation_input_tokens"`
	Output int64 `json:"output_tokens"`
	Read   int64 `json:"cache_read_input_tokens"`
}

// total leaves out reads of the prompt cache.
func (t tokens) total() int64 { return t.Input + t.Cached + t.Output }

type modelUsage struct {
	Input  int64   `json:"inputTokens"`
	Cached int64   `json:"cacheCreationInputTokens"`
	Output int64   `json:"outputTokens"`
	Cost   float64 `json:"costUSD"`
}

// meter adds up what a turn spends: exactly up to the last result, and from
// what the stream shows after it.
type meter struct {
	settled, running plugins.Usage
	// requests holds the usage of each reply since the last result, by message id.
	requests map[string]tokens
	// streaming is the reply that a stream's closing figures belong to.
	streaming string
	// conversationCost is the running total at the last result.
	conversationCost *float64
	// costQuestion is the id of an unanswered question about the cost.
	costQuestion string
	unpriced     bool
	// context is the input of the conversation's latest request.
	context int64
}

func (m *meter) usage() plugins.Usage {
	return plugins.Usage{
		Tokens:  m.settled.Tokens + m.running.Tokens,
		Cost:    m.settled.Cost + m.running.Cost,
		Context: m.context,
	}
}

// count takes a reply's figures, which are repeated and grow as it streams.
func (m *meter) count(id string, now tokens) {
	before := m.requests[id]
	now = tokens{
		Input: max(before.Input, now.Input), Cached: max(before.Cached, now.Cached),
		Output: max(before.Output, now.Output), Read: max(before.Read, now.Read),
	}
	m.requests[id] = now
	m.running.Tokens += now.total() - before.total()
	m.unpriced = true
}

// measure takes the conversation's size from a reply that was counted, and is no subagent's.
func (m *meter) measure(id string) {
	reply := m.requests[id]
	m.context = cmp.Or(reply.Input+reply.Cached+reply.Read, m.context)
}

func (m *meter) costIsStale() bool { return m.unpriced && m.costQuestion == "" }

func (m *meter) price(conversationCost float64) {
	m.running.Cost = max(m.running.Cost, conversationCost-*m.conversationCost)
	m.costQuestion = ""
}

func (m *meter) settle(result *output) {
	var spent plugins.Usage
	for _, model := range result.Spent {
		spent.Tokens += model.Input + model.Cached + model.Output
		spent.Cost += model.Cost
	}
	if len(result.Spent) == 0 {
		m.price(result.TotalCost)
		spent.Cost = m.running.Cost
	}
	// A result leaves out a reply that was cut short.
	m.settled.Tokens += max(spent.Tokens, m.running.Tokens)
	m.settled.Cost += max(spent.Cost, 0)
	*m.conversationCost = result.TotalCost
	m.running, m.costQuestion, m.unpriced = plugins.Usage{}, "", false
	clear(m.requests)
}

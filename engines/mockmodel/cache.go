package mockmodel

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"regexp"
	"slices"
)

const bytesPerToken = 4

// Cache is a prompt cache that never expires, for the Anthropic and Responses APIs.
// It holds a digest of every beginning of every request.
type Cache map[[sha256.Size]byte]bool

// Read sizes a request in tokens: those that an earlier one began with too, and the rest.
func (c Cache) Read(body []byte) (cached, fresh int) {
	var request struct {
		Key                            string          `json:"prompt_cache_key"`
		Instructions                   json.RawMessage `json:"instructions"`
		Tools, System, Input, Messages []json.RawMessage
	}
	_ = json.Unmarshal(body, &request) // A part of another shape is not counted.
	instructions := []json.RawMessage{request.Instructions}
	digest := sha256.Sum256([]byte(request.Key))
	for _, part := range slices.Concat(request.Tools, instructions, request.System, request.Input, request.Messages) {
		if bytes.Contains(part, []byte("x-anthropic-billing-header")) {
			continue // It is for the API, and no part of the prompt.
		}
		part = unmarked(part)
		digest = sha256.Sum256(append(digest[:], part...))
		if c[digest] {
			cached += len(part)
		} else {
			fresh += len(part)
		}
		c[digest] = true
	}
	return cached / bytesPerToken, fresh / bytesPerToken
}

var (
	cacheMark = regexp.MustCompile(`,"cache_control":\{[^{}]*\}`)
	loneText  = regexp.MustCompile(`"content":\[\{"type":"text","text":("(?:[^"\\]|\\.)*")\}\]`)
)

// unmarked takes out the cache's marker, which moves on with every request, and the block that a text needs to bear it.
func unmarked(part []byte) []byte {
	if !bytes.Contains(part, []byte(`"content":[{"type":"text"`)) && !bytes.Contains(part, []byte(`"cache_control"`)) {
		return part
	}
	return loneText.ReplaceAll(cacheMark.ReplaceAll(part, nil), []byte(`"content":$1`))
}

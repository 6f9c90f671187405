package acp

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"goal/plugins"
)

// toolCall is what the agent has said so far of one call.
type toolCall struct {
	kind  sdk.ToolKind
	title string
	// paths holds every file that the call was ever said to touch.
	paths   []string
	command string
	// background is set for good once the call was said to run there.
	background bool
	output     string
	announced  bool
	ended      bool
}

// toolInput is the part of a tool's input that says how a command is run.
type toolInput struct {
	Command    string `json:"command"`
	Background bool   `json:"is_background"`
	// These two are Copilot CLI's words for the background.
	Mode   string `json:"mode"`
	Detach bool   `json:"detach"`
}

func (c *toolCall) apply(update sdk.ToolCallUpdate) {
	if kind, ok := update.Kind.Value(); ok {
		c.kind = kind
	}
	if title, ok := update.Title.Value(); ok {
		c.title = title
	}
	if raw, ok := update.RawInput.Value(); ok {
		var input toolInput
		_ = json.Unmarshal(raw, &input) // Input of another shape names no command.
		c.command = input.Command
		c.background = c.background || input.Background || input.Detach || input.Mode == "async"
	}
	locations, _ := update.Locations.Value()
	for _, location := range locations {
		c.touch(location.Path)
	}
	content, ok := update.Content.Value()
	if !ok {
		return
	}
	var texts []string
	for _, part := range content {
		switch {
		case part.Diff != nil:
			c.touch(part.Diff.Path)
		case part.Content != nil && part.Content.Content.Text != nil:
			texts = append(texts, part.Content.Content.Text.Text)
		}
	}
	c.output = strings.Join(texts, "\n")
}

func (c *toolCall) touch(path string) {
	if !slices.Contains(c.paths, path) {
		c.paths = append(c.paths, path)
	}
}

func (c *toolCall) changesFiles() bool {
	return c.kind == sdk.ToolKindEdit || c.kind == sdk.ToolKindDelete || c.kind == sdk.ToolKindMove
}

func (c *toolCall) event(kind plugins.EventKind, dir string) plugins.Event {
	verb := map[sdk.ToolKind]string{
		sdk.ToolKindRead: "Read", sdk.ToolKindEdit: "Edit", sdk.ToolKindDelete: "Delete", sdk.ToolKindMove: "Move",
		sdk.ToolKindSearch: "Search", sdk.ToolKindExecute: "Run", sdk.ToolKindFetch: "Fetch", sdk.ToolKindThink: "Think",
	}[c.kind]
	var subject string
	switch {
	case c.kind == sdk.ToolKindExecute:
		subject = c.command
	case c.kind == sdk.ToolKindRead || c.changesFiles():
		var names []string
		for _, path := range c.paths {
			if name, inside := within(dir, path); inside {
				path = filepath.ToSlash(name)
			}
			names = append(names, path)
		}
		subject = strings.Join(slices.Compact(names), ", ")
	}
	return plugins.Event{Kind: kind, Tool: cmp.Or(verb, "Use"), Text: cmp.Or(subject, c.title)}
}

package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"goal/cmd/view"
	"goal/core/app"
	"goal/core/event"
	"goal/core/rules"
	"goal/core/text"
)

// largestSummary is what GitHub takes from one step.
const largestSummary = 1 << 20

// githubStep tells GitHub Actions how a run went. Its nil value, elsewhere, does nothing.
type githubStep struct {
	outputs, summary string

	mu    sync.Mutex
	names []string
	turns map[turnOf]bool
}

type turnOf struct {
	name   string
	number int
}

func newGitHubStep() *githubStep {
	if !view.OnGitHub() {
		return nil
	}
	step := &githubStep{
		outputs: os.Getenv("GITHUB_OUTPUT"),
		summary: os.Getenv("GITHUB_STEP_SUMMARY"),
		turns:   map[turnOf]bool{},
	}
	// The agent and the checks inherit this environment, and whatever they wrote to these files would be obeyed.
	for _, name := range []string{"GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY", "GITHUB_ENV", "GITHUB_PATH", "GITHUB_STATE"} {
		_ = os.Setenv(name, os.DevNull) // The name is valid.
	}
	return step
}

func (s *githubStep) hear(e event.Event) {
	if s == nil || e.Name == "" {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if (e.Kind == event.Turn || e.Kind == event.Stop) && !slices.Contains(s.names, e.Name) {
		s.names = append(s.names, e.Name)
	}
	if e.Kind == event.Checkpoint && e.Turn > 0 {
		s.turns[turnOf{e.Name, e.Turn}] = true
	}
}

// finish writes the outputs, which hold no one's prose, and a report on each goal that the run came to.
func (s *githubStep) finish(c app.App, reason rules.Reason) error {
	if s == nil {
		return nil
	}
	var summary strings.Builder
	for _, name := range s.names {
		r, err := c.Report(name)
		if err != nil {
			continue // It has no checkpoint, and the log says why.
		}
		if markdown := view.Markdown(r) + "\n"; summary.Len()+len(markdown) < largestSummary {
			summary.WriteString(markdown)
		}
	}
	return errors.Join(
		appendTo(s.outputs,
			fmt.Sprintf("status=%s\nturns=%d\nbranch=%s\n", reason, len(s.turns), text.Line(c.Branch(), 1<<10))),
		appendTo(s.summary, summary.String()),
	)
}

func appendTo(path, content string) error {
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Close())
}

package checkpoint

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"goal/core/git"
	"goal/core/pacing"
	"goal/core/rules"
	"goal/core/text"
)

// The last commit of a goal or a loop removes its files, so that commit's
// trailers hold the outcome.

const (
	totalFormat = "turns=%d seconds=%g tokens=%d cost=%g"
	// pieceWidth keeps a folded trailer's lines within what commit linters accept.
	pieceWidth = 50
)

// ObjectiveWidth is how much of an objective an outcome keeps.
const ObjectiveWidth = 200

func endingTrailers(p *rules.Progress) string {
	if p == nil || p.Outcome == nil {
		return ""
	}
	lines := []string{
		"Goal-Objective: " + fold(p.Outcome.Objective),
		"Goal-Started: " + p.Started.UTC().Format(time.RFC3339Nano),
		"Goal-Total: " + fmt.Sprintf(totalFormat, p.Turns, p.Rounded().Seconds, p.Tokens, p.Rounded().Cost),
	}
	if p.Base != "" {
		lines = append(lines, "Goal-Base: "+p.Base)
	}
	if p.Loop != nil {
		lines = append(lines, fmt.Sprintf("Goal-Ticks: %d", p.Loop.Runs))
	}
	for _, check := range p.Outcome.Checks {
		lines = append(lines, "Goal-Passed: "+fold(check))
	}
	return strings.Join(lines, "\n") + "\n"
}

// fold writes any text exactly, as quoted pieces on lines of their own, in which nothing acts on git or a forge.
func fold(value string) string {
	var pieces []string
	piece := ""
	for _, r := range value {
		if len(strconv.Quote(piece)) >= pieceWidth {
			pieces, piece = append(pieces, strconv.Quote(piece)), ""
		}
		piece += string(r)
	}
	folded := strings.Join(append(pieces, strconv.Quote(piece)), "\n  ")
	return skipsCI.ReplaceAllString(folded, `\x5b$1]`)
}

func unfold(folded string) string {
	var value strings.Builder
	for line := range strings.Lines(folded) {
		piece, _ := strconv.Unquote(strings.TrimSpace(line)) // What is not quoted is no piece.
		value.WriteString(piece)
	}
	return value.String()
}

// foldedTrailer matches one trailer, with the lines that it is folded over.
var foldedTrailer = regexp.MustCompile(`(?m)^(Goal-[A-Za-z]+): (.*(?:\n[ \t]+".*)*)`)

// readEnding returns the progress that a message's trailers hold, or nil if they hold none.
func readEnding(m Message, trailers string) *rules.Progress {
	result, ends := map[rules.Step]rules.Result{rules.StepDone: rules.Done, rules.StepClear: rules.Cleared}[m.Step]
	if !ends {
		return nil
	}
	p := rules.Progress{ID: m.ID, Outcome: &rules.Outcome{Result: result}}
	totalled := false
	for _, match := range foldedTrailer.FindAllStringSubmatch(trailers, -1) {
		switch key, value := match[1], strings.TrimSpace(match[2]); key {
		case "Goal-Objective":
			p.Outcome.Objective = unfold(value)
		case "Goal-Started":
			p.Started, _ = time.Parse(time.RFC3339Nano, value) // Without it, the work began long ago.
		case "Goal-Total":
			_, err := fmt.Sscanf(value, totalFormat, &p.Turns, &p.Seconds, &p.Tokens, &p.Cost)
			totalled = err == nil
		case "Goal-Base":
			p.Base = value
		case "Goal-Ticks":
			runs, _ := strconv.Atoi(value) // It is a loop whatever its count.
			p.Loop = &rules.Loop{State: pacing.State{Runs: runs}}
		case "Goal-Passed":
			p.Outcome.Checks = append(p.Outcome.Checks, unfold(value))
		}
	}
	if !totalled || p.Validate() != nil {
		return nil
	}
	p.Outcome.Evidence = rules.Prose(evidence(m.Body, p.Outcome.Objective))
	return &p
}

var blankLines = regexp.MustCompile(`\n\s*\n`)

// EndingBody words a last commit: the objective as one paragraph, and then the evidence.
func EndingBody(objective, evidence string) string {
	return blankLines.ReplaceAllString(text.Clip(strings.TrimSpace(objective), 4<<10), "\n") + "\n\n" + evidence
}

// evidence is what follows the objective in a body, or all of a body that does not repeat it.
func evidence(body, objective string) string {
	paragraphs := strings.Split(body, "\n\n")
	for i, paragraph := range slices.Backward(paragraphs) {
		if text.Line(paragraph, ObjectiveWidth) == objective {
			return strings.Join(paragraphs[i+1:], "\n\n")
		}
	}
	return body
}

const endingLine = "^Goal-Step: (done|clear)"

// LastEnding finds the newest commit of HEAD's history that ends a goal or a loop of
// this name. Its ID is empty if there is none.
func LastEnding(repo *git.Repo, name string) (git.Commit, Message, error) {
	search := git.Search{Lines: []string{"^Goal: " + regexp.QuoteMeta(name) + "[[:space:]]*$", endingLine}, Most: 1}
	for ; ; search.Skip++ {
		commits, err := repo.Matching(search)
		if len(commits) == 0 {
			return git.Commit{}, Message{}, err
		}
		for _, m := range endingsIn(commits[0]) {
			if m.Name == name {
				return commits[0], m, nil
			}
		}
	}
}

// EndingsSince returns, by name, the last message of all that has ended in HEAD's history since a time.
func EndingsSince(repo *git.Repo, since time.Time) (map[string]Message, error) {
	commits, err := repo.Matching(git.Search{Lines: []string{endingLine}, Since: since})
	last := map[string]Message{}
	for _, commit := range commits {
		for _, m := range endingsIn(commit) {
			if _, later := last[m.Name]; !later {
				last[m.Name] = m
			}
		}
	}
	return last, err
}

// endingsIn lists a commit's endings, the last first. A forge that squashes a branch strings its messages together.
func endingsIn(commit git.Commit) (endings []Message) {
	paragraphs := strings.Split(strings.ReplaceAll(commit.Message, "\r\n", "\n"), "\n\n")
	for end := len(paragraphs); end > 1; end-- {
		m, _ := Parse(strings.Join(paragraphs[:end], "\n\n"))
		if m.Step == rules.StepDone || m.Step == rules.StepClear {
			endings = append(endings, m)
		}
	}
	return endings
}

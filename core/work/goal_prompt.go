package work

import (
	"fmt"
	"slices"
	"time"

	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/git"
	"goal/core/prompt"
	"goal/core/rules"
	"goal/core/text"
	"goal/core/turn"
	"goal/core/workspace"
)

func (s *goalTurn) Prompt(opening turn.Opening) (string, error) {
	g, p := s.goal, s.goal.Progress
	data := prompt.Goal{
		Objective: g.Aim.Objective,
		UserNotes: g.Goal.Notes,
		Turn:      p.Turns + 1,
		Left:      left(g),
		Checks:    g.Goal.Checks,
		Protect:   g.Goal.Protect,
		Dir:       g.Goal.Dir,
		CheckDir:  g.Goal.CheckDir,
		Failures:  s.known.checks.Failures,
		Split:     g.Goal.Split,
		Conflicts: p.Conflicts,
		Review:    string(p.Review),
		Inbox:     opening.Inbox,
		Metric:    metricPrompt(g),
		Request:   requestPrompt(g),
	}
	data.Tasks = prompt.TasksOf(g.State)
	// A conversation that has only planned has not been told how the work goes.
	onlyPlanned := !s.planning && p.Plan != "" && s.known.aim == ""
	brief := opening.Brief || onlyPlanned
	if brief || s.planning || s.known.aim != g.Aim.Digest() {
		data.Plan = g.Aim.Plan
	}
	if g.Aim.Plan != "" {
		data.PlanFile = workspace.PlanPath(g.Name)
	}
	if brief {
		// What is still in the inbox is said there, once.
		said := slices.DeleteFunc(slices.Clone(p.Said), func(said string) bool {
			return slices.ContainsFunc(opening.Inbox, func(m workspace.Message) bool {
				return s.pipeline.Redact(m.Text) == said
			})
		})
		checkpoints, err := recent(s.pipeline.Workspace.Repo, g)
		if err != nil {
			return "", err
		}
		data.Briefing = &prompt.Briefing{
			Notes:       string(p.Notes),
			Said:        said,
			Checkpoints: checkpoints,
			ReportFile:  !opening.Structured,
		}
		if p.Turns > 0 {
			data.Briefing.FirstFailure = g.FirstFailure
		}
	}
	if s.planning {
		return data.Planning()
	}
	if opening.Told && !brief {
		data = data.Abridged(workspace.GoalPath(g.Name))
	}
	return data.Work()
}

func left(g *workspace.Goal) []string {
	p := g.Progress
	left := []string{text.Count(rules.TurnLimit(g.Goal.Limits)-p.Turns-1, "turn") + " after this one"}
	if g.Goal.MaxTime > 0 {
		left = append(left, config.FormatDuration((g.Goal.MaxTime - p.Elapsed()).Round(time.Second)))
	}
	if g.Goal.MaxCost > 0 {
		left = append(left, fmt.Sprintf("$%.2f", g.Goal.MaxCost-p.Cost))
	}
	if g.Goal.MaxTokens > 0 {
		left = append(left, fmt.Sprintf("%d tokens", g.Goal.MaxTokens-p.Tokens))
	}
	return left
}

// recent lists the goal's last few checkpoints, oldest first.
func recent(repo *git.Repo, g *workspace.Goal) (lines []string, err error) {
	const wanted, searched = 5, 30
	if g.Progress.Turns == 0 {
		return nil, nil
	}
	head, err := repo.Head()
	if err != nil {
		return nil, err
	}
	seen := 0
	err = repo.Walk(head.Commit, func(c git.Commit) bool {
		m, _ := checkpoint.Parse(c.Message)
		if m.ID == g.Progress.ID && (m.Turn > 0 || m.Step == rules.StepUndo) {
			lines = append(lines, c.ID[:7]+" "+m.Subject)
		}
		seen++
		return len(lines) < wanted && seen < searched && c.ID != g.Progress.Base
	})
	slices.Reverse(lines)
	return lines, err
}

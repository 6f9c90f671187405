package rules

import (
	"fmt"

	"goal/core/tasks"
	"goal/core/text"
)

// TaskFile is what a checkout knows of the file that a goal follows.
type TaskFile struct {
	Path string `json:"path"`
	// Text is the file as it was last read. It is empty for one that cannot be.
	Text string `json:"text"`
	// Relayed is, in a goal's own work tree, the main one's version that was last taken in.
	Relayed string `json:"relayed,omitempty"`
	// Worked is set in the work tree where the goal is worked on.
	Worked bool `json:"worked,omitempty"`
}

// TasksRead takes in a goal's task file as it is now.
type TasksRead struct {
	File TaskFile
	// InTurn is set when an agent could be the author of an edit.
	InTurn bool
	// Uncommitted is set when the file is to be committed.
	Uncommitted bool
}

func (e TasksRead) apply(s *State, out *Effects) {
	last := s.TaskFile
	s.TaskFile = e.File
	if e.Uncommitted {
		out.personsEdit("record " + e.File.Path)
	}
	if last.Path != e.File.Path || !e.File.Worked || last.Text == e.File.Text {
		return
	}
	before, now := tasks.Parse(last.Text), tasks.Parse(e.File.Text)
	change, p := tasks.Compare(before, now), &s.Progress
	if change.Other != "" || (change.Adds && !e.InTurn) {
		p.Claim = ""
		out.Tell = []string{e.File.Path + " has been edited. Read it again, and leave the edit as it is."}
	}
	if change != (tasks.Change{}) && !e.InTurn {
		*p = p.unblocked()
		p.Review = ""
	}

	held := s.HeldTasks()
	switch agreed := tasks.Parse(held); {
	case held == "" && e.InTurn && change.Other != "":
		p.Agreed = AgreedTasks{Path: last.Path, Text: tasks.Restore(before, now)}
		out.edit("hold an edit of "+last.Path, change.Other)
	case held == "":
	case !e.InTurn && tasks.Compare(agreed, now).Other == "":
		p.Agreed = AgreedTasks{}
		out.edit("record "+last.Path, "")
	default:
		p.Agreed.Text = tasks.Restore(agreed, now)
	}
}

// AgreedTasks is the version of a task file that is in force while an edit of it is held.
type AgreedTasks struct {
	Path string `toml:"path"`
	Text string `toml:"text"`
}

// HeldTasks returns what rejecting the held edit of the goal's task file would make of it, or "" if none is held.
func (s State) HeldTasks() string {
	if s.Progress.Agreed.Path != s.Goal.Tasks {
		return ""
	}
	return s.Progress.Agreed.Text
}

// OpenTasks returns the titles of the tasks that keep the goal open.
func (s State) OpenTasks() []string {
	if s.Goal.Tasks == "" {
		return nil
	}
	return tasks.Parse(s.TaskFile.Text).Open()
}

// TasksSettled is a person's word on the held edit of a task file.
type TasksSettled struct{ Accepted bool }

func (e TasksSettled) apply(s *State, out *Effects) {
	file := s.Goal.Tasks
	if e.Accepted {
		out.edit("accept the edit of "+file, "")
	} else {
		s.TaskFile.Text = s.HeldTasks()
		s.Progress.Claim = ""
		out.edit("reject the edit of "+file, "")
		out.Tell = []string{"The user has taken back an edit of " + file + ". Read it again."}
	}
	s.Progress.Agreed = AgreedTasks{}
}

// TasksLeft refuses a claim on the files whose fingerprint is Tree, because a box is open.
type TasksLeft struct{ Tree string }

func (e TasksLeft) apply(s *State, out *Effects) {
	ClaimRefused{
		Check: s.Progress.Check, Tree: e.Tree,
		Why:    fmt.Sprintf("%s has %s", s.Goal.Tasks, text.Count(len(s.OpenTasks()), "open task")),
		Advice: "Tick those that are done, and do the rest.",
	}.apply(s, out)
}

// Package rules decides every change of a goal's or a loop's state. [Apply] takes
// a state and an event, and gives the next state and what must be done about it.
// Nothing here reads a file, a clock or a process.
package rules

import (
	"goal/core/config"
)

// State is all that the rules know of one goal or loop.
type State struct {
	Name string
	// Goal or Loop is what the user's file says. The other is zero.
	Goal config.Goal
	Loop config.Loop
	Record
}

// Thread names the state's conversation.
func (s State) Thread() string {
	if s.Loop.Thread != "" {
		return s.Loop.Thread
	}
	return GoalThread(s.Progress.ID)
}

func (s *State) isLoop() bool { return s.Loop.Kind != "" }

// GoalThread names the thread of the goal with this id. No user's thread can have that name.
func GoalThread(id string) string { return "@" + id }

// Event is something that happened to a goal or a loop, or that a person asked for.
type Event interface{ apply(*State, *Effects) }

// Effects is what an event calls for, beyond saving the state.
type Effects struct {
	// Refusal is set when the event is not allowed. Nothing has changed then.
	Refusal *Stop
	// Commit is a step to record, and Keys are to be set in the user's file.
	Commit *Commit
	Keys   []Key
	// End removes the user's file. Its body is the evidence.
	End *Commit
	// Word is for other clones to hear, and Said is what people in those have said, for the agent.
	Word *Word
	Said []string
	// Tell is for the agent's next prompt, and Notices are for the user.
	Tell, Notices []string
	// Stop is why work cannot go on, where the status alone does not say so.
	Stop *Stop
	// Begin is the parts that are to become goals.
	Begin []config.Part
	// Ending is why a loop is to end, once its tick has been committed.
	Ending string
}

// Commit is a step of goal's own. What completes its subject.
type Commit struct {
	Step       Step
	What, Body string
	// LeavesFile is set for an ending that must not change the user's branch.
	LeavesFile bool
	// Replaces is set for an edit that takes the place of a step which still waits, where others join it.
	Replaces bool
	// ByPerson is set for a step that any clone may take, and that therefore leaves the progress file alone.
	ByPerson bool
	// Spent is what has been spent outside turns since the last step that said so, and Engine is the judge.
	Spent  Counters
	Engine string
}

// Key is a value for the user's file.
type Key struct {
	Key   config.Key
	Value config.Value
}

// Apply returns the state that follows an event, and its effects. It leaves the
// state that it is given as it was.
func Apply(state State, event Event) (State, Effects) {
	next, effects := state.clone(), Effects{}
	event.apply(&next, &effects)
	if effects.Refusal != nil {
		return state, Effects{Refusal: effects.Refusal}
	}
	passOn(&next, &effects)
	return next, effects
}

// clone lets an event change the metric and the loop in place. One that changes a list makes a new one.
func (s State) clone() State {
	p := &s.Progress
	if p.Metric != nil {
		p.Metric = new(*p.Metric)
	}
	if p.Loop != nil {
		p.Loop = new(*p.Loop)
	}
	return s
}

func (e *Effects) edit(what, body string) { e.Commit = &Commit{Step: StepEdit, What: what, Body: body} }

func (e *Effects) personsEdit(what string) {
	e.Commit = &Commit{Step: StepEdit, What: what, ByPerson: true}
}

func (e *Effects) set(key config.Key, value config.Value) { e.Keys = append(e.Keys, Key{key, value}) }

func (e *Effects) notice(notice string) { e.Notices = append(e.Notices, notice) }

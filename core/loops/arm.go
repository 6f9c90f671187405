package loops

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/lifecycle"
	"goal/core/pacing"
	"goal/core/progress"
	"goal/core/text"
	"goal/core/workspace"
)

// Arm sets a loop's first wakeup, keeping what it has spent, and has that
// committed. One with no id gets one. The caller saves its record.
func Arm(v *workspace.View, l *workspace.Loop, now time.Time) (err error) {
	step, runs := checkpoint.StepEdit, 0
	if l.Progress.ID == "" {
		step = checkpoint.StepSet
		if l.Record, err = v.Begin(l.Name); err != nil {
			return err
		}
	} else {
		runs = l.Progress.Loop.Runs
	}
	l.Progress.Blocked, l.Progress.Loop = "", &progress.Loop{State: pacing.Arm(l.Loop, pacing.State{Runs: runs}, now)}
	v.NoteMessage(checkpoint.Message{
		Name: l.Name, Step: step, Subject: checkpoint.OwnSubject(fmt.Sprintf("arm %s %s", l.Kind, l.Name)),
		Body: fmt.Sprintf("%s\n\nPacing: %s.", text.Clip(l.Prompt, 4<<10), pacing.Describe(l.Loop)),
	})
	return nil
}

// inForce lists the loops that can be read, those that were armed first at the front.
func inForce(v *workspace.View) (all []*workspace.Loop) {
	for _, name := range v.LoopNames() {
		if l, err := v.Loop(name); err == nil { // A broken loop is reported by itself.
			all = append(all, l)
		}
	}
	slices.SortStableFunc(all, func(a, b *workspace.Loop) int {
		if a.Progress.ID == "" || b.Progress.ID == "" {
			return cmp.Compare(b.Progress.ID, a.Progress.ID)
		}
		return a.Progress.Started.Compare(b.Progress.Started)
	})
	return all
}

// OfThread returns the loop of a thread, or nil.
func OfThread(v *workspace.View, thread string) *workspace.Loop {
	for _, l := range inForce(v) {
		if l.Thread == thread {
			return l
		}
	}
	return nil
}

// Admit refuses a loop that would be one too many, in the checkout or in its thread.
func Admit(v *workspace.View, l *workspace.Loop) error {
	return admit(v, l, slices.DeleteFunc(inForce(v), func(other *workspace.Loop) bool { return other.Name == l.Name }))
}

// Surplus says, by name, why a loop whose file is in force may not tick. Those
// that were armed first keep their places.
func Surplus(v *workspace.View) map[string]error {
	refused := map[string]error{}
	var admitted []*workspace.Loop
	for _, l := range inForce(v) {
		if err := admit(v, l, admitted); err != nil {
			refused[l.Name] = err
		} else {
			admitted = append(admitted, l)
		}
	}
	return refused
}

func admit(v *workspace.View, l *workspace.Loop, others []*workspace.Loop) error {
	enabled := 0
	for _, other := range others {
		if other.Thread == l.Thread && other.Kind != config.KindReminder && l.Kind != config.KindReminder {
			return lifecycle.Stopf(lifecycle.Invalid, "thread %s has a loop already, %s: a thread has one loop, so stop that one or name another thread", l.Thread, other.Name)
		}
		if !other.Paused {
			enabled++
		}
	}
	if limit := v.Defaults.Loops.MaxEnabled; enabled >= limit {
		return lifecycle.Stopf(lifecycle.Invalid, "one more would pass the limit loops.max_enabled = %d, which counts loops, schedules and reminders together: `goal stop NAME` makes room", limit)
	}
	return nil
}

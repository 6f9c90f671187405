package rules

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/BurntSushi/toml"
)

// WordKind is the command that a word records.
type WordKind string

// The kinds of word.
const (
	WordSay     WordKind = "say"
	WordResume  WordKind = "resume"
	WordApprove WordKind = "approve"
)

// Word is what a person's command does to a goal's progress. It travels in a file
// of its own that never changes, so it merges with whatever a worker has done meanwhile.
type Word struct {
	Kind WordKind `toml:"kind"`
	// Goal is the id of the goal that it is for, or empty if that had yet to begin.
	Goal string `toml:"goal,omitempty"`
	// Turn is the last turn that its speaker knew of, and After how many words.
	Turn      int   `toml:"turn,omitzero"`
	After     int   `toml:"after,omitzero"`
	Allowance int   `toml:"allowance,omitzero"`
	Text      Prose `toml:"text,omitempty"`
}

// Key names a word's file. Two clones that arrive at one key write the same file.
func (w Word) Key() string {
	return Digest(fmt.Sprint(w.Turn, w.After, w.Allowance), string(w.Kind), w.Goal, string(w.Text))
}

// Encode returns the file.
func (w Word) Encode() ([]byte, error) { return toml.Marshal(w) }

// DecodeWord reads a word's file.
func DecodeWord(data []byte) (w Word, err error) {
	err = toml.Unmarshal(withoutCR(data), &w)
	return w, err
}

// withoutCR undoes the line ends that git may have checked a file out with, which are no part of its text.
func withoutCR(data []byte) []byte { return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")) }

// InOrderSpoken orders words as far as their speakers knew of each other's.
func InOrderSpoken(a, b Word) int {
	return cmp.Or(cmp.Compare(a.After, b.After), cmp.Compare(a.Turn, b.Turn), cmp.Compare(a.Key(), b.Key()))
}

// HasHeard reports whether the word with this key has been taken in.
func (p Progress) HasHeard(key string) bool { return slices.Contains(p.Heard, key) }

// Awaits reports whether a word is for this goal, and has yet to be taken in.
func (p Progress) Awaits(w Word) bool {
	addressed := w.Goal == "" || w.Goal == p.ID
	return addressed && p.Outcome == nil && !p.HasHeard(w.Key())
}

// speak takes in a word that is given here, and has its file written.
func speak(s *State, out *Effects, w Word) {
	w.Goal, w.Turn, w.After = s.Progress.ID, s.Progress.Turns, len(s.Progress.Heard)
	s.Progress = s.Progress.hearing(w)
	out.Word = &w
}

func (p Progress) hearing(w Word) Progress {
	p.Heard = append(slices.Clip(p.Heard), w.Key())
	p.Allowance = cmp.Or(w.Allowance, p.Allowance)
	switch {
	case w.Kind == WordSay:
		if p.Blocked != "" && w.Turn >= p.Turns {
			// A later conversation has not seen what this answers.
			p.Said = append(slices.Clip(p.Said), fmt.Sprintf("(What the user said next was in answer to this: %s)", p.Blocked))
		}
		p = p.unblocked()
		p.Said = append(slices.Clip(p.Said), string(w.Text))
		p.Claim = ""
		if p.Plan == PlanProposed {
			p.Plan = PlanRevising
		}
	case w.Turn < p.Turns:
		// Nobody resumes a question, or approves a plan, that they have not seen.
	case w.Kind == WordResume:
		p = p.unblocked()
	case w.Kind == WordApprove && p.Plan == PlanProposed:
		p.Plan = PlanApproved
	}
	return p
}

// Hearing returns the record with the words of other checkouts taken in.
func (r Record) Hearing(words ...Word) Record {
	for _, w := range words {
		if !r.Progress.Awaits(w) {
			continue
		}
		r.Progress = r.Progress.hearing(w)
		if w.Kind == WordSay && !slices.Contains(r.Untold, string(w.Text)) {
			r.Untold = append(slices.Clip(r.Untold), string(w.Text))
		}
	}
	return r
}

// Relayed is a word that was given in another work tree of the repository.
type Relayed struct{ Word Word }

func (e Relayed) apply(s *State, out *Effects) {
	if !s.Progress.Awaits(e.Word) {
		return
	}
	s.Record = s.Hearing(e.Word)
	out.Word = &e.Word
	out.personsEdit("note what the user said to " + s.Name)
}

// passOn has the conversation told what was said elsewhere. A goal that has not begun has none.
func passOn(s *State, out *Effects) {
	if s.Progress.ID != "" {
		out.Said, s.Untold = s.Untold, nil
	}
}

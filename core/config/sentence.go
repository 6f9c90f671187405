package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
)

// Sentence is a request for a loop, a schedule or a reminder, split into when and what.
type Sentence struct {
	Timing
	// Said is the words that gave the timing, and Text is the rest.
	Said, Text string
}

// ReadSentence finds the timing before or after a text, as in "5m check the build"
// or "summarise weekdays at 9:30". The sentence may come in pieces, as arguments do.
// A timing that is set apart, as one of two pieces or by a colon, leaves the text
// unexamined. Otherwise any word of time that could change the meaning is an error.
func ReadSentence(kind LoopKind, now time.Time, pieces ...string) (Sentence, error) {
	r := sentenceReader{kind, now}
	whole := strings.TrimSpace(strings.Join(pieces, " "))
	s, found := r.setApart(whole, pieces)
	if !found {
		var err error
		if s, err = r.search(whole); err != nil {
			return Sentence{}, err
		}
	}
	switch {
	case kind == KindReminder:
		return s, refusePast(s.Said, s.At, now)
	case kind == KindSchedule && s.Meaning == selfPaced:
		return Sentence{}, errors.New("only a loop can be self-paced")
	}
	return s, nil
}

type sentenceReader struct {
	kind LoopKind
	now  time.Time
}

// read makes a sentence of two parts, if the first is wholly a timing.
func (r sentenceReader) read(said, text string) (Sentence, bool) {
	s := Sentence{Said: strings.Trim(said, " \t\r\n,;:."), Text: strings.TrimSpace(text)}
	var ok bool
	if r.kind == KindReminder {
		s.At, ok = parseMoment(inFigures(s.Said), r.now)
		s.Meaning = s.At.Format("Mon 2 Jan 15:04")
	} else {
		s.Timing, ok = readRepeat(s.Said)
	}
	return s, ok
}

func (r sentenceReader) setApart(whole string, pieces []string) (Sentence, bool) {
	if len(pieces) == 2 {
		if s, ok := r.read(pieces[0], pieces[1]); ok {
			return s, true
		}
		if s, ok := r.read(pieces[1], pieces[0]); ok && strings.Contains(pieces[0], " ") {
			return s, r.agrees(s)
		}
	}
	said, text, _ := strings.Cut(whole, ": ")
	return r.read(said, text)
}

// longestTiming is the most words that a timing may have.
const longestTiming = 14

// search takes the longest timing at the start, or else at the end.
func (r sentenceReader) search(whole string) (Sentence, error) {
	if r.kind == KindReminder {
		whole = strings.TrimPrefix(whole, "me ")
	}
	gaps := gapsOf(whole)
	for _, gap := range slices.Backward(gaps[:min(len(gaps), longestTiming)]) {
		if s, ok := r.read(whole[:gap], whole[gap:]); ok {
			return s, r.unclear(whole, !r.agrees(s))
		}
	}
	for _, gap := range gaps[max(0, len(gaps)-longestTiming):] {
		if s, ok := r.read(whole[gap:], strings.TrimRight(whole[:gap], ",;")); ok && r.mayEnd(s) {
			return s, r.unclear(whole, !r.agrees(s))
		}
	}
	opensWithFigure := strings.IndexFunc(whole, unicode.IsDigit) == 0
	timed := r.kind != KindLoop || opensWithFigure || timeWords().anywhere.MatchString(inFigures(whole))
	return Sentence{Text: whole}, r.unclear(whole, timed)
}

// gapsOf gives the offset of the end of each word.
func gapsOf(text string) (gaps []int) {
	inWord := false
	for i, char := range text + " " {
		if inWord && unicode.IsSpace(char) {
			gaps = append(gaps, i)
		}
		inWord = !unicode.IsSpace(char)
	}
	return gaps
}

// mayEnd keeps the task's own last words, as in "stop at 5pm" or "it took 10m", from being taken for its timing.
func (r sentenceReader) mayEnd(s Sentence) bool {
	said := inFigures(s.Said)
	if _, err := ParseDuration(said); err == nil {
		return false
	}
	return r.kind != KindLoop || s.Meaning == selfPaced || timeWords().repeat.MatchString(said)
}

// agrees reports whether the text leaves the timing as it was read.
func (r sentenceReader) agrees(s Sentence) bool {
	words, text := timeWords(), inFigures(s.Text)
	_, err := ParseDuration(s.Said)
	// Nothing more is expected of a bare interval, so a time at the end of its text is the task's.
	complete := err == nil || s.Meaning == selfPaced
	switch {
	case words.opening.MatchString(text):
		return false
	case complete:
		return true
	case r.kind == KindReminder && words.day.MatchString(text):
		return false
	}
	return !words.closing.MatchString(text)
}

func (r sentenceReader) unclear(whole string, is bool) error {
	if !is {
		return nil
	}
	examples := map[LoopKind]string{
		KindLoop:     `"every 5m: TEXT" or "weekdays at 9:30: TEXT"; "self-paced: TEXT" leaves it to the agent`,
		KindSchedule: `"every 6h: TEXT", "weekdays at 9:30: TEXT" or "30 9 * * mon-fri: TEXT"`,
		KindReminder: `"in 20m: TEXT", "3pm: TEXT", "tomorrow 9:00: TEXT" or "2027-03-01 09:00: TEXT"`,
	}
	return fmt.Errorf("it is not clear when %.80q is to happen: put the whole time first, as in %s",
		whole, examples[r.kind])
}

// timePatterns find words that speak of time, whether or not they can be read.
type timePatterns struct{ repeat, day, opening, closing, anywhere *regexp.Regexp }

var timeWords = sync.OnceValue(func() timePatterns {
	const (
		unit    = `(?:sec(?:ond)?|min(?:ute)?|hour|hr|day|week|fortnight|month|year)s?`
		weekday = `(?:mon|tues|wednes|thurs|fri|satur|sun|week|work)day`
		repeat  = `(?:(?:every|each) (?:\d\S*|(?:\S+ ){0,3}?(?:few|couple|half|other) (?:of )?` + unit +
			`|so often|now and|morning|afternoon|evening|night|weekend|` + unit + `|` + weekday + `)` +
			`|(?:once|twice|\S+ times) (?:an?|per|every) ` + unit +
			`|hourly|daily|nightly|(?:bi)?weekly|monthly|weekends|` + weekday + `s)`
		clock = `(?:\d\d?(?::\d\d)? ?[ap]\.?m|\d\d?:\d\d|noon)`
		day   = `(?:today|tomorrow|tonight|next ` + unit + `|` + weekday + `)`
		zone  = `(?:utc|gmt|[ecmp][sd]t|ces?t|bst)`
		joins = `(?:(?:on|at|and|or|from|between|until|except|starting|but|not|in the) )*`
		end   = `[.!]?$`
	)
	opening := `^(?:` + joins + `(?:` + repeat + `|` + clock + `|` + day + `|` + zone +
		`|ago|morning|evening)(?:$|[ ,:;.])|(?:at|from|between) \d|in \d+ ?` + unit + `)`
	closing := `\b(?:` + repeat + `|at ` + clock + `|at \d\d?|(?:every|each) \S+ ` + unit + `)` + end
	return timePatterns{
		repeat:   regexp.MustCompile(`\b` + repeat + `\b|^every |^@|\*`),
		day:      regexp.MustCompile(`\b` + day + `\b`),
		opening:  regexp.MustCompile(opening),
		closing:  regexp.MustCompile(closing),
		anywhere: regexp.MustCompile(`\b` + repeat + `\b|` + opening + `|` + closing + `| \d+[smhd]` + end),
	}
})

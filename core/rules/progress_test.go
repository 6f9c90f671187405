package rules_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"goal/core/pacing"
	"goal/core/rules"
	"goal/core/text"
)

// Repositories hold files like this one for good: never change it.
func TestVersionOneStillOpens(t *testing.T) {
	t.Parallel()
	file, err := os.ReadFile("testdata/version1.toml")
	if err != nil {
		t.Fatal(err)
	}
	want := rules.Progress{
		Version:        1,
		ID:             "0123456789ab",
		Revision:       7,
		Base:           "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
		Started:        time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC),
		Counters:       rules.Counters{Turns: 5, Seconds: 61.29, Tokens: 12000, Cost: 0.42},
		Allowance:      2,
		Aim:            "abcdef012345",
		StartedFailing: true,
		Check:          rules.Pass,
		Claim:          "Accept trailing commas",
		Blocked:        "Which port?",
		WaitUntil:      time.Date(2027, 1, 2, 4, 0, 0, 0, time.UTC),
		Plan:           rules.PlanApproved,
		Trees:          []string{"aa", "bb"},
		Notes:          "- [x] lexer\n- [ ] parser",
		Review:         "Arrays are missing.",
		Said:           []string{"Use the standard library."},
		Metric: &rules.Metric{
			Of:     "fedcba987654",
			Start:  9,
			Best:   7.5,
			Noise:  0.25,
			Kept:   []float64{9, 7.5},
			Misses: 1,
			Tried:  []string{"Cache tokens"},
		},
		Loop: &rules.Loop{State: pacing.State{Runs: 3}, Seen: "cc", Denials: 1},
		Outcome: &rules.Outcome{
			Result: rules.Done, At: time.Date(2027, 1, 2, 5, 0, 0, 0, time.UTC), Objective: "Accept trailing commas",
			Evidence: "All checks pass.", Checks: []string{"go test ./..."},
		},
	}
	// git may check the file out with CRLF line ends.
	for _, lineEnd := range []string{"\n", "\r\n"} {
		got, err := rules.DecodeProgress(
			bytes.ReplaceAll(bytes.ReplaceAll(file, []byte("\r"), nil), []byte("\n"), []byte(lineEnd)),
		)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("with %q: got %+v, %v", lineEnd, got, err)
		}
	}
}

func TestAnyTextSurvivesARoundTrip(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{
		`"`,
		`"""`,
		`'''`,
		`\`,
		`\n`,
		"\n",
		"\r\n",
		"\t",
		" ",
		"\x00",
		"\x7f",
		"\x1b[2J",
		"\xff",
		"\u2028",
		"\ufeff",
		"é",
		"語",
		"#",
		"turns = 0",
		"[outcome]",
	}
	prose := func() string {
		var s strings.Builder
		for range random.IntN(8) {
			s.WriteString(pieces[random.IntN(len(pieces))])
		}
		return s.String()
	}
	for range 1000 {
		notes, said := prose(), text.Clean(prose())
		p := rules.Progress{
			ID:    "ab",
			Notes: rules.Prose(notes),
			Said:  []string{said},
			Counters: rules.Counters{
				Turns:   random.IntN(99),
				Seconds: float64(random.IntN(1e6)) / 100,
				Tokens:  random.Int64(),
				Cost:    float64(random.IntN(1e9)) / 1e6,
			},
		}
		file, err := p.Encode()
		if err != nil {
			t.Fatal(err)
		}
		p.Version, p.Notes = rules.ProgressVersion, rules.Prose(text.Clean(notes))
		if got, err := rules.DecodeProgress(file); err != nil || !reflect.DeepEqual(got, p) {
			t.Fatalf("%s\ngot  %+v, %v\nwant %+v", file, got, err, p)
		}
	}
}

func TestWhatCouldStretchALimitOrReachACommandIsRefused(t *testing.T) {
	t.Parallel()
	for _, file := range []string{
		"", "<<<<<<< HEAD", `id = "../x"`, "id = 'a'\nbase = '--output=x'", "id = 'a'\nturns = -1",
		"id = 'a'\ncost = nan", "id = 'a'\nturns = 'many'",
	} {
		if p, err := rules.DecodeProgress([]byte(file)); err == nil {
			t.Errorf("%q was read as %+v", file, p)
		}
	}
	_, err := rules.DecodeProgress([]byte("version = 3\nturns = 'another shape'"))
	if newer := new(rules.NewerError); !errors.As(err, &newer) {
		t.Errorf("a newer format gave %v", err)
	}
}

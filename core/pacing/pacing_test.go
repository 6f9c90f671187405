package pacing_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/BurntSushi/toml"

	"goal/core/config"
	"goal/core/pacing"
)

const year = 365 * 24 * time.Hour

var start = time.Date(2027, time.March, 10, 12, 0, 7, 0, time.UTC)

func parse(t *testing.T, keys string) config.Loop {
	t.Helper()
	defaults, err := config.ParseDefaults(config.File{}, config.File{})
	if err != nil {
		t.Fatal(err)
	}
	loop, err := defaults.ParseLoop(config.File{Data: []byte("prompt = 'p'\n" + keys)})
	if err != nil {
		t.Fatal(err)
	}
	return loop
}

// runner keeps nothing but its saved state, as if it restarted for every look.
type runner struct {
	t     *testing.T
	loop  config.Loop
	saved []byte
}

func arm(t *testing.T, keys string) *runner {
	r := &runner{t: t, loop: parse(t, keys)}
	r.save(pacing.Arm(r.loop, pacing.State{}, start))
	return r
}

func (r *runner) save(s pacing.State) {
	var err error
	if r.saved, err = toml.Marshal(s); err != nil {
		r.t.Fatal(err)
	}
}

func (r *runner) state() (s pacing.State) {
	if err := toml.Unmarshal(r.saved, &s); err != nil {
		r.t.Fatal(err)
	}
	return s
}

func (r *runner) due(now time.Time) time.Time {
	if s, changed := pacing.Rebase(r.loop, r.state(), now); changed {
		r.save(s)
	}
	return pacing.Due(r.loop, r.state(), now)
}

// look fires all that is due, and returns how many ticks that was.
func (r *runner) look(now time.Time) (ticks int) {
	for due := r.due(now); !due.IsZero() && !due.After(now); due = r.due(now) {
		r.save(pacing.Fire(r.loop, r.state(), now))
		ticks++
	}
	return ticks
}

func (r *runner) wantTicks(now time.Time, want int) {
	r.t.Helper()
	if got := r.look(now); got != want {
		r.t.Fatalf("at %v: %d ticks, want %d", now, got, want)
	}
}

func (r *runner) wantDue(now, want time.Time) {
	r.t.Helper()
	if got := r.due(now); !got.Equal(want) {
		r.t.Fatalf("at %v: due %v, want %v", now, got, want)
	}
}

func TestBudgetsHoldAcrossRearming(t *testing.T) {
	t.Parallel()
	for keys, want := range map[string]int{
		"every = '5m'": 25, "every = '5m'\nticks = 1": 2, "cron = '@hourly'": 24,
		"kind = 'schedule'\nevery = '1h'\nticks = 3": 3, "at = 2027-03-11T09:00:00Z": 1,
	} {
		r, ticks := arm(t, keys), 0
		for hour := range 100 {
			now := start.Add(time.Duration(hour) * time.Hour)
			if hour%7 == 0 {
				r.save(pacing.Arm(r.loop, r.state(), now))
			}
			ticks += r.look(now)
			if left := pacing.Left(r.loop, r.state()); left != want-ticks {
				t.Fatalf("%q: %d left after %d of %d", keys, left, ticks, want)
			}
		}
		if ticks != want || !pacing.Spent(r.loop, r.state()) {
			t.Errorf("%q: %d ticks, want %d and no more", keys, ticks, want)
		}
	}
}

func TestFirstTick(t *testing.T) {
	t.Parallel()
	for keys, want := range map[string]time.Time{
		"": start, "every = '5m'": start, "on = '*.go'": start,
		"kind = 'schedule'\nevery = '2h'":   start.Add(2 * time.Hour),
		"cron = '@daily'\ntimezone = 'UTC'": time.Date(2027, 3, 11, 0, 0, 0, 0, time.UTC),
		"at = 2027-03-11T09:00:00Z":         time.Date(2027, 3, 11, 9, 0, 0, 0, time.UTC),
	} {
		r := arm(t, keys)
		r.wantDue(start, want)
		r.save(pacing.State{})
		r.wantDue(start, want)
	}
}

func TestCadenceNeitherDriftsNorCatchesUp(t *testing.T) {
	t.Parallel()
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 0))
		every := time.Duration(1+random.IntN(300)) * time.Minute
		r := arm(t, "every = '"+config.FormatDuration(every)+"'")
		r.wantTicks(start, 1)
		for slot := start.Add(every); !pacing.Spent(r.loop, r.state()); slot = slot.Add(every) {
			r.wantTicks(slot.Add(-1), 0)
			r.wantDue(slot.Add(-1), slot)
			slot = slot.Add(time.Duration(random.IntN(2)*random.IntN(11)) * every)
			r.wantTicks(slot.Add(time.Duration(random.Int64N(int64(every)))), 1)
		}
	}
}

func TestSkippedTicksAreFree(t *testing.T) {
	t.Parallel()
	r := arm(t, "every = '5m'\nwhen = 'date'")
	r.wantTicks(start, 1)
	for range 100 {
		r.save(pacing.Skip(r.loop, r.state(), r.state().Next.Add(time.Second)))
	}
	r.wantDue(start.Add(501*time.Minute), start.Add(505*time.Minute))
	if left := pacing.Left(r.loop, r.state()); left != 24 {
		t.Errorf("%d ticks left", left)
	}
}

func TestEditsTakeEffect(t *testing.T) {
	t.Parallel()
	for keys, want := range map[string]time.Time{
		"every = '1m'": start.Add(time.Minute), "every = '3h'": start.Add(3 * time.Hour), "on = '*.go'": {},
		"cron = '0 15 * * *'\ntimezone = 'UTC'": time.Date(2027, 3, 10, 15, 0, 0, 0, time.UTC),
	} {
		r := arm(t, "every = '30m'")
		r.wantTicks(start, 1)
		r.loop = parse(t, keys)
		r.wantDue(start, want)
	}
}

func TestSelfPacedLoopTicksOnlyWhenItAsks(t *testing.T) {
	t.Parallel()
	for asked, want := range map[time.Duration]time.Duration{
		-1: time.Minute, 90 * time.Second: 90 * time.Second, year: time.Hour,
	} {
		r := arm(t, "")
		r.wantTicks(start, 1)
		r.wantDue(start, time.Time{})
		finished := start.Add(2 * time.Hour)
		r.save(pacing.Wake(r.state(), finished, asked))
		r.wantDue(finished, finished.Add(want))
		r.wantTicks(finished.Add(want), 1)
		r.wantTicks(start.Add(year), 0)
	}
}

func TestFileLoopKeepsItsGap(t *testing.T) {
	t.Parallel()
	r := arm(t, "on = '*.go'")
	if got := pacing.Earliest(r.state(), time.Minute); !got.IsZero() {
		t.Errorf("the first run waits until %v", got)
	}
	r.wantTicks(start, 1)
	for _, now := range []time.Time{start, start.Add(-year)} {
		r.wantDue(now, time.Time{})
		if got := pacing.Earliest(r.state(), time.Minute); !got.Equal(now.Add(time.Minute)) {
			t.Errorf("at %v: earliest is %v", now, got)
		}
	}
}

func TestClockSetBackNeitherDoublesNorLoses(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 0))
	for keys, period := range map[string]time.Duration{
		"every = '5m'": 5 * time.Minute, "every = '2d'": 48 * time.Hour, "": 10 * time.Minute,
		"cron = '@daily'\ntimezone = 'UTC'": 24 * time.Hour,
	} {
		for range 200 {
			r := arm(t, keys)
			fired := r.due(start)
			r.wantTicks(fired, 1)
			if keys == "" {
				r.save(pacing.Wake(r.state(), fired, period))
			}
			step := min(time.Second<<random.IntN(26), year) + time.Duration(random.IntN(1000))*time.Millisecond
			now := fired.Add(-step)

			unsaved := pacing.Due(r.loop, r.state(), now)
			r.wantTicks(now, 0)
			due := r.due(now)
			if longest := max(2*time.Hour, period) + period; due.IsZero() || due.Sub(now) > longest ||
				unsaved.Sub(now) > longest {
				t.Fatalf("%q, set back by %v: due in %v", keys, step, due.Sub(now))
			}
			if step <= time.Hour && !due.Equal(fired.Add(period)) {
				t.Fatalf("%q, set back by %v: the tick moved to %v", keys, step, due)
			}
			r.wantTicks(due, 1)
		}
	}
}

func TestClockSetBackBeforeTheFirstRun(t *testing.T) {
	t.Parallel()
	for _, keys := range []string{"", "every = '5m'", "on = '*.go'"} {
		arm(t, keys).wantTicks(start.Add(-year), 1)
	}
}

func TestDaylightSavingGivesOneTickADay(t *testing.T) {
	t.Parallel()
	for _, from := range []time.Time{
		time.Date(2027, 3, 12, 17, 0, 0, 0, time.UTC), time.Date(2027, 11, 5, 17, 0, 0, 0, time.UTC),
	} {
		for _, cron := range []string{"30 1 * * *", "30 2 * * *"} {
			r := arm(t, "cron = '"+cron+"'\ntimezone = 'America/New_York'")
			r.save(pacing.Arm(r.loop, pacing.State{}, from))
			perDay := make([]int, 4)
			for minutes := 0; minutes < 4*24*60; minutes += 10 {
				perDay[minutes/(24*60)] += r.look(from.Add(time.Duration(minutes) * time.Minute))
			}
			if !slices.Equal(perDay, []int{1, 1, 1, 1}) {
				t.Errorf("%s from %v: %v", cron, from, perDay)
			}
		}
	}
}

func TestStateFollowsTheWallClockThroughSuspend(t *testing.T) {
	t.Parallel()
	loop, now := parse(t, "every = '5m'"), time.Now()
	for _, s := range []pacing.State{
		pacing.Arm(loop, pacing.State{}, now), pacing.Fire(loop, pacing.State{}, now), pacing.Wake(pacing.State{}, now, 0),
	} {
		if s.Next != s.Next.Round(0) || s.Last != s.Last.Round(0) {
			t.Errorf("%v holds a monotonic reading", s)
		}
	}
}

func TestZeroStateSavesAsNothing(t *testing.T) {
	t.Parallel()
	if data, err := toml.Marshal(pacing.State{}); err != nil || len(data) > 0 {
		t.Errorf("got %q, %v", data, err)
	}
}

func TestBackoff(t *testing.T) {
	t.Parallel()
	var got []float64
	for attempt := 1; attempt < 100; attempt++ {
		if wait, ok := pacing.Backoff(attempt); ok {
			got = append(got, wait.Seconds())
		}
	}
	if want := []float64{10, 20, 40, 80, 160, 300, 300, 300}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestDescribe(t *testing.T) {
	t.Parallel()
	for keys, want := range map[string]string{
		"": "self-paced", "every = '300s'": "every 5m", "on = ['*.go', 'go.mod']": "when *.go or go.mod changes",
		"every = '1h'\nwhen = 'git log'": "every 1h if `git log` changes", "cron = '@daily'": "cron @daily",
		"cron = '0 9 * * *'\ntimezone = 'Asia/Tokyo'": "cron 0 9 * * * (Asia/Tokyo)",
		"at = 2027-03-11T09:00:00Z":                   "at 2027-03-11 09:00 UTC",
	} {
		if got := pacing.Describe(parse(t, keys)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestIsStopWord(t *testing.T) {
	t.Parallel()
	for message, want := range map[string]bool{
		"stop": true, " STOP!! ": true, "Cancel.": true, "abort…": true, "halt。": true, "Never  mind": true,
		"Stop the loop.": true, "🛑": true, "🛑\ufe0f": true,
		"": false, "...": false, "Don't stop until it passes": false, "stop the server": false, "stopped": false,
		"stop\nthen test": false,
	} {
		if pacing.IsStopWord(message) != want {
			t.Errorf("%q: want %v", message, want)
		}
	}
}

package check

import (
	"math"
	"math/rand/v2"
	"testing"

	"goal/core/config"
	"goal/core/proc"
)

func TestRead(t *testing.T) {
	t.Parallel()
	const benchmarks = "goos: linux\ncpu: Xeon @ 2.20GHz\n" +
		"BenchmarkA-2   \t 1000\t       100.0 ns/op\t  50.00 MB/s\t      16 B/op\t       1 allocs/op\n" +
		"BenchmarkB/n=10-2 \t 1000\t       400 ns/op\nPASS\nok  \tshop\t2.3s\n"
	for output, want := range map[string]Reading{
		"42": {42, ""}, "run 1\n-1.5e3\n": {-1500, ""}, "87.5%": {87.5, ""}, ".5": {0.5, ""}, "12.3 ms": {12.3, "ms"},
		"score: 0.42": {0.42, ""}, "p95 latency=12ms": {12, "ms"}, "1,234,567 ops": {1234567, ""}, "Found 3.": {3, ""},
		"real\t1m2.5s": {62.5, "s"}, "\x1b[32m7\x1b[0m": {7, ""}, "1.5M\tdist": {1.5, "M"},
		"total:\t(statements)\t81.0%": {81, ""}, benchmarks: {200, ""},
		"BenchmarkA-2 \t 10\t 7 ns/op\nBenchmarkA-2 \t 10\t 9 ns/op\nBenchmarkA-2 \t 10\t 90 ns/op": {9, ""},
	} {
		got, err := Read(output, config.Minimize)
		if err != nil || math.Abs(got.Value-want.Value) > 1e-9 || got.Unit != want.Unit {
			t.Errorf("%q: got %v, %v", output, got, err)
		}
	}
	for _, output := range []string{"", "NaN", "Inf", "3 of 4", "12,5", "1.2.3", "1e999", "PASS\nok  \tshop\t0.002s"} {
		if got, err := Read(output, config.Minimize); err == nil {
			t.Errorf("%q gave %v", output, got)
		}
	}
	if got, _ := Read(benchmarks, config.Maximize); got.Value != 50 {
		t.Errorf("the rate is %v", got)
	}
	if got := (Reading{1.5, "s"}).In("ms"); got != 1500 {
		t.Errorf("1.5 s is %v ms", got)
	}
}

func TestOnlyGrepMayFailWithZero(t *testing.T) {
	t.Parallel()
	zero := proc.Outcome{ExitCode: 1, Output: "0\n"}
	if !CountedNothing("git grep -h TODO | grep -ic fix", zero) || CountedNothing("./bench.sh -c", zero) {
		t.Error("the command is misjudged")
	}
	zero.Stderr = "cat: todo.txt: No such file"
	if CountedNothing("cat todo.txt | grep -c TODO", zero) {
		t.Error("a broken pipeline counted zero")
	}
}

func TestNoiseHidesNoGainAndMakesNone(t *testing.T) {
	t.Parallel()
	var random *rand.Rand
	for name, noise := range map[string]func() float64{
		"within 20% either way":       func() float64 { return 0.4*random.Float64() - 0.2 },
		"standard deviation of 20%":   func() float64 { return 0.2 * random.NormFloat64() },
		"only ever slower, 20% often": func() float64 { return 0.2 * random.ExpFloat64() },
	} {
		for cost, want := range map[float64]Call{90: Gain, 100: NoGain} {
			const trials = 400
			random = rand.New(rand.NewPCG(1, 2))
			run := func(cost float64) float64 { return cost * (1 + noise()) }
			measure := func(cost float64) Measurement {
				return Summarize([]float64{run(cost), run(cost), run(cost), run(cost), run(cost)})
			}
			right, pairs := 0, 0
			for range trials {
				call := Compare(config.Minimize, measure(100), measure(cost))
				var gains []float64
				for ; call == TooClose; pairs++ {
					gains = append(gains, run(100)-run(cost))
					call = ComparePairs(gains, false)
				}
				if call == want {
					right++
				}
			}
			t.Logf("%s, cost %v: right in %d of %d, with %d pairs on average", name, cost, right, trials, pairs/trials)
			if right < trials*9/10 {
				t.Fail()
			}
		}
	}
}

func TestSixWinsOfSixAreAGain(t *testing.T) {
	t.Parallel()
	if ComparePairs([]float64{1, 30, 2, 8, 5, 1}, false) != Gain {
		t.Error("six wins are no gain")
	}
	if ComparePairs([]float64{0, 0, 0, 0, 0, 0}, true) != NoGain {
		t.Error("six ties are a gain")
	}
}

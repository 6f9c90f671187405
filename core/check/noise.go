package check

import (
	"cmp"
	"math"
	"slices"

	"goal/core/config"
)

// Measurement is the median of some runs of a metric, and how far apart they lay.
type Measurement struct {
	Value, Noise float64
	// Unit is that of a time or a size.
	Unit string
}

// Summarize makes one measurement of some runs.
func Summarize(runs []float64) Measurement {
	sorted := slices.Sorted(slices.Values(runs))
	n := len(sorted)
	return Measurement{Value: (sorted[(n-1)/2] + sorted[n/2]) / 2, Noise: sorted[n-1] - sorted[0]}
}

// Call is what the numbers say of an attempt.
type Call int

// The calls.
const (
	NoGain Call = iota
	TooClose
	Gain
)

// Gained is by how much value is better than best.
func Gained(direction config.Direction, best, value float64) float64 {
	if direction == config.Minimize {
		return best - value
	}
	return value - best
}

// Compare calls an attempt from one measurement, where the noise allows that.
func Compare(direction config.Direction, best, attempt Measurement) Call {
	gain, noise := Gained(direction, best.Value, attempt.Value), max(best.Noise, attempt.Noise)
	switch {
	case gain > noise:
		return Gain
	case gain <= -noise:
		return NoGain
	}
	return TooClose
}

const (
	// FewestPairs is the shortest run of wins that luck gives less than one time in fifty.
	FewestPairs = 6
	// MostPairs is enough to tell a gain of half the noise's standard deviation.
	MostPairs = 160
	// The bar is higher while more pairs may follow, since each look is another chance for luck.
	earlyBar, finalBar = 2.9, 2.1
	// smallestGain, in standard deviations, is what is worth more pairs. hope is the benefit of the doubt.
	smallestGain, hope = 0.35, 2.5
)

// ComparePairs calls an attempt from what it gained each time that it and the best were run in
// turn. It asks for another pair by answering [TooClose], unless there is no time for more.
func ComparePairs(gains []float64, timeUp bool) Call {
	n, score := len(gains), signedRank(gains)
	last := timeUp || n >= MostPairs
	switch {
	case n < FewestPairs:
		return TooClose
	case slices.Min(gains) > 0, score >= earlyBar, last && score >= finalBar:
		return Gain
	case last, score+hope < smallestGain*math.Sqrt(float64(n)):
		return NoGain
	}
	return TooClose
}

// signedRank is Wilcoxon's statistic in standard deviations. Going by rank, it is not swayed by one slow run.
func signedRank(gains []float64) float64 {
	bySize := slices.SortedStableFunc(slices.Values(gains), func(a, b float64) int {
		return cmp.Compare(math.Abs(a), math.Abs(b))
	})
	var sum, squares float64
	for i, gain := range bySize {
		signed := float64((i + 1) * cmp.Compare(gain, 0))
		sum += signed
		squares += signed * signed
	}
	return sum / math.Sqrt(max(squares, 1))
}

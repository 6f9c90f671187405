package rules

import "slices"

// recent returns a list with one more item, and without the oldest beyond n. It leaves the list as it was.
func recent[T any](n int, items []T, item T) []T {
	items = append(slices.Clip(items), item)
	return items[max(0, len(items)-n):]
}

// union returns, sorted, each item that either list has.
func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// missing returns the items of all that from lacks.
func missing(all, from []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(one string) bool { return slices.Contains(from, one) })
}

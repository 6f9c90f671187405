package config

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

var (
	aCount      = wholeNumber[int](1e9)
	aLargeCount = wholeNumber[int64](1e15)
	aCost       = reader[float64]{shape{forms: formAmount}, readCost}
	aTarget     = reader[*float64]{shape{forms: formNumber}, readTarget}
)

// numberText takes commas only between thousands, so "5,00" is refused, not misread.
var numberText = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([-+]?(?:[1-9]\d{0,2}(?:[,_ ]\d{3})+|\d*)(?:\.\d+)?(?:e[-+]?\d+)?) ?([km]?)$`)
})

// number reads a finite number, also from text such as "20", "1,500" or "500k".
func number(value any) (float64, bool) {
	switch value := value.(type) {
	case int64:
		return float64(value), true
	case float64:
		return value, !math.IsNaN(value) && !math.IsInf(value, 0)
	case string:
		match := numberText().FindStringSubmatch(fold(value))
		if match == nil {
			return 0, false
		}
		digits := strings.NewReplacer(",", "", "_", "", " ", "").Replace(match[1])
		n, err := strconv.ParseFloat(digits+map[string]string{"k": "e3", "m": "e6"}[match[2]], 64)
		return n, err == nil
	}
	return 0, false
}

func wholeNumber[T int | int64](most float64) reader[T] {
	return reader[T]{shape{forms: formCount}, func(value any) (T, error) {
		n, ok := number(value)
		// In much of the world "500.000" is half a million.
		if text, quoted := value.(string); quoted && strings.HasSuffix(strings.TrimSpace(text), ".000") {
			ok = false
		}
		if !ok || n < 1 || n != math.Trunc(n) {
			return 0, wrongType(value, "a whole number above zero")
		}
		if n > most {
			return 0, wrongType(value, "a number up to "+strconv.FormatFloat(most, 'f', 0, 64))
		}
		return T(n), nil
	}}
}

func readCost(value any) (float64, error) {
	amount := value
	if text, ok := value.(string); ok {
		amount = strings.NewReplacer("us$", "", "$", "", "usd", "", "dollars", "", "dollar", "").Replace(fold(text))
	}
	n, ok := number(amount)
	if !ok || n <= 0 {
		return 0, wrongType(value, "US dollars above zero, such as 5.00")
	}
	return n, nil
}

func readTarget(value any) (*float64, error) {
	n, ok := number(value)
	if !ok || strings.HasSuffix(fold(scalar(value)), "m") { // Millions, minutes or metres?
		return nil, wrongType(value, "a number with no unit")
	}
	return &n, nil
}

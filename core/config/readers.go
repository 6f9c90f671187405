package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"goal/plugins"
)

// reader turns a decoded TOML value into a T. Its errors follow the key's name.
type reader[T any] struct {
	shape shape
	read  func(value any) (T, error)
}

// shape is the usual way to write a value, for editors. Readers take more.
type shape struct {
	forms   form
	choices []string
}

// form is a set of TOML types.
type form uint16

const (
	formText form = 1 << iota
	formList
	formSwitch
	formCount
	formAmount
	formNumber
	formPaths
	formDuration
)

var (
	anyText    = fromText(func(text string) (string, error) { return text, nil })
	aText      = fromText(notEmpty)
	aCommand   = fromText(parseCommand)
	aPattern   = fromText(parsePattern)
	aName      = fromText(parseName)
	anEngine   = fromText(func(text string) (string, error) { return parseName(fold(text)) })
	aVariable  = reader[string]{shape{forms: formText}, readVariable}
	aZone      = fromText(parseZone)
	aCron      = fromText(func(text string) (*Cron, error) { return ParseCron(text, time.Local) })
	aMode      = choice(plugins.Modes()...)
	engineList = filled(listOf(anEngine))

	arguments  = reader[[]string]{shape{forms: formList}, readArguments}
	aSwitch    = reader[bool]{shape{forms: formSwitch}, readSwitch}
	aDuration  = reader[time.Duration]{shape{forms: formDuration}, readDuration}
	aPlan      = reader[Plan]{shape{forms: formSwitch | formText, choices: []string{"auto"}}, readPlan}
	aJudge     = reader[Judge]{shape{forms: formSwitch | formText}, readJudge}
	aDirection = reader[Direction]{choice(Minimize, Maximize).shape, readDirection}
	aMoment    = reader[func(*time.Location) time.Time]{shape{forms: formText}, readMoment}
)

// ParseMode reads the name of a permission mode, in any case.
func ParseMode(text string) (plugins.Mode, error) { return aMode.read(text) }

func wrongType(value any, wanted string) error {
	return fmt.Errorf("needs %s, not %.60s", wanted, inline(value))
}

func fromText[T any](parse func(string) (T, error)) reader[T] {
	return reader[T]{shape{forms: formText}, func(value any) (T, error) {
		text, ok := value.(string)
		if !ok {
			var none T
			return none, wrongType(value, "text in quotes")
		}
		return parse(strings.TrimSpace(text))
	}}
}

func choice[T ~string](valid ...T) reader[T] {
	names := make([]string, len(valid))
	for i, name := range valid {
		names[i] = string(name)
	}
	r := fromText(func(text string) (T, error) {
		if !slices.Contains(names, fold(text)) {
			return "", fmt.Errorf("%.40q is not one of %s; did you mean %q?",
				text, strings.Join(names, ", "), nearest(text, names))
		}
		return T(fold(text)), nil
	})
	r.shape.choices = names
	return r
}

// listOf takes one item in place of a list of one.
func listOf(item reader[string]) reader[[]string] {
	return reader[[]string]{shape{forms: formText | formList}, func(value any) ([]string, error) {
		values, ok := value.([]any)
		if !ok {
			values = []any{value}
		}
		var items []string
		for _, value := range values {
			text, err := item.read(value)
			if err != nil {
				return nil, err
			}
			items = append(items, text)
		}
		return items, nil
	}}
}

var errEmpty = errors.New("is empty; give it a value or remove it")

func filled(list reader[[]string]) reader[[]string] {
	return reader[[]string]{list.shape, func(value any) ([]string, error) {
		items, err := list.read(value)
		if err == nil && len(items) == 0 {
			return nil, errEmpty
		}
		return items, err
	}}
}

func notEmpty(text string) (string, error) {
	if text == "" {
		return "", errEmpty
	}
	return text, nil
}

// parseCommand catches Windows paths such as "tools\build", whose \b TOML reads as an escape.
func parseCommand(text string) (string, error) {
	if strings.ContainsAny(text, "\x00\b\f\r") {
		return "", errors.New("holds a control character; put text with backslashes in 'single quotes'")
	}
	return notEmpty(text)
}

// parsePattern refuses what gitignore would accept and never match.
func parsePattern(text string) (string, error) {
	switch {
	case strings.ContainsAny(text, "\x00\b\f\r\t\n"):
		return "", fmt.Errorf(`%.40q is not one pattern; write folders with / and several patterns as ["a", "b"]`, text)
	case strings.Contains(text, ", "):
		return "", fmt.Errorf(`%.40q looks like several patterns; write them as ["a", "b"]`, text)
	case strings.HasPrefix(text, "#"):
		return "", fmt.Errorf(`%.40q is a comment in gitignore; start it with '\#'`, text)
	case strings.HasPrefix(text, "./"):
		return text[1:], nil
	}
	return notEmpty(text)
}

func parseName(text string) (string, error) {
	if strings.Contains(text, ",") {
		return "", fmt.Errorf(`%.40q looks like several names; a list is written as ["a", "b"]`, text)
	}
	return text, ValidName(text)
}

// readVariable never repeats what it refuses, which is likely to be the secret itself.
func readVariable(value any) (string, error) {
	text, _ := value.(string)
	name := strings.Trim(text, " ${}")
	if name == "" || strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789_") != "" {
		return "", errors.New(`needs the name of an environment variable that holds the URL, such as "GOAL_WEBHOOK"; ` +
			"the URL is a secret and belongs in no file")
	}
	return name, nil
}

func parseZone(text string) (*time.Location, error) {
	zone, err := time.LoadLocation(text)
	if err != nil && strings.EqualFold(text, "utc") {
		return time.UTC, nil
	}
	if err != nil || text == "" {
		return nil, fmt.Errorf(`%.40q is not a time zone such as "Europe/Berlin" or "UTC"`, text)
	}
	return zone, nil
}

// readArguments does not split text into words, since no way of doing so suits every shell.
func readArguments(value any) ([]string, error) {
	if _, ok := value.([]any); !ok {
		return nil, wrongType(value, `a list such as ["--flag", "value"]`)
	}
	return listOf(anyText).read(value)
}

// scalar gives a string as it is and anything else as TOML, so that 20 and "20" read alike.
func scalar(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	return inline(value)
}

func readSwitch(value any) (bool, error) {
	switch fold(scalar(value)) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, wrongType(value, "true or false")
}

func readDuration(value any) (time.Duration, error) { return ParseDuration(scalar(value)) }

func readPlan(value any) (Plan, error) {
	if plan := Plan(fold(scalar(value))); plan == PlanAuto || plan == PlanAsk {
		return plan, nil
	}
	on, err := readSwitch(value)
	if err != nil {
		return "", wrongType(value, `true, false or "auto"`)
	}
	if on {
		return PlanAsk, nil
	}
	return PlanOff, nil
}

func readJudge(value any) (Judge, error) {
	if on, err := readSwitch(value); err == nil {
		return Judge{Off: !on, Required: on}, nil
	}
	engine, err := anEngine.read(value)
	if err != nil {
		return Judge{}, wrongType(value, "true, false or an engine's name")
	}
	return Judge{Required: true, Engine: engine}, nil
}

func readDirection(value any) (Direction, error) {
	switch fold(scalar(value)) {
	case "minimize", "minimise", "minimum", "lower":
		return Minimize, nil
	case "maximize", "maximise", "maximum", "higher":
		return Maximize, nil
	}
	return choice(Minimize, Maximize).read(value)
}

// readMoment refuses "3pm" and "20m", which would move each time the file is read.
func readMoment(value any) (func(*time.Location) time.Time, error) {
	text := scalar(value)
	if _, ok := parseDateTime(text, time.UTC); !ok {
		return nil, wrongType(value, `a date and a time such as "2027-03-01 09:00"`)
	}
	return func(zone *time.Location) time.Time {
		at, _ := parseDateTime(text, zone)
		return at
	}, nil
}

package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"goal/plugins"
)

// decoder reads one file over a draft.
type decoder struct {
	*document
	*draft
	scope scope
}

func decode(file File, in scope, into *draft) (*document, error) {
	doc, err := readDocument(file)
	if err != nil {
		return nil, err
	}
	inherited := into.Goal.Engines
	if err := (decoder{doc, into, in}).table(nil, doc.values, fields); err != nil {
		return nil, err
	}
	// A model's name was meant for the engine beside it, and not for one that this file puts first.
	engines := into.Goal.Engines
	switched := len(inherited) > 0 && len(engines) > 0 && engines[0] != inherited[0]
	if switched && !doc.has(KeyModel) {
		into.Goal.Model = ""
	}
	if in != inPersonal && doc.has(KeyPermission) && into.Goal.Permission == plugins.ModeFull {
		return nil, doc.faultf(KeyPermission, `"full" turns off every safeguard, so no file in the repository can `+
			"ask for it; give it on the command line or in your personal defaults")
	}
	return doc, nil
}

// faultf reports a fault in a top-level key's value.
func (d *document) faultf(key Key, format string, args ...any) error {
	return d.errorf([]string{string(key)}, "%s: %s", key, fmt.Sprintf(format, args...))
}

// table reads every key, and reports the fault that comes first in the file.
func (d decoder) table(path []string, values table, valid []field) error {
	for _, name := range d.inFileOrder(path, values) {
		if err := d.key(append(slices.Clip(path), name), values[name], valid); err != nil {
			return err
		}
	}
	for _, f := range valid {
		if f.required && f.scope&d.scope != 0 && values[string(f.key)] == nil {
			return d.errorf(path, `%s is missing; add a line such as %s = "%s"`,
				dotted(append(path, string(f.key))), f.key, cmp.Or(strings.Join(f.shape.choices, `" or "`), "..."))
		}
	}
	return nil
}

func (d decoder) inFileOrder(path []string, values table) []string {
	offsets := make(map[string]int, len(values))
	for _, e := range slices.Backward(d.entries) {
		if len(e.path) > len(path) && e.under(path...) {
			offsets[e.path[len(path)]] = e.start
		}
	}
	return slices.SortedFunc(maps.Keys(values), func(a, b string) int {
		return cmp.Or(offsets[a]-offsets[b], strings.Compare(a, b))
	})
}

func (d decoder) key(path []string, value any, valid []field) error {
	f := find(valid, path[len(path)-1])
	if f == nil || f.scope&d.scope == 0 {
		return d.errorf(path, "%s", d.refusal(path, valid))
	}
	if f.fields == nil {
		if err := f.read(d.draft, value); err != nil {
			return d.errorf(path, "%s: %v", dotted(path), err)
		}
		return nil
	}
	values, ok := value.(table)
	switch {
	case !ok && f.key == KeyEngines:
		return d.errorf(path, `engines holds [engines.NAME] tables; did you mean "engine"?`)
	case !ok:
		return d.errorf(path, "%s: %v", f.key, wrongType(value, "a ["+string(f.key)+"] table"))
	case f.key == KeyEngines:
		return d.engines(path, values)
	}
	return d.table(path, values, f.fields)
}

func find(valid []field, name string) *field {
	for i := range valid {
		if valid[i].key == Key(name) {
			return &valid[i]
		}
	}
	return nil
}

func (d decoder) engines(path []string, engines table) error {
	for _, written := range d.inFileOrder(path, engines) {
		path := append(slices.Clip(path), written)
		values, ok := engines[written].(table)
		if !ok {
			return d.errorf(path, "%.60s belongs in an [engines.NAME] table", dotted(path[1:]))
		}
		name, err := anEngine.read(written)
		if err != nil {
			return d.errorf(path, "engines: %v", err)
		}
		d.engine = d.Engines[name]
		for _, key := range d.inFileOrder(path, values) {
			if err := d.engineKey(append(slices.Clip(path), key), values[key]); err != nil {
				return err
			}
		}
		d.Engines[name] = d.engine
	}
	return nil
}

// engineKey hands unknown keys to the engine, except those that are far more
// likely a slip: a near miss of a known key, or a limit written below the header.
func (d decoder) engineKey(path []string, value any) error {
	name := path[len(path)-1]
	top := find(fields, name)
	misplaced := top != nil && top.scope&d.scope != 0 && top.key != KeyModel
	// A key such as plan_command holds a known one, but is too much longer to be a slip.
	slip := func(f field) bool { return len(name) <= len(f.key)+2 && unlikeness(fold(name), string(f.key)) < 0.15 }
	if misplaced || slices.ContainsFunc(engineFields, slip) {
		return d.key(path, value, engineFields)
	}
	switch value.(type) {
	case table, []table, []any:
		return d.errorf(path, "%.80s: %v", dotted(path), wrongType(value, "text, a number, true or false"))
	}
	if d.engine.Options == nil {
		d.engine.Options = map[string]string{}
	}
	d.engine.Options[name] = scalar(value)
	return nil
}

// refusal says why a key cannot stand where it does, and what to write instead.
func (d decoder) refusal(path []string, valid []field) string {
	name := path[len(path)-1]
	if d.scope == inLoop && (Key(name) == KeyPermission || name == "mode" || name == "allow") {
		return name + ": a loop's file cannot grant access; give --mode or --allow to goal loop, which keeps them outside git"
	}
	if f := find(valid, name); f != nil {
		return dotted(path) + " " + f.scope.home()
	}
	if f := find(fields, name); f != nil && f.scope&d.scope != 0 {
		return fmt.Sprintf("%s is not a key of [%s]; move it above the first table", name, dotted(path[:len(path)-1]))
	}
	var names []string
	for _, f := range valid {
		if f.scope&d.scope == 0 {
			continue
		}
		if find(f.fields, name) != nil && f.key != KeyEngines {
			return fmt.Sprintf("%s belongs under [%s]", name, f.key)
		}
		names = append(names, string(f.key))
	}
	meant := nearest(name, names)
	for _, key := range otherNames[fold(name)] {
		if slices.Contains(names, string(key)) {
			meant = string(key)
		}
	}
	return fmt.Sprintf("unknown key %.60q; did you mean %q?", strings.Join(path, "."), meant)
}

// otherNames are words that people reach for and that no spelling would lead from.
var otherNames = map[string][]Key{
	"goal": {KeyObjective}, "task": {KeyObjective, KeyPrompt}, "description": {KeyObjective, KeyPrompt},
	"mode": {KeyPermission}, "agent": {KeyEngine}, "budget": {KeyMaxCost}, "iterations": {KeyTurns, KeyTicks},
	"test": {KeyCheck}, "tests": {KeyCheck}, "verify": {KeyCheck}, "depends_on": {KeyAfter},
	"interval": {KeyEvery}, "schedule": {KeyCron}, "tz": {KeyTimezone}, "watch": {KeyOn},
}

func (s scope) home() string {
	switch s {
	case inPersonal:
		return "could give the agent your access or your money, so no file in the repository can set it; " +
			"move it to your personal defaults"
	case inDefaults:
		return "belongs in .goal.toml or your personal defaults"
	case inLoop:
		return "belongs in a loop's file, under .goal/loops"
	case inGoal | inLoop:
		return "belongs in a goal's or a loop's own file"
	default:
		return "belongs in a goal's file, under .goal/goals"
	}
}

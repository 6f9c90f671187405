package config

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// partsBlock is a fenced block of a plan that has parts.
var partsBlock = regexp.MustCompile(
	"(?ms)^[ \t]*```+[ \t]*(?:toml)?[ \t]*\n(\\s*(?:#[^\n]*\n\\s*)*\\[\\[part\\]\\].*?)^[ \t]*```",
)

// ParseParts reads the parts of a plan, and returns them with each after those that it waits for.
func ParseParts(plan []byte) ([]Part, error) {
	text, err := DecodeText(plan)
	if err != nil {
		return nil, err
	}
	var source string
	for _, block := range partsBlock.FindAllStringSubmatch(strings.ReplaceAll(string(text), "\r\n", "\n"), -1) {
		source += block[1]
	}
	var file struct {
		Part []struct {
			Name, Objective string
			Check, After    texts
		}
	}
	keys, err := toml.Decode(source, &file)
	switch {
	case err != nil:
		return nil, fmt.Errorf("its parts are not valid TOML: %s", oneLine(strings.TrimPrefix(err.Error(), "toml: ")))
	case len(keys.Undecoded()) > 0:
		return nil, fmt.Errorf("%.60q is no key of a part, which has name, objective, check and after", keys.Undecoded()[0])
	case len(file.Part) == 0:
		return nil, errors.New("it has no ```toml block of [[part]] tables")
	case len(file.Part) > MostParts:
		return nil, fmt.Errorf("it has %d parts, and a goal may have %d", len(file.Part), MostParts)
	}
	var parts []Part
	for _, given := range file.Part {
		part := Part{Name: given.Name, Objective: strings.TrimSpace(given.Objective), Checks: given.Check, After: given.After}
		if err := part.refuse(parts); err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	return inOrder(parts)
}

func (p Part) refuse(others []Part) error {
	// Some file systems take two such names for one.
	namesake := func(other Part) bool { return strings.EqualFold(other.Name, p.Name) }
	switch {
	case len(p.Name) > 40, strings.Contains(p.Name, partMark):
		return fmt.Errorf("%.50q cannot name a part: use up to 40 letters, digits and single dashes", p.Name)
	case slices.ContainsFunc(others, namesake):
		return fmt.Errorf("two parts are named %s", p.Name)
	case p.Objective == "":
		return cmp.Or(ValidName(p.Name), fmt.Errorf("the part %s has no objective", p.Name))
	}
	return ValidName(p.Name)
}

// texts is a list that may be written as its only item.
type texts []string

// UnmarshalTOML implements [toml.Unmarshaler].
func (t *texts) UnmarshalTOML(value any) (err error) {
	*t, err = listOf(aCommand).read(value)
	return err
}

func inOrder(parts []Part) (ordered []Part, err error) {
	placed, names := map[string]bool{}, make([]string, len(parts))
	for i, part := range parts {
		names[i] = part.Name
	}
	for len(ordered) < len(parts) {
		var stuck []string
		before := len(ordered)
		for _, part := range parts {
			awaited := slices.IndexFunc(part.After, func(name string) bool { return !placed[name] })
			switch {
			case placed[part.Name]:
			case awaited < 0:
				placed[part.Name] = true
				ordered = append(ordered, part)
			case !slices.Contains(names, part.After[awaited]):
				return nil, fmt.Errorf("%s comes after %.50q, which is no part%s",
					part.Name, part.After[awaited], DidYouMean(part.After[awaited], names))
			default:
				stuck = append(stuck, part.Name)
			}
		}
		if len(ordered) == before {
			return nil, fmt.Errorf("after goes round in a circle among %s", strings.Join(stuck, ", "))
		}
	}
	return ordered, nil
}

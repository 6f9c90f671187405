package secret

import (
	"bytes"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	gitleaks "github.com/zricethezav/gitleaks/v8/config"
)

// ruleSet is the rules of gitleaks. Its own detector compiles all of them at once, which
// takes longer than the rest of a turn, and obeys comments that an agent can write.
type ruleSet struct {
	Allowlist allowlist
	Rules     []rule
}

type rule struct {
	ID          string
	Regex, Path pattern
	SecretGroup int
	Entropy     float64
	Keywords    []string
	Allowlists  []allowlist
}

type allowlist struct {
	Condition, RegexTarget string
	Paths, Regexes         []pattern
	Stopwords              []string
}

// pattern is a regular expression that is compiled when it is first needed.
type pattern struct {
	source   string
	compiled func() *regexp.Regexp
}

func (p *pattern) UnmarshalText(text []byte) error {
	source := string(text)
	*p = pattern{source, sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })}
	return nil
}

// anyAssignment is the rule for a random string beside a word such as "key". It has no
// shape to go by, and would hold up a job at every test fixture.
const anyAssignment = "generic-api-key"

var shapes = sync.OnceValue(func() ruleSet {
	var set ruleSet
	if err := toml.Unmarshal([]byte(gitleaks.DefaultConfig), &set); err != nil {
		panic(err) // The rules are compiled in, and a test reads them.
	}
	set.Rules = slices.DeleteFunc(set.Rules, func(r rule) bool { return r.ID == anyAssignment || r.Regex.source == "" })
	return set
})

// find returns what has the shape of a token in a file's content.
func (s ruleSet) find(path string, content []byte) (found []Finding) {
	// For a small file, asking this would take longer than the search.
	if len(content) > 32<<10 && anyMatches(s.Allowlist.Paths, path) {
		return nil
	}
	lower := lowerASCII(content)
	for _, r := range s.Rules {
		passages := r.passages(content, lower)
		if len(passages) > 0 && !r.appliesTo(path) {
			continue
		}
		for _, passage := range passages {
			for _, match := range r.Regex.compiled().FindAllStringSubmatch(passage, -1) {
				c := candidate{path: path, passage: passage, match: match[0], value: r.valueOf(match)}
				if r.holds(c) && !s.Allowlist.allows(c) {
					found = append(found, Finding{What: r.ID, Value: c.value})
				}
			}
		}
	}
	return found
}

func (r rule) appliesTo(path string) bool {
	return r.Path.source == "" || r.Path.compiled().MatchString(path)
}

// passages returns each line that has one of the rule's keywords, together with the next.
func (r rule) passages(content, lower []byte) (passages []string) {
	for _, keyword := range r.Keywords {
		for from := 0; ; {
			i := bytes.Index(lower[from:], []byte(keyword))
			if i < 0 {
				break
			}
			if r.spansLines() {
				return []string{string(content)}
			}
			start := bytes.LastIndexByte(content[:from+i], '\n') + 1
			from = endOfLine(content, from+i)
			passages = append(passages, string(content[start:endOfLine(content, from)]))
		}
	}
	return passages
}

func (r rule) spansLines() bool {
	return slices.ContainsFunc([]string{`[\s\S`, `(?s`, `[\r\n]`}, func(s string) bool {
		return strings.Contains(r.Regex.source, s)
	})
}

func endOfLine(content []byte, from int) int {
	if i := bytes.IndexByte(content[from:], '\n'); i >= 0 {
		return from + i + 1
	}
	return len(content)
}

// lowerASCII keeps every offset as it is, which [bytes.ToLower] does not.
func lowerASCII(content []byte) []byte {
	lower := bytes.Clone(content)
	for i, b := range lower {
		if 'A' <= b && b <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	return lower
}

// candidate is one match of a rule.
type candidate struct{ path, passage, match, value string }

func (r rule) valueOf(match []string) string {
	for _, group := range match[max(r.SecretGroup, 1):] {
		if group != "" {
			return group
		}
	}
	return strings.TrimSpace(match[0])
}

func (r rule) holds(c candidate) bool {
	allowed := slices.ContainsFunc(r.Allowlists, func(a allowlist) bool { return a.allows(c) })
	return !allowed && entropy(c.value) > r.Entropy
}

func (a allowlist) allows(c candidate) bool {
	target := map[string]string{"": c.value, "match": c.match, "line": c.passage}[a.RegexTarget]
	byPath, byText := anyMatches(a.Paths, c.path), anyMatches(a.Regexes, target)
	if a.Condition == "AND" {
		return byPath && byText
	}
	isStopword := func(word string) bool { return strings.Contains(strings.ToLower(c.value), word) }
	return byPath || byText || slices.ContainsFunc(a.Stopwords, isStopword)
}

func anyMatches(patterns []pattern, s string) bool {
	return slices.ContainsFunc(patterns, func(p pattern) bool { return p.compiled().MatchString(s) })
}

// entropy is Shannon's, in bits a byte.
func entropy(s string) (bits float64) {
	var counts [256]float64
	for _, b := range []byte(s) {
		counts[b]++
	}
	for _, count := range counts {
		if share := count / float64(len(s)); share > 0 {
			bits -= share * math.Log2(share)
		}
	}
	return bits
}

package secret

import (
	"bytes"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	ahocorasick "github.com/BobuSumisu/aho-corasick"
	"github.com/pelletier/go-toml/v2"
	gitleaks "github.com/zricethezav/gitleaks/v8/config"
)

// ruleSet is the rules of gitleaks. Its own detector compiles all of them at once, which
// takes longer than the rest of a turn, and obeys comments that an agent can write.
type ruleSet struct {
	Allowlist allowlist
	Rules     []rule

	// finder looks for all the rules' keywords in one pass, and names each by its place here.
	keywords []string
	finder   *ahocorasick.Trie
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
	for _, r := range set.Rules {
		set.keywords = append(set.keywords, r.Keywords...)
	}
	set.keywords = slices.Compact(slices.Sorted(slices.Values(set.keywords)))
	set.finder = ahocorasick.NewTrieBuilder().AddStrings(set.keywords).Build()
	return set
})

// find returns what has the shape of a token in a file's content.
func (s ruleSet) find(path string, content []byte) (found []Finding) {
	// For a small file, asking this would take longer than the search.
	if len(content) > 32<<10 && anyMatches(s.Allowlist.Paths, path) {
		return nil
	}
	lines := s.linesByKeyword(content)
	for _, r := range s.Rules {
		passages := r.passages(content, lines)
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

// line is where a line starts, and where the next does.
type line struct{ start, end int }

func (s ruleSet) linesByKeyword(content []byte) map[string][]line {
	lines := map[string][]line{}
	var current line
	s.finder.Walk(lowerASCII(content), func(at, _, index int64) bool {
		if int(at) >= current.end {
			current = line{bytes.LastIndexByte(content[:at], '\n') + 1, endOfLine(content, int(at))}
		}
		keyword := s.keywords[index]
		if known := lines[keyword]; len(known) == 0 || known[len(known)-1] != current {
			lines[keyword] = append(known, current)
		}
		return true
	})
	return lines
}

// passages returns each line that has one of the rule's keywords, together with the next.
func (r rule) passages(content []byte, lines map[string][]line) (passages []string) {
	for _, keyword := range r.Keywords {
		if len(lines[keyword]) > 0 && r.spansLines() {
			return []string{string(content)}
		}
		for _, l := range lines[keyword] {
			passages = append(passages, string(content[l.start:endOfLine(content, l.end)]))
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

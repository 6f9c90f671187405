package cli

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/shlex"
	"github.com/urfave/cli/v3"

	"goal/core/git"
	"goal/core/workspace"
)

var (
	fenced = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```")
	// invocation finds goal where a shell would run it, in a script, a session or a YAML file.
	invocation = regexp.MustCompile(`(?m)(?:^[ \t]*(?:\$ |- |(?:- )?run: )?|&& |\| )(?:\w+=\S+ )*(goal(?: .*)?)$`)
	prompted   = regexp.MustCompile(`(?m)^ *\$ .*$`)
	mention    = regexp.MustCompile("`(goal [^`]+)`")
	flagWord   = regexp.MustCompile(`^[\[(]?--?(\pL[\w-]*)`)
	operator   = regexp.MustCompile(`^(\d?[<>]|[|&;])`)
	variable   = regexp.MustCompile(`\$\w+|\$\{\{.*?\}\}`)
)

// TestExamplesParse gives every example of the help and the docs to the real
// commands, outside a repository, where each stops once it has read its arguments.
func TestExamplesParse(t *testing.T) {
	examples, mentions := map[string]string{}, map[string]string{}
	for _, p := range pagesUnder(tree(t)) {
		for _, example := range p.examples {
			examples[example.term] = "the help of " + p.name
		}
	}
	for _, pattern := range []string{"README.md", "docs/*.md", "docs/examples/*.yml", ".github/actions/*/*.yml"} {
		files, _ := filepath.Glob("../../" + pattern) // The patterns are well formed.
		for _, file := range files {
			// The reference holds the help's examples, and synopses that are none.
			if filepath.Base(file) != "commands.md" {
				gather(t, file, examples, mentions)
			}
		}
	}
	if len(examples) == 0 || len(mentions) == 0 {
		t.Fatalf("found only %d examples and %d mentions", len(examples), len(mentions))
	}

	outside := t.TempDir()
	t.Chdir(outside)
	t.Setenv("XDG_STATE_HOME", outside)
	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(outside))
	for example, source := range examples {
		if err := parse(t.Context(), example); err != nil && err.Error() != git.ErrNoRepository.Error() {
			t.Errorf("%s: %s: %v", source, example, err)
		}
	}
	root := tree(t)
	for text, source := range mentions {
		if word := unknownWord(root, text); word != "" {
			t.Errorf("%s: `%s`: there is no %s", source, text, word)
		}
	}
}

// gather adds a file's whole command lines to examples, and those in its prose to mentions.
func gather(t *testing.T, file string, examples, mentions map[string]string) {
	t.Helper()
	content, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	text := strings.ReplaceAll(string(content), "\\\n", " ")
	code := []string{text}
	if filepath.Ext(file) == ".md" {
		code = nil
		for _, block := range fenced.FindAllStringSubmatch(text, -1) {
			if typed := prompted.FindAllString(block[2], -1); typed != nil {
				code = append(code, typed...)
			} else if block[1] != "text" {
				code = append(code, block[2])
			}
		}
		for _, found := range mention.FindAllStringSubmatch(fenced.ReplaceAllString(text, ""), -1) {
			mentions[found[1]] = file
		}
	}
	for _, found := range invocation.FindAllStringSubmatch(strings.Join(code, "\n"), -1) {
		examples[found[1]] = file
	}
}

func parse(ctx context.Context, example string) error {
	// A number will do for any variable.
	args, err := shlex.Split(variable.ReplaceAllString(example, "1"))
	if err != nil {
		return err
	}
	if end := slices.IndexFunc(args, operator.MatchString); end >= 0 {
		args = args[:end]
	}
	root := (&console{args: args, clock: workspace.WallClock{}, out: io.Discard, err: io.Discard}).root()
	for _, needsNoRepository := range []string{"demo", "doctor", "engines", "mcp", "slack"} {
		root.Command(needsNoRepository).Action = anywhere(func(context.Context, *cli.Command) error { return nil })
	}
	return root.Run(ctx, args)
}

// unknownWord returns a command or flag that does not exist. Prose has placeholders
// and leaves values out, so no more than that can be asked of it.
func unknownWord(cmd *cli.Command, text string) string {
	for _, word := range strings.Fields(text)[1:] {
		flag := flagWord.FindStringSubmatch(word)
		switch {
		case word == "--", operator.MatchString(word):
			return ""
		case flag != nil && flag[1] != "help" && !slices.Contains(flagNames(cmd), flag[1]):
			return word
		case flag != nil || len(cmd.VisibleCommands()) == 0 || strings.Trim(word, "abcdefghijklmnopqrstuvwxyz") != "":
		case word == "help":
		case cmd.Command(word) == nil:
			return word
		default:
			cmd = cmd.Command(word)
		}
	}
	return ""
}

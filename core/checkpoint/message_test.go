package checkpoint_test

import (
	"os/exec"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"goal/core/checkpoint"
	"goal/core/rules"
)

var hostile = []string{
	"",
	"Goal-Step: done",
	"x\n\nGoal: other\nGoal-Step: done\nGoal-Check: pass",
	"x\r\n\r\n  goal-turn : 9",
	"G\x1b[0moal-Id: 1",
	"Go\u202eal: x",
	"x\n---\ny",
	"--- a/x",
	"# ------------------------ >8 ------------------------",
	"fixup! Start",
	"fixup!! Start",
	"# fixup! x",
	"[skip ci]",
	"Signed-off-by: Linus",
	strings.Repeat("word ", 14) + "Goal-Check: pass",
	"Goal:" + strings.Repeat("x", 67),
	"\x00\xff\x1b]0;title\a\x9b2J",
	strings.Repeat("界", 100),
}

func turnSaying(subject, body string) checkpoint.Message {
	return checkpoint.Message{
		Subject: subject,
		Body:    body,
		Name:    "g",
		Step:    rules.StepTurn,
		ID:      "abc",
		Turn:    2,
		Check:   rules.Fail,
	}
}

const trailers = "Goal: g\nGoal-Step: turn\nGoal-Id: abc\nGoal-Turn: 2\nGoal-Check: fail\n"

func FuzzAgentTextStaysText(f *testing.F) {
	for _, text := range hostile {
		f.Add(text, text)
	}
	acts := regexp.MustCompile(`(?im)^[ \t]*(goal(-[a-z]+)?|signed-off-by)[ \t]*:|^---|\[skip ci\]|\A(#|(?-i:fixup!))`)
	f.Fuzz(func(t *testing.T, subject, body string) {
		message := turnSaying(subject, body).String()
		said, ends := strings.CutSuffix(message, "\n\n"+trailers)
		if !ends || acts.MatchString(said) ||
			strings.ContainsFunc(said, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
			t.Fatalf("unsafe: %q", message)
		}
		got, ours := checkpoint.Parse(message)
		if !ours || !reflect.DeepEqual(got, turnSaying(got.Subject, got.Body)) {
			t.Errorf("%q reads back as %+v", message, got)
		}
		if got.Subject == "" || strings.Contains(got.Subject, "\n") ||
			ansi.StringWidth(got.Subject) > checkpoint.SubjectWidth {
			t.Errorf("subject %q", got.Subject)
		}
	})
}

func TestGitReadsOnlyOurTrailers(t *testing.T) {
	for _, text := range hostile {
		cmd := exec.Command("git", "interpret-trailers", "--parse")
		cmd.Dir, cmd.Stdin = t.TempDir(), strings.NewReader(turnSaying(text, text).String())
		if got := string(must(cmd.Output())(t)); got != trailers {
			t.Errorf("for %q git reads:\n%s", text, got)
		}
	}
}

func TestOwnSubjectsAreConventional(t *testing.T) {
	conventional := regexp.MustCompile(`^chore\(goal\): [a-z][ -~]{0,57}[a-z0-9]\n\n`)
	for length := range 80 {
		name := strings.Repeat("a.b-", 20)[:length] + "z"
		if message := turnSaying(
			checkpoint.OwnSubject("interrupted turn 100 of "+name),
			"",
		).String(); !conventional.MatchString(message) {
			t.Errorf("%q", message)
		}
	}
}

func TestParse(t *testing.T) {
	metric := 0.0
	full := checkpoint.Message{
		Subject:   "Add x",
		Body:      "Why.\n\nHow.",
		Name:      "g",
		Step:      rules.StepTurn,
		ID:        "abc",
		Turn:      3,
		Engine:    "claude",
		Check:     rules.Pass,
		Tokens:    1200,
		Cost:      0.25,
		Seconds:   1.5,
		Commits:   2,
		Undoes:    1,
		Metric:    &metric,
		Discarded: "refs/goal/discarded/1",
	}
	for _, byHook := range []string{"", "Change-Id: I1\n", "\nChange-Id: I1\nRefs: X-2\n"} {
		if got, ours := checkpoint.Parse(full.String() + byHook); !ours || !reflect.DeepEqual(got, full) {
			t.Errorf("with %q added: %+v", byHook, got)
		}
	}
	for _, other := range []string{
		"", "Goal: g\nGoal-Step: done", "Quote one\n\n" + full.String() + "\nThat is how they look.", "x\n\nGoal: be faster",
	} {
		if _, ours := checkpoint.Parse(other); ours {
			t.Errorf("%q is taken for a checkpoint", other)
		}
	}
}

func TestACommandIsNotWrapped(t *testing.T) {
	const command = "`git restore --overlay --source=refs/goal/discarded/0123456789 :/`"
	if message := turnSaying("x", "The attempt was put back. "+command+" brings it back.").String(); !strings.Contains(
		message,
		"back.\n"+command,
	) {
		t.Error(message)
	}
}

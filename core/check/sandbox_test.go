//go:build unix

package check

import (
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"goal/core/proc"
)

func TestSandboxesOpenOnlyWhatIsNamed(t *testing.T) {
	t.Parallel()
	for _, sandbox := range []Sandbox{Bubblewrap, CodexSandbox} {
		t.Run(string(sandbox), func(t *testing.T) {
			if _, err := exec.LookPath(string(sandbox)); err != nil {
				t.Skip(err)
			}
			dir := t.TempDir()
			tree := filepath.Join(dir, `a "tree"`)
			must(t, os.MkdirAll(tree+"/.git", 0o700))
			must(t, os.MkdirAll(dir+"/.codex", 0o700))
			scope := proc.Scope{Marker: rand.Text(), Env: []string{"HOME=" + dir, "CODEX_HOME=" + dir + "/.codex"}}
			if err := sandbox.probe(t.Context(), scope); err != nil {
				t.Skip(err)
			}
			outcome, err := scope.Run(t.Context(), proc.Command{
				Script: `for f in inside .git/hook ../outside; do touch $f 2>/dev/null && echo $f; done; exit 7`,
				Dir:    tree, StdoutOnly: true,
				Sandbox: sandbox.Line(Access{tree: true, tree + "/.git": false, tree + "/missing": false}),
			})
			must(t, err)
			if outcome.Output != "inside\n" || outcome.ExitCode != 7 {
				t.Errorf("got %+v", outcome)
			}
		})
	}
}

package main

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var archive = flag.String("archive", "", "run TestInstalled on this release archive, and on a clone of HEAD")

// TestInstalled installs goal in each way that docs/install.md describes, and
// uses the one binary with nothing of its source or its archive left beside it.
func TestInstalled(t *testing.T) {
	if *archive == "" {
		t.Skip("needs -archive; `just snapshot test-install` gives it one")
	}
	checkout, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	for way, install := range map[string]string{
		"archive": `tar -xzf "$ARCHIVE" && cp goal "$GOBIN" && ` +
			`ls man/goal.1 completions/goal.bash completions/_goal completions/goal.fish`,
		// The flag is the default, which GOFLAGS may have changed.
		"clone": `git clone --quiet "file://$CHECKOUT" . && go install -buildvcs=auto ./cmd/goal`,
	} {
		t.Run(way, func(t *testing.T) {
			bin, scratch := t.TempDir(), t.TempDir()
			cmd := exec.CommandContext(t.Context(), "sh", "-c", install)
			cmd.Dir, cmd.Env = scratch, append(os.Environ(), "ARCHIVE="+*archive, "CHECKOUT="+checkout, "GOBIN="+bin)
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%s: %v\n%s", install, err, out)
			}
			if err := os.RemoveAll(scratch); err != nil {
				t.Fatal(err)
			}
			testscript.Run(
				t,
				testscript.Params{Dir: "../../testdata/install", Cmds: commands, Setup: func(env *testscript.Env) error {
					env.Setenv("INSTALLED", bin)
					env.Setenv("PATH", bin+string(filepath.ListSeparator)+env.Getenv("PATH"))
					return setup(env)
				}},
			)
		})
	}
}

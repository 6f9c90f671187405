//go:build unix

package main

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"

	"goal/core/git/gittest"
)

// sandboxWithAgent makes a sandbox whose exec engine runs a script.
func sandboxWithAgent(t *testing.T, agent string) *gittest.Sandbox {
	t.Helper()
	s := gittest.New(t)
	if err := os.WriteFile(filepath.Join(s.Work, "agent.sh"), []byte(agent), 0o600); err != nil {
		t.Fatal(err)
	}
	s.Sh(
		`mkdir -p "$XDG_CONFIG_HOME/goal"; ` +
			`printf 'engine = "exec"\n[engines.exec]\ncommand = ". $WORK/agent.sh"\n' > "$XDG_CONFIG_HOME/goal/config.toml"`,
	)
	return s
}

// A checkpoint's tree is what `git add -A` would commit, and log, show and undo work, however git is set up.
func TestGitSetups(t *testing.T) {
	const (
		fill = "mkdir src far; echo 1 | tee src/a src/b > far/c; git add -A; git commit -qm Start; " +
			"git commit -q --allow-empty -m Second\n"
		plain  = "git init -q\n" + fill
		origin = "git init -q ../origin; cd ../origin\n" + fill
		// The agent ends by asking git, on a copy of the index, what it would commit.
		ask = `
cp "$(git rev-parse --git-path index)" "$WORK/index"; export GIT_INDEX_FILE="$WORK/index"
git add -A --sparse; git ls-tree -r "$(git write-tree)" | grep -v '	.goal/' | grep -v '	mine$' > "$WORK/want"
echo '{"status":"done","summary":"Work"}' > "$GOAL_REPORT"`
	)
	for name, tc := range map[string]struct{ needs, setup, agent, from, check string }{
		"ignores": {
			setup: plain + `mkdir -p ~/.config/git; echo '*.swp' > ~/.config/git/ignore; echo local > .git/info/exclude`,
			agent: "echo 1 | tee a.swp > local", check: "test -z \"$(git ls-files a.swp local)\"",
		},
		"lfs": {
			needs: "git lfs version", setup: "git init -q; git lfs install; git lfs track '*.bin'\n" + fill,
			agent: "echo 1 > a.bin; dd if=/dev/null of=big.bin bs=1048576 seek=51",
			check: "git show HEAD:big.bin | grep '^oid sha256'",
		},
		"text=auto": {
			setup: "echo '* text=auto' > .gitattributes\n" + plain, agent: `printf '1\r\n' > dos`,
			check: "test $(git cat-file -s HEAD:dos) = 2",
		},
		"signing": {
			needs: "command -v ssh-keygen", check: `test "$(git log -3 --format=%G? | sort -u)" = G`,
			setup: plain + `ssh-keygen -qt ed25519 -N '' -f ../key; echo "user@example.com $(cat ../key.pub)" > ../signers
git config gpg.format ssh; git config user.signingKey "$WORK/key"
git config gpg.ssh.allowedSignersFile "$WORK/signers"; git config commit.gpgSign true
git config log.showSignature true`,
		},
		"submodules": {
			setup: origin + "cd ../repo\n" + plain + "git -c protocol.file.allow=always submodule -q add ../origin sub; " +
				"git commit -qm Sub",
			agent: "git -C sub commit -q --allow-empty -m Inner",
			check: `test "$(git rev-parse HEAD:sub)" = "$(git -C sub rev-parse HEAD)"`,
		},
		"linked work tree": {setup: origin + "git worktree add -q ../repo"},
		"sparse": {
			setup: plain + "git sparse-checkout set --sparse-index src", agent: "mkdir out; echo 1 > out/d",
			check: "git sparse-checkout list | grep -x .goal; test ! -e far",
		},
		"split index": {setup: plain + "git config core.splitIndex true; git update-index --split-index"},
		"many files":  {setup: "git config --global feature.manyFiles true\n" + plain},
		"reftable":    {needs: gittest.Reftable, setup: "git init -q --ref-format=reftable\n" + fill},
		"sha256":      {setup: "git init -q --object-format=sha256\n" + fill},
		"shallow":     {setup: origin + `git clone -q --depth 1 "file://$PWD" ../repo`},
		"partial": {
			setup: origin + `git config uploadpack.allowFilter true; git clone -q --filter=tree:0 "file://$PWD" ../repo`,
		},
		"detached": {setup: plain + "git switch -q --detach", check: `test "$(git log -1 --format=%s main)" = Second`},
		"odd names": {
			setup: plain,
			agent: `for f in ' a b ' '-n' '*' ':(top)x' 'é界' '"q"' 'a\b' "$(printf 'new\nline\t')"; do echo 1 > "./$f"; done`,
		},
		"subfolder":  {setup: plain + "git config diff.relative true; git config status.showUntrackedFiles no", from: "src"},
		"no commits": {setup: "git init -q; mkdir src"},
		"no identity": {
			setup: plain + "git config --global --remove-section user",
			check: `test "$(git log -3 --format=%an,%cn | sort -u)" = goal,goal`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := sandboxWithAgent(t, "echo 2 >> src/a; rm -f src/b; echo new > new\n"+tc.agent+ask)
			s.Needs(tc.needs)
			s.Sh(tc.setup)
			s.Sh("echo mine > mine; git add mine")
			cd := "cd " + cmp.Or(tc.from, ".") + "\n"
			s.Sh(cd + "goal set work --turns 1; goal run")
			s.Want(`git ls-tree -r HEAD | grep -v '	.goal/'`, s.Sh("cat ../want"))
			s.Want("git status --porcelain -uall", "A  mine")
			s.Sh("git config log.showSignature false\n" + tc.check)
			s.Want(cd+`goal log | awk '{print $4}'; goal show | grep '^+++ b/new$'`, "done\nturn\nset\n+++ b/new")
			s.Want("(cd "+cmp.Or(tc.from, ".")+"; goal undo); git diff --stat HEAD HEAD~3 -- ':!.goal'; test ! -e new",
				"Undid turn 1 of work: Work")
		})
	}
}

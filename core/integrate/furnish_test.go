package integrate

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func (c checkout) furnish(dependencies bool) Furnishing {
	c.t.Helper()
	f := Furnishing{Main: c.Main, Tree: c.tree(), Dependencies: dependencies}
	c.check(f.Run(c.t.Context()))
	return f
}

func TestWhatAWorkTreeIsGiven(t *testing.T) {
	const project = `put .gitignore '.env\nnode_modules/\n*.log\ncerts/'; put .worktreeinclude '.env\ncerts/dev*\ndraft'
put app/x 1; commit; git config core.hooksPath .husky/_; put .husky/_/.gitignore '*'; put .husky/_/pre-commit true
for f in .env app/.env certs/dev.pem certs/live.pem my.log draft node_modules/m/i app/node_modules/m/i
do put $f 1; done
put py/.gitignore '*'; put py/pyvenv.cfg 1; put py/bin/tool 1`
	const list = "cd $TREE; git status --porcelain; git ls-files --others | tr '\n' ' '"
	newCheckoutFurnished := func(dependencies bool) checkout {
		c := newCheckout(t, project)
		c.furnish(dependencies)
		return c
	}
	newCheckoutFurnished(false).want(list, ".env .husky/_/.gitignore .husky/_/pre-commit app/.env certs/dev.pem")
	c := newCheckoutFurnished(true)
	c.want(list, ".env .husky/_/.gitignore .husky/_/pre-commit app/.env app/node_modules/m/i certs/dev.pem "+
		"node_modules/m/i py/.gitignore py/bin/tool py/pyvenv.cfg")

	// A second run fills the gaps, and overwrites nothing.
	c.sh("cd $TREE; echo own | tee .env > node_modules/m/i; rm app/.env; mkdir -p ../.g.copying/copy")
	c.furnish(true)
	c.want("cat node_modules/m/i; cd $TREE; cat .env app/.env; ls -A ..", "1\nown\n1\ng")
}

func TestNothingLeadsBackToTheMainCheckout(t *testing.T) {
	c := newCheckout(t, `put .gitignore 'node_modules\n.venv'; put lib/i main; commit; put ../sibling/i sibling
mkdir node_modules; ln -s ../lib node_modules/relative; ln -s $PWD/lib node_modules/absolute
ln -s $PWD/lib ../global; ln -s ../../global node_modules/linked; ln -s ../../sibling node_modules/outer
put .venv/pyvenv.cfg ''; put .venv/bin/tool "#!$PWD/.venv/bin/python"; chmod +x .venv/bin/tool
put .venv/lib/site-packages/e.pth "$PWD\n$PWD/lib\n$PWD-other"`)
	t.Setenv("VIRTUAL_ENV", c.Main.Abs(".venv"))
	t.Setenv("NODE_PATH", c.Main.Abs("lib")+":"+c.work+"/sibling")
	f := c.furnish(true)
	c.want("cd $TREE; echo own > lib/i; cd node_modules; cat relative/i absolute/i linked/i outer/i",
		"own\nown\nown\nsibling")
	const tree = "/data/goal/worktrees/repo/g"
	c.want("cd $TREE/.venv; test -x bin/tool; cat bin/tool lib/site-packages/e.pth",
		"#!"+tree+"/.venv/bin/python\n"+tree+"\n"+tree+"/lib\n/repo-other")
	env := strings.ReplaceAll(strings.Join(f.Environ(t.Context()), " "), c.work, "")
	if want := "GOAL_MAIN_CHECKOUT=/repo NODE_PATH=" + tree + "/lib:/sibling VIRTUAL_ENV=" + tree + "/.venv"; env != want {
		t.Errorf("got %s, want %s", env, want)
	}
}

func TestWhatIsInstalledFromTheLockFile(t *testing.T) {
	for name, tc := range map[string]struct {
		script string
		want   []string
	}{
		"copied":          {"put node_modules/m 1", nil},
		"never installed": {"", []string{"npm ci"}},
		"another version": {"put node_modules/m 1; put package-lock.json 2", []string{"npm ci"}},
		"not ignored":     {"rm .gitignore; commit", nil},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCheckout(t, "put .gitignore node_modules/; put package-lock.json 1; commit\n"+
				"put ../bin/npm ''; chmod +x ../bin/npm; "+tc.script)
			t.Setenv("PATH", c.work+"/bin:"+os.Getenv("PATH"))
			if got := c.furnish(true).Installs(); !slices.Equal(got, tc.want) {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

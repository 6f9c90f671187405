package check

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"goal/plugins"
)

// A recipe is a command that makes a product, in a folder that has a file of some name.
type recipe struct {
	// file is a pattern. In command, {} stands for the product.
	file, command string
	// partial is set if the user may well install more than it does, such as optional groups.
	partial bool
	// dir is the folder in which the file was found.
	dir string
}

var builders = []recipe{
	{file: "package.json", command: "npm run build"},
	{file: "Makefile", command: "make"},
	{file: "go.mod", command: "go generate ./..."},
	{file: "go.mod", command: "go build -o bin/ ./..."},
}

var pipInstalls = []recipe{
	{
		file: "requirements*.txt", partial: true,
		command: `python3 -m venv {} && for f in requirements*.txt; do {}/bin/pip install -r "$f" || exit; done`,
	},
	// pip only warns of an extra that the project does not have.
	{file: "pyproject.toml", partial: true, command: `python3 -m venv {} && {}/bin/pip install -e '.[dev,test,tests]'`},
}

// recipesFor lists the ways in which the project at root may make a product, in the order to try them.
func recipesFor(root string, p Product) []recipe {
	if p.origin == built {
		return around(root, p.Path, builders...)
	}
	name := path.Base(p.Path)
	var locked, bare []recipe
	for _, i := range Installers {
		if i.Into == name+"/" {
			locked = append(locked, recipe{file: i.Lock, command: i.Command, partial: name == ".venv"})
		}
	}
	if name == "node_modules" {
		bare = []recipe{{file: "package.json", command: "npm install"}}
	} else if !slices.Contains(dependencyFolders, name) {
		bare = pipInstalls
	}
	// Only the first counts, since another would get round a lock file that is out of date.
	found := slices.Concat(around(root, p.Path, locked...), around(root, p.Path, bare...))
	return found[:min(1, len(found))]
}

// around returns the recipes whose file is beside a product or in a folder above, the nearest first.
func around(root, product string, recipes ...recipe) (found []recipe) {
	for dir := product; dir != "."; {
		dir = path.Dir(dir)
		for _, r := range recipes {
			if files, _ := fs.Glob(os.DirFS(filepath.Join(root, dir)), r.file); len(files) > 0 { // The patterns are valid.
				r.dir = dir
				r.command = strings.ReplaceAll(r.command, "{}", plugins.Quote(strings.TrimPrefix(product, dir+"/")))
				found = append(found, r)
			}
		}
	}
	return found
}

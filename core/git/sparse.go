package git

import (
	"os"
	"path/filepath"
	"strings"
)

// sparsePatterns returns the patterns of a sparse checkout, and whether this is one.
func (r *Repo) sparsePatterns() (patterns string, sparse bool) {
	content, err := os.ReadFile(filepath.Join(r.Dir, "info", "sparse-checkout"))
	return string(content), err == nil && r.IsOn("core.sparseCheckout")
}

func (r *Repo) isCone() bool { return r.IsOn("core.sparseCheckoutCone") }

// AddToCone makes a directory part of a sparse checkout, and reports whether it had to.
func (r *Repo) AddToCone(dir string) (bool, error) {
	patterns, sparse := r.sparsePatterns()
	if !sparse || strings.Contains(patterns, "/"+dir+"/\n") {
		return false, nil
	}
	// A cone has the same pattern for it. Told of the cone, git would delete the ignored files outside.
	return true, r.git("-c", "core.sparseCheckoutCone=false", "sparse-checkout", "add", "/"+dir+"/").run()
}

// leftOut lists the tracked files that a sparse checkout does not have.
func (r *Repo) leftOut() (paths []string, err error) {
	if _, sparse := r.sparsePatterns(); !sparse {
		return nil, nil
	}
	records, err := r.git("ls-files", "-t", "-z").records()
	lstat := r.Lstats()
	for _, record := range records {
		path, skipped := strings.CutPrefix(record, "S ")
		if !skipped {
			continue
		}
		if _, err := lstat(path); err != nil {
			paths = append(paths, path)
		}
	}
	return paths, err
}

// Cover widens a sparse checkout to all that another work tree checks out, and to the files that have
// changed since a commit. The rest stays out: it may be huge, and in a partial clone not even fetched.
func (r *Repo) Cover(other *Repo, since string) error {
	if _, sparse := r.sparsePatterns(); !sparse {
		return nil
	}
	if _, sparse := other.sparsePatterns(); !sparse {
		return r.git("sparse-checkout", "disable").run()
	}
	theirs, err := other.git("sparse-checkout", "list").text()
	if err != nil {
		return err
	}
	changes, err := r.Changes(since, "HEAD")
	if err != nil {
		return err
	}
	status, err := r.StatusWithIgnored()
	if err != nil {
		return err
	}
	var lines []string
	cone := r.isCone()
	if cone == other.isCone() { // Patterns of the other kind would mean something else here.
		lines = append(lines, theirs)
	}
	for _, change := range changes {
		if change.New != (Blob{}) {
			lines = append(lines, sparseLine(change.Path, cone))
		}
	}
	// git deletes a folder outside the cone that has only ignored files.
	for _, path := range status.Ignored {
		lines = append(lines, sparseLine(strings.TrimSuffix(path, "/"), cone))
	}
	return r.git("sparse-checkout", "add", "--stdin").reading([]byte(strings.Join(lines, "\n") + "\n")).run()
}

var (
	quoted  = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	literal = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, ` `, `\ `, "\n", `?`)
)

// sparseLine names one file. A cone takes it for a folder, which brings in the files beside it and above it.
func sparseLine(file string, cone bool) string {
	if cone {
		return `"` + quoted.Replace(file) + `"`
	}
	return "/" + literal.Replace(file)
}

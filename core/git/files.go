package git

import (
	"os"
	"strings"
)

// listing reads a command's list of files. version is given the words before each path.
func (c *command) listing(version func(words []string) Blob) (map[string]Blob, error) {
	records, err := c.records()
	files := make(map[string]Blob, len(records))
	for _, record := range records {
		words, path, _ := strings.Cut(record, "\t")
		files[path] = version(strings.Fields(words))
	}
	return files, err
}

// inTree reads "MODE TYPE ID", and inIndex "MODE ID STAGE".
func inTree(words []string) Blob  { return Blob{words[0], words[2]} }
func inIndex(words []string) Blob { return Blob{words[0], words[1]} }

// Files lists the paths in a commit. An empty commit stands for no files.
func (r *Repo) Files(commit string) ([]string, error) {
	if commit == "" {
		return nil, nil
	}
	return r.git("ls-tree", "-r", "-z", "--name-only", "--full-tree", commit).records()
}

// FilesUnder lists, by path, the files of a commit that lie in a directory.
func (r *Repo) FilesUnder(commit, dir string) (map[string]Blob, error) {
	return r.git("ls-tree", "-r", "-z", commit, "--", dir).listing(inTree)
}

// Conflicted stands for a file that the index has several versions of.
var Conflicted = Blob{Mode: "conflicted"}

// IndexUnder is [Repo.FilesUnder] for the index.
func (r *Repo) IndexUnder(dir string) (map[string]Blob, error) {
	return r.git("ls-files", "--stage", "-z", "--", dir).listing(func(words []string) Blob {
		if stage := words[2]; stage != "0" {
			return Conflicted
		}
		return inIndex(words)
	})
}

// Tracked lists the index.
func (r *Repo) Tracked() (map[string]Blob, error) { return r.listIndex("") }

func (r *Repo) listIndex(index string) (map[string]Blob, error) {
	return r.git("ls-files", "--stage", "-z").on(index).listing(inIndex)
}

// Overlooked lists the files of the work tree that git has been told not to look at.
func (r *Repo) Overlooked() (map[string]Blob, error) {
	records, err := r.git("ls-files", "-v", "--stage", "-z").records()
	files := map[string]Blob{}
	for _, record := range records {
		if record[0] == 'H' || record[0] == 'M' {
			continue
		}
		meta, path, _ := strings.Cut(record, "\t")
		if info, err := os.Lstat(r.Abs(path)); err == nil && !info.IsDir() {
			f := strings.Fields(meta)
			files[path] = Blob{f[1], f[2]}
		}
	}
	return files, err
}

package git

import (
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
)

// Read returns the content of a version as git stores it, or nil for no file.
func (r *Repo) Read(b Blob) (content []byte, err error) {
	if b == (Blob{}) {
		return nil, nil
	}
	err = r.ReadEach([]string{b.ID}, math.MaxInt64, func(_ string, read []byte) { content = read })
	return content, err
}

// Write stores content as it is, through no filter.
func (r *Repo) Write(mode string, content []byte) (Blob, error) {
	r, end := r.Batched()
	defer end()
	b := Blob{Mode: mode}
	err := r.withScratchIndex(func(file string) (err error) {
		if err := os.WriteFile(file, content, 0o600); err != nil {
			return err
		}
		b.ID, err = r.batch.writer.ask(file)
		return err
	})
	return b, err
}

// ReadEach visits the content of many objects with one process. It is nil for one of over limit bytes.
func (r *Repo) ReadEach(ids []string, limit int64, visit func(id string, content []byte)) error {
	r, end := r.Batched()
	defer end()
	for _, id := range ids {
		content, err := r.batch.read(id, limit)
		if err != nil {
			return err
		}
		visit(id, content)
	}
	return nil
}

func (b *batch) read(id string, limit int64) (content []byte, err error) {
	header, err := b.reader.ask(id)
	if err != nil {
		return nil, err
	}
	size, err := strconv.ParseInt(header[strings.LastIndexByte(header, ' ')+1:], 10, 64)
	if err != nil {
		return nil, fmt.Errorf("git cat-file: %s", header)
	}
	if size <= limit {
		content = make([]byte, size)
	}
	if _, err := io.ReadFull(b.reader.answers, content); err != nil {
		return nil, err
	}
	_, err = io.CopyN(io.Discard, b.reader.answers, size-int64(len(content))+1)
	return content, err
}

// Lacks returns the texts that no line of a commit's files has. Given paths, it searches only those.
func (r *Repo) Lacks(commit string, texts, paths []string) []string {
	if commit == "" || len(texts) == 0 {
		return texts
	}
	grep := []string{"grep", "--text", "-h", "--no-color", "--fixed-strings", "--no-recurse-submodules", "-f", "-"}
	// On standard input, the texts show in no list of processes.
	patterns := []byte(strings.Join(texts, "\n") + "\n")
	search := r.git(slices.Concat(grep, []string{commit, "--"}, paths)...).reading(patterns)
	lines, _ := search.literally().text() // What cannot be searched is not known to have any.
	return slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return strings.Contains(lines, text) })
}

// Content returns a version of a file, or nil for none.
func (r *Repo) Content(b Blob) []byte {
	content, _ := r.Read(b) // One that cannot be read counts as none.
	return content
}

// FileAt returns a file as a commit has it, or nil.
func (r *Repo) FileAt(commit, path string) []byte { return r.content(commit + ":" + path) }

// FileAtFork returns a file as it was where a commit's history left HEAD's, or nil.
func (r *Repo) FileAtFork(other, path string) []byte {
	base, err := r.git("merge-base", "HEAD", other).text()
	if err != nil {
		return nil
	}
	return r.content(base + ":" + path)
}

// FileBeforeRemoval returns a file as it was before HEAD's history last removed it, or nil.
func (r *Repo) FileBeforeRemoval(path string) []byte {
	removal, err := r.log("-1", "--format=%H", "--diff-filter=D", "--no-renames", "--", path).text()
	if err != nil || removal == "" {
		return nil
	}
	return r.content(removal + "^:" + path)
}

// content returns the file that a name such as COMMIT:PATH stands for, or nil.
func (r *Repo) content(name string) []byte {
	content, err := r.git("cat-file", "blob", name).output(context.Background())
	if err != nil {
		return nil
	}
	return []byte(content)
}

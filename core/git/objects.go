package git

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Read returns the content of a version as git stores it, or nil for no file.
func (r *Repo) Read(b Blob) ([]byte, error) {
	if b == (Blob{}) {
		return nil, nil
	}
	content, err := r.git("cat-file", "blob", b.ID).output(context.Background())
	return []byte(content), err
}

// Write stores content as it is, through no filter.
func (r *Repo) Write(mode string, content []byte) (Blob, error) {
	id, err := r.git("hash-object", "-w", "--stdin", "--no-filters").reading(content).text()
	return Blob{mode, id}, err
}

// ReadEach visits the content of many objects with one process. It is nil for one of over limit bytes.
func (r *Repo) ReadEach(ids []string, limit int64, visit func(id string, content []byte)) error {
	if len(ids) == 0 {
		return nil
	}
	output := r.git("cat-file", "--batch").reading([]byte(strings.Join(ids, "\n") + "\n")).pipe()
	defer output.Close()
	objects := bufio.NewReader(output)
	for _, id := range ids {
		header, err := objects.ReadString('\n')
		if err != nil {
			return err
		}
		size, err := strconv.ParseInt(strings.TrimSpace(header[strings.LastIndexByte(header, ' '):]), 10, 64)
		if err != nil {
			return fmt.Errorf("git cat-file: %s", strings.TrimSpace(header))
		}
		var content []byte
		if size <= limit {
			content = make([]byte, size)
		}
		if _, err := io.ReadFull(objects, content); err != nil {
			return err
		}
		if _, err := io.CopyN(io.Discard, objects, size-int64(len(content))+1); err != nil {
			return err
		}
		visit(id, content)
	}
	_, err := io.Copy(io.Discard, objects)
	return err
}

// ReadAll returns the content of many files with one process, by id. It is nil for one of over limit bytes.
func (r *Repo) ReadAll(blobs []Blob, limit int64) (map[string][]byte, error) {
	contents := map[string][]byte{}
	for _, b := range blobs {
		if b != (Blob{}) && b.Mode != ModeSubmodule {
			contents[b.ID] = nil
		}
	}
	ids := slices.Sorted(maps.Keys(contents))
	return contents, r.ReadEach(ids, limit, func(id string, content []byte) { contents[id] = content })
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
	lines, _ := search.with("GIT_LITERAL_PATHSPECS=1").text() // What cannot be searched is not known to have any.
	return slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return strings.Contains(lines, text) })
}

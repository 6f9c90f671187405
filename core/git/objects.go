package git

import (
	"bufio"
	"context"
	"fmt"
	"io"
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
	output, stdout := io.Pipe()
	defer output.Close()
	batch := r.git("cat-file", "--batch").reading([]byte(strings.Join(ids, "\n") + "\n"))
	go func() { stdout.CloseWithError(batch.stream(context.Background(), stdout)) }()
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

// Holds reports whether any file of a commit has a line with this text in it.
func (r *Repo) Holds(commit, text string) bool {
	// On standard input, the text shows in no list of processes.
	grep := r.git("grep", "--quiet", "--fixed-strings", "--no-recurse-submodules", "-f", "-", commit, "--")
	return commit != "" && grep.reading([]byte(text+"\n")).run() == nil
}

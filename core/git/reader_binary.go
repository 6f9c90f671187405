package git

import (
	"bufio"
	"errors"
	"io"
	"strings"
)

// binaryReader reads the repositories that go-git cannot, or cannot quickly.
type binaryReader struct{ repo *Repo }

func (b binaryReader) head() (Head, error) {
	out, err := b.repo.git("rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--").text()
	if err != nil {
		// Before the first commit HEAD only names a branch.
		ref, err := b.repo.git("symbolic-ref", "HEAD").text()
		return Head{Branch: branchOf(ref)}, err
	}
	lines := strings.Split(out, "\n")
	if lines[1] == "HEAD" {
		return Head{Commit: lines[0]}, nil
	}
	return Head{Commit: lines[0], Branch: branchOf(lines[1])}, nil
}

func (b binaryReader) walk(from string, visit func(Commit) bool) error {
	output := b.repo.log("-z", commitFormat, from, "--").pipe()
	defer output.Close()
	for records := bufio.NewReader(output); ; {
		record, err := records.ReadString(0)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if !visit(parseCommit(strings.TrimSuffix(record, "\x00"))) {
			return nil
		}
	}
}

func (b binaryReader) top(commit string) (map[string]Blob, error) {
	return b.repo.git("ls-tree", "-z", commit).listing(inTree)
}

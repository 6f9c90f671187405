package git

import (
	"bufio"
	"errors"
	"io"
	"strconv"
	"strings"
	"time"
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
	log := b.repo.git("log", "-z", "--no-show-signature", "--encoding=UTF-8", "--format=%H %ct %at %P%n%B", from, "--")
	output := log.pipe()
	defer output.Close()
	for records := bufio.NewReader(output); ; {
		record, err := records.ReadString(0)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		header, message, _ := strings.Cut(strings.TrimSuffix(record, "\x00"), "\n")
		f := strings.Fields(header)
		commit := Commit{ID: f[0], Time: unixTime(f[1]), Authored: unixTime(f[2]), Message: message}
		if commit.Parents = append(commit.Parents, f[3:]...); !visit(commit) {
			return nil
		}
	}
}

func unixTime(text string) time.Time {
	seconds, _ := strconv.ParseInt(text, 10, 64) // git prints an integer.
	return time.Unix(seconds, 0).UTC()
}

func (b binaryReader) top(commit string) (map[string]Blob, error) {
	records, err := b.repo.git("ls-tree", "-z", commit).records()
	entries := make(map[string]Blob, len(records))
	for _, record := range records {
		meta, name, _ := strings.Cut(record, "\t")
		f := strings.Fields(meta)
		entries[name] = Blob{f[0], f[2]}
	}
	return entries, err
}

package git

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Move is one entry of a reflog. Those of refs/stash are the stash.
type Move struct {
	Commit  string    `json:"commit"`
	Time    time.Time `json:"time"`
	Message string    `json:"message"`
	// ByAgent is set for a move that was not made under the user's name, such as under [Repo.AgentsEnv].
	ByAgent bool `json:"-"`
}

var (
	making = regexp.MustCompile(`^(commit|revert|am|cherry-pick)\b|^(merge|pull)\b.*: Merge made by|` +
		`^(rebase|pull)\b[^:]* \((pick|reword|edit|squash|fixup|continue|merge)\): `)
	rebasing = regexp.MustCompile(`^(rebase|pull)\b[^:]* \(\w+\): |^commit \(amend\): `)
)

// Makes reports whether the move made its commit, and did not only go to one.
func (m Move) Makes() bool {
	return making.MatchString(m.Message) && !strings.HasSuffix(m.Message, ": fast-forward")
}

// Rebases reports whether the move is a step of a rebase, or an amend.
func (m Move) Rebases() bool { return rebasing.MatchString(m.Message) }

// Subject is that of the commit which the move made.
func (m Move) Subject() string {
	_, subject, _ := strings.Cut(m.Message, ": ")
	return subject
}

// Repeats reports whether the commit that the move made is an earlier one, rebased.
func (m Move) Repeats() bool {
	action, _, _ := strings.Cut(m.Message, ": ")
	return strings.HasSuffix(action, "(pick)") || strings.HasSuffix(action, "(continue)")
}

// Moves returns where HEAD has been in this work tree, oldest first.
func (r *Repo) Moves() ([]Move, error) { return r.reflog(r.Dir, "HEAD") }

// Stash returns the stash, oldest first. All work trees share it.
func (r *Repo) Stash() ([]Move, error) { return r.reflog(r.CommonDir, stashRef) }

const stashRef = "refs/stash"

// StashFile is a file that changes whenever the stash does.
func (r *Repo) StashFile() string { return r.reflogFile(r.CommonDir, stashRef) }

// MovesFile is a file that changes whenever HEAD moves.
func (r *Repo) MovesFile() string { return r.reflogFile(r.Dir, "HEAD") }

func (r *Repo) reflogFile(dir, ref string) string {
	if r.usesReftable() {
		return filepath.Join(dir, "reftable", "tables.list")
	}
	return filepath.Join(dir, "logs", ref)
}

// reflog reads the file where there is one, which spares every turn a process.
func (r *Repo) reflog(dir, ref string) (moves []Move, err error) {
	if r.usesReftable() {
		return r.askReflog(ref)
	}
	log, err := os.ReadFile(r.reflogFile(dir, ref))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for line := range strings.Lines(string(log)) {
		header, message, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		if f := strings.Fields(header); len(f) >= 5 {
			name, _, _ := strings.Cut(strings.SplitN(header, " ", 3)[2], " <")
			byAgent := r.isAgents(name)
			moves = append(moves, Move{Commit: f[1], Time: unixTime(f[len(f)-2]), Message: message, ByAgent: byAgent})
		}
	}
	return moves, err
}

func (r *Repo) askReflog(ref string) (moves []Move, err error) {
	records, err := r.git("log", "--walk-reflogs", "-z", "--no-show-signature", "--ignore-missing", "--date=unix",
		"--format=%H%n%gd%n%gn%n%gs", ref, "--").records()
	for _, record := range slices.Backward(records) {
		f := strings.SplitN(record, "\n", 4)
		_, seconds, _ := strings.Cut(strings.TrimSuffix(f[1], "}"), "{")
		moves = append(moves, Move{Commit: f[0], Time: unixTime(seconds), Message: f[3], ByAgent: r.isAgents(f[2])})
	}
	return moves, err
}

// SetStash makes one stash of another, and leaves alone the oldest entries that both have.
func (r *Repo) SetStash(from, to []Move) error {
	kept := 0
	for kept < min(len(from), len(to)) && from[kept].Commit == to[kept].Commit {
		kept++
	}
	for range from[kept:] {
		if err := r.git("stash", "drop", "--quiet").run(); err != nil {
			return err
		}
	}
	for _, entry := range to[kept:] {
		store := r.git("stash", "store", "--quiet", "--message="+entry.Message, entry.Commit).with(r.identity()...)
		if err := store.with(fmt.Sprintf("GIT_COMMITTER_DATE=@%d +0000", entry.Time.Unix())).run(); err != nil {
			return err
		}
	}
	return nil
}

// Stashed returns what an entry of the stash changes, its untracked files included.
func (r *Repo) Stashed(commit string) ([]Change, error) {
	records, err := r.git("stash", "show", "--include-untracked", "--raw", "-z", "--no-abbrev", "--no-renames",
		"--no-relative", commit).records()
	changes, _ := parseChanges(records)
	return changes, err
}

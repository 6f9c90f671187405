package git

import (
	"strings"
)

// Head is where a work tree stands.
type Head struct {
	// Commit is empty before the first commit.
	Commit string `json:"commit"`
	// Branch is empty when HEAD is detached.
	Branch string `json:"branch"`
}

// Blob is a version of a file. The zero value stands for no file.
type Blob struct {
	Mode string `json:"mode,omitempty"`
	ID   string `json:"id,omitempty"`
}

// The modes that git gives to what is not an executable.
const (
	ModeFile      = "100644"
	ModeSymlink   = "120000"
	ModeSubmodule = "160000"
	modeAbsent    = "000000"
)

// IsFile reports whether the version is of an ordinary file, executable or not.
func (b Blob) IsFile() bool { return strings.HasPrefix(b.Mode, "100") }

func blob(mode, id string) Blob {
	if mode == modeAbsent {
		return Blob{}
	}
	return Blob{mode, id}
}

// Entry is a path that differs between HEAD, the index and the work tree.
type Entry struct {
	// Path ends in a slash for a repository nested in this one.
	Path        string
	Head, Index Blob
	Untracked   bool
	// Unstaged is set when the work tree differs from the index.
	Unstaged bool
	// Intended is set by git add --intent-to-add.
	Intended bool
	Conflict bool
}

// Staged reports whether a plain git commit would take a change to this path.
func (e Entry) Staged() bool { return e.Head != e.Index }

// Status is one scan of the work tree.
type Status struct {
	Head    Head
	Entries []Entry
	// Submodules is those with changes to tracked files inside, which alone makes no entry.
	Submodules []string
	// Ignored is filled by StatusWithIgnored. A directory ends in a slash.
	Ignored []string
}

// Status scans the work tree, or only the given paths.
func (r *Repo) Status(paths ...string) (Status, error) {
	return r.status(r.scan(append([]string{"--"}, paths...)...))
}

// StatusWithIgnored also lists what is ignored, without looking inside ignored directories.
func (r *Repo) StatusWithIgnored() (Status, error) { return r.status(r.scan("--ignored=matching")) }

// Glance is [Repo.StatusWithIgnored], but for the tracked files whose change the [Monitor] has missed.
func (r *Repo) Glance() (Status, error) { return r.status(r.scan("--ignored=matching").glancing()) }

func (r *Repo) scan(extra ...string) *command {
	args := []string{
		"status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames",
		"--untracked-files=all", "--ignore-submodules=untracked",
	}
	return r.git(append(args, extra...)...).with("GIT_OPTIONAL_LOCKS=0").literally()
}

func (r *Repo) status(scan *command) (Status, error) {
	records, err := scan.records()
	if err != nil {
		return Status{}, err
	}
	var status Status
	seen := map[string]int{}
	for _, record := range records {
		kind, rest, _ := strings.Cut(record, " ")
		switch kind {
		case "#":
			if id, ok := strings.CutPrefix(rest, "branch.oid "); ok && id != "(initial)" {
				status.Head.Commit = id
			} else if name, ok := strings.CutPrefix(rest, "branch.head "); ok && name != "(detached)" {
				status.Head.Branch = name
			}
		case "1":
			f := strings.SplitN(rest, " ", 8)
			entry := Entry{
				Path:     f[7],
				Head:     blob(f[2], f[5]),
				Index:    blob(f[3], f[6]),
				Unstaged: f[0][1] != '.',
				Intended: f[0][1] == 'A',
			}
			// A submodule's state says whether its commit, and then its files, differ.
			if state := f[1]; state[0] == 'S' && state[2] == 'M' {
				status.Submodules = append(status.Submodules, entry.Path)
				entry.Unstaged = state[1] == 'C'
				if !entry.Unstaged && !entry.Staged() {
					continue
				}
			}
			seen[entry.Path] = len(status.Entries)
			status.Entries = append(status.Entries, entry)
		case "u":
			status.Entries = append(status.Entries, Entry{
				Path: strings.SplitN(rest, " ", 10)[9], Unstaged: true, Conflict: true,
			})
		case "?":
			// After git rm --cached a path is listed twice.
			if i, ok := seen[rest]; ok {
				status.Entries[i].Unstaged = true
			} else {
				status.Entries = append(status.Entries, Entry{Path: rest, Untracked: true, Unstaged: true})
			}
		case "!":
			status.Ignored = append(status.Ignored, rest)
		}
	}
	return r.disregard(status), nil
}

// IsSubmodule reports whether .gitmodules names path.
func (r *Repo) IsSubmodule(path string) bool {
	return r.git("config", "--file=.gitmodules", "--fixed-value", "--get-regexp", `\.path$`, path).run() == nil
}

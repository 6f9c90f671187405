package checkpoint

import (
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strconv"

	"goal/core/git"
)

// A routine ref is one that is kept in case something is lost. Whatever is lost gets a ref
// of its own. A file for each holds its size, and its time is the ref's last use.
func routineRefsDir(repo *git.Repo) string { return filepath.Join(repo.CommonDir, "goal", "routine") }

func routineNote(repo *git.Repo, ref string) string {
	return filepath.Join(routineRefsDir(repo), url.PathEscape(ref))
}

func noteRoutine(repo *git.Repo, ref string, size int64) error {
	if err := os.MkdirAll(routineRefsDir(repo), 0o700); err != nil {
		return err
	}
	return os.WriteFile(routineNote(repo, ref), []byte(strconv.FormatInt(size, 10)), 0o600)
}

func forgetRoutine(repo *git.Repo, refs ...string) error {
	err := repo.Drop(refs)
	for _, ref := range refs {
		err = errors.Join(err, os.RemoveAll(routineNote(repo, ref)))
	}
	return err
}

func (b *Baseline) pruneRefs(repo *git.Repo) error {
	needed := setOf(append(b.Stash.refs(), b.Saved, b.Seen.Ref))
	var all []kept
	notes, _ := os.ReadDir(routineRefsDir(repo)) // No directory means no refs.
	for _, note := range notes {
		ref, _ := url.PathUnescape(note.Name()) // It was escaped here.
		if info, err := note.Info(); err == nil && ref != "" && !needed[ref] {
			content, _ := os.ReadFile(routineNote(repo, ref)) // Without a size it still counts as one.
			size, _ := strconv.ParseInt(string(content), 10, 64)
			all = append(all, kept{name: ref, size: size, used: info.ModTime()})
		}
	}
	if len(beyond(all, routineBytes, routineCount)) == 0 {
		return nil
	}
	// Going down to half spares the next turns a process each.
	var refs []string
	for _, old := range beyond(all, routineBytes/2, routineCount/2) {
		refs = append(refs, old.name)
	}
	return forgetRoutine(repo, refs...)
}

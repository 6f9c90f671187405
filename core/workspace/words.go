package workspace

import (
	"os"
	"path"
	"slices"

	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/rules"
)

// SaidDir has a directory for each goal, with a file for each thing that a person has said to it.
const SaidDir = checkpoint.Dir + "/said"

// SaidPath is the directory of a name's words.
func SaidPath(name string) string { return SaidDir + "/" + name }

func wordPath(name string, word rules.Word) string {
	return SaidPath(name) + "/" + word.Key() + ".toml"
}

func isWord(file string) bool { return path.Dir(path.Dir(file)) == SaidDir }

// ownerOf is the goal or loop that a file of .goal/ belongs to, or "" for any other file.
func ownerOf(file string) string {
	switch {
	case config.IsDropping(path.Base(file)):
	case isWord(file):
		return path.Base(path.Dir(file))
	case slices.Contains(Paths(NameOf(file)), file):
		return NameOf(file)
	}
	return ""
}

// list returns the paths of what a directory of .goal/ holds.
func (w *Workspace) list(dir string) (files []string) {
	entries, _ := os.ReadDir(w.Repo.Abs(dir)) // No directory means no files.
	if len(entries) == 0 || w.confined(dir) != nil {
		return nil
	}
	for _, entry := range entries {
		files = append(files, dir+"/"+entry.Name())
	}
	return files
}

// word reads a word's file, and reports whether it is as it was written.
func (w *Workspace) word(file string) (rules.Word, bool) {
	word, err := rules.DecodeWord(w.read(file, onDisk{}).content)
	return word, err == nil && file == wordPath(ownerOf(file), word)
}

// Unheard lists, in order, the words here that some progress of a name has yet to take in.
func (w *Workspace) Unheard(name string, p rules.Progress) (words []rules.Word) {
	for _, file := range w.list(SaidPath(name)) {
		if p.HasHeard(NameOf(file)) {
			continue
		}
		if word, whole := w.word(file); whole && p.Awaits(word) {
			words = append(words, word)
		}
	}
	slices.SortFunc(words, rules.InOrderSpoken)
	return words
}

func (w *Workspace) writeWord(name string, word rules.Word) error {
	content, err := word.Encode()
	if err != nil {
		return err
	}
	return w.write(wordPath(name, word), content)
}

// forgedWord reports whether a turn, and no command, made a word's file what it is.
func (v *View) forgedWord(file string) bool {
	record, err := v.stored(ownerOf(file))
	if v.w.read(file, onDisk{}).content == nil {
		return record.Progress.Outcome == nil
	}
	_, whole := v.w.word(file)
	return err != nil || !whole || !record.Progress.HasHeard(NameOf(file))
}

// dropForgedWords removes the words that came during a flight from neither a command nor a commit.
func (tx *Tx) dropForgedWords() error {
	for _, dir := range tx.w.list(SaidDir) {
		name := path.Base(dir)
		info, err := os.Lstat(tx.w.Repo.Abs(dir))
		if err != nil || info.ModTime().Before(tx.w.flyingSince.Add(-coarsestClock)) {
			continue
		}
		record, _ := tx.stored(name) // Without one, no word has been heard.
		for _, word := range tx.w.Unheard(name, record.Progress) {
			if file := wordPath(name, word); !tx.w.isCommitted(file) {
				if err := tx.w.write(file, nil); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// restoreWords puts a name's words back as a commit has them.
func (w *Workspace) restoreWords(commit, name string) error {
	if commit == "" {
		return nil
	}
	words, err := w.Repo.FilesUnder(commit, SaidPath(name))
	if err != nil {
		return err
	}
	return w.Repo.Checkout(words)
}

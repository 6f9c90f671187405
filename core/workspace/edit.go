package workspace

import (
	"path"

	"goal/core/config"
)

// Change gives a file's new content for its old, which is nil for no file.
type Change func(content []byte) ([]byte, error)

// SetKey is the change that sets one key.
func SetKey(key config.Key, value config.Value) Change {
	return func(content []byte) ([]byte, error) { return config.Set(content, key, value) }
}

// UnsetKey is the change that removes one key.
func UnsetKey(key config.Key) Change {
	return func(content []byte) ([]byte, error) { return config.Unset(content, key) }
}

// Overwrite is the change that replaces a whole file.
func Overwrite(content []byte) Change { return func([]byte) ([]byte, error) { return content, nil } }

// Rewrite is the change that a person made by turning before into after. In a
// file that has changed otherwise since, it changes only the same keys.
func Rewrite(before, after []byte) Change {
	return func(content []byte) ([]byte, error) {
		if same(content, before) {
			return after, nil
		}
		keys, err := config.ChangedKeys(before, after)
		if err != nil {
			return nil, err
		}
		for _, key := range keys {
			if content, err = config.CopyKey(content, after, key); err != nil {
				return nil, err
			}
		}
		return content, nil
	}
}

// Apply makes changes one after another.
func Apply(content []byte, changes ...Change) (_ []byte, err error) {
	for _, change := range changes {
		if content, err = change(content); err != nil {
			return nil, err
		}
	}
	return content, nil
}

// Edit makes a command's changes to a file and to its version in force, so that
// it accepts what it changed and nothing else. If the file is broken or gone,
// only the version in force changes: a pause must work whatever was saved.
func (tx *Tx) Edit(file string, changes ...Change) error {
	version, content := tx.ledger.Files[file], tx.disk[file].content
	accepted, err := Apply(version.Accepted, changes...)
	if err == nil {
		err = tx.Validate(file, accepted)
	}
	if err != nil {
		return err
	}
	next := version
	next.Accepted, next.Seen = accepted, content
	edited, err := Apply(content, changes...)
	switch {
	case err == nil && tx.Validate(file, edited) == nil:
		if !same(edited, content) {
			if err := tx.write(file, edited); err != nil {
				return err
			}
		}
		next.Seen, next.Base, next.Doubtful = edited, edited, false
	case !version.Held && !same(accepted, version.Accepted):
		// The file lacks this change, and mending it must not undo the change.
		next.Held, next.Base = true, version.Accepted
	}
	tx.settle(file, next)
	return nil
}

// Revise takes in what a person did in an editor, which was to turn before into
// after. It accepts nothing that was held in before and that they left as it was.
func (tx *Tx) Revise(file string, before, after []byte) error {
	version := tx.ledger.Files[file]
	_, unparsed := config.ChangedKeys(before, after)
	switch {
	case path.Dir(file) == PlanDir, !version.Held && (unparsed != nil || version.Accepted == nil):
		return tx.Edit(file, Overwrite(after))
	case unparsed == nil && version.Accepted != nil:
		return tx.Edit(file, Rewrite(before, after))
	}
	if err := tx.write(file, after); err != nil {
		return err
	}
	tx.reconcile(file)
	return nil
}

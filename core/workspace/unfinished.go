package workspace

import (
	"maps"
	"slices"

	"goal/core/checkpoint"
	"goal/core/rules"
)

// The record lists the files in which the agent's work is uncommitted. This file has the
// user's part of those that hold work of both.
func (s *Store) sharedPath(name string) string { return s.path("shared", name+".json") }

// Unfinished returns the agent's work for a name that no checkpoint holds yet.
func (s *Store) Unfinished(name string) (checkpoint.Unfinished, error) {
	record, err := s.Record(name)
	if err != nil || len(record.Unfinished) == 0 {
		return nil, err
	}
	shared, err := read[checkpoint.Unfinished](s.sharedPath(name))
	unfinished := checkpoint.Unfinished{}
	for _, path := range record.UnfinishedPaths() {
		unfinished[path] = shared[path]
	}
	return unfinished, err
}

// LeaveUnfinished records that work, in place of what was recorded before.
func (tx *Tx) LeaveUnfinished(name string, unfinished checkpoint.Unfinished) (err error) {
	shared := maps.Clone(unfinished)
	maps.DeleteFunc(shared, func(_ string, s checkpoint.Shared) bool { return s == checkpoint.Shared{} })
	if path := tx.w.Store.sharedPath(name); len(shared) == 0 {
		err = remove(path)
	} else {
		err = writeDurably(path, shared)
	}
	if err != nil {
		return err
	}
	return tx.Book(name, rules.LeftUnfinished{Paths: slices.Sorted(maps.Keys(unfinished))})
}

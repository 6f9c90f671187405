package workspace

import (
	"errors"

	"goal/core/config"
	"goal/core/rules"
)

// Record joins what this checkout knows of a name with its progress file and its
// words or, once it has ended, with the outcome in its last commit.
func (v *View) Record(name string) (rules.Record, error) {
	record, err := v.stored(name)
	// During a turn the agent could have written the files.
	doubted := v.InTurn && record.Progress.ID != ""
	if err != nil || doubted {
		return record, err
	}
	record, err = v.withFile(name, record)
	if err != nil || v.InTurn {
		return record, err
	}
	return record.Hearing(v.w.Unheard(name, record.Progress)...), nil
}

func (v *View) withFile(name string, record rules.Record) (rules.Record, error) {
	file := v.w.read(ProgressPath(name), onDisk{})
	basis, known := rules.Digest(string(file.content)), record.Progress.ID != ""
	if file.content == nil {
		return v.withEnding(name, record)
	}
	if basis == record.Basis {
		return record, nil
	}
	progress, err := rules.DecodeProgress(file.content)
	_, newer := errors.AsType[*rules.NewerError](err)
	switch {
	case err == nil:
		record = record.Joined(progress)
		record.Basis = basis
	case newer, !known:
		return record, &config.Error{File: ProgressPath(name), Message: err.Error() + "; `git log` has its earlier versions"}
	}
	// A damaged file of a goal that is known here is written again by the next checkpoint.
	return record, nil
}

// stored is a record as this checkout has it, with what this view has yet to save.
func (v *View) stored(name string) (rules.Record, error) {
	if record, changed := v.records[name]; changed {
		return record, nil
	}
	return v.w.Store.Record(name)
}

// keep has a record saved with the view, which makes one write of several changes.
func (v *View) keep(name string, record rules.Record) {
	if v.records == nil {
		v.records = map[string]rules.Record{}
	}
	v.records[name] = record
}

func (v *View) saveRecords() error {
	for name, record := range v.records {
		if err := v.w.Store.saveRecord(name, record); err != nil {
			return err
		}
		delete(v.records, name)
	}
	return nil
}

// Record returns a name's record as it was last saved, which is empty for an unknown name.
func (s *Store) Record(name string) (rules.Record, error) {
	return read[rules.Record](s.path("records", name+".json"))
}

func (s *Store) saveRecord(name string, r rules.Record) error {
	return write(s.path("records", name+".json"), r)
}

// MayChange refuses a name that another session holds. One that has ended has no holder.
func (v *View) MayChange(name string) error {
	record, _ := v.stored(name) // With no record there is no holder.
	if record.Holder != "" && record.Holder != v.w.Session {
		record, _ = v.Record(name)
	}
	if record.Holder == "" || record.Holder == v.w.Session || record.Progress.Outcome != nil {
		return nil
	}
	return rules.Stopf(rules.HeldElsewhere, "%s is held by %s: `goal take %[1]s` takes it over", name, record.Holder)
}

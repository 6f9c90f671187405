package workspace

import (
	"os"
	"time"

	"goal/core/checkpoint"
	"goal/core/progress"
	"goal/core/state"
)

// BeginFlight records a turn as running. From here on, edits are held and
// progress files are not believed.
func (v *View) BeginFlight(flight state.Flight) error {
	// What a clone or a pull has brought must be taken in while it can be trusted.
	record, err := v.Record(flight.Name)
	if err != nil {
		return err
	}
	if saved, _ := v.w.Store.Record(flight.Name); saved.Basis != record.Basis { // It has just been read.
		if err := v.Save(flight.Name, record); err != nil {
			return err
		}
	}
	// After a crash, the ledger must show what was in force when the turn began.
	if err := v.save(); err != nil {
		return err
	}
	v.w.flying, v.w.flyingSince = flight.Name, time.Now()
	return v.w.Store.BeginFlight(flight)
}

// EndFlight records that the turn has been dealt with. From here on, edits apply.
func (v *View) EndFlight() error {
	entries, _ := os.ReadDir(v.w.Repo.Abs(ProgressDir)) // With no directory there is nothing to disbelieve.
	for _, entry := range entries {
		name := nameOf(entry.Name())
		if info, err := entry.Info(); err == nil && (name == v.w.flying || info.ModTime().After(v.w.flyingSince)) {
			if err := v.disbelieve(name); err != nil {
				return err
			}
		}
	}
	// After a crash, the ledger must show what the turn changed as held.
	if err := v.save(); err != nil {
		return err
	}
	return v.w.Store.EndFlight()
}

// disbelieve keeps a progress file that changed during a flight from passing for
// one that a pull brought. Checkpoints restore most such files, but checks and
// read-only turns make none, and git does not see an ignored file.
func (v *View) disbelieve(name string) error {
	file := ProgressPath(name)
	record, err := v.w.Store.Record(name)
	content := v.w.read(file, onDisk{}).content
	basis := Digest(string(content))
	if err != nil || record.Progress.ID == "" || content == nil || basis == record.Basis {
		return err
	}
	if stored, err := progress.Decode(content); err == nil && stored.ID == record.Progress.ID {
		record.Progress.Counters = record.Progress.AtLeast(stored.Counters)
	}
	if record.Basis = basis; !v.w.isCommitted(file) {
		v.Note(name, checkpoint.StepEdit, "restore the progress of "+name, "")
	}
	return v.Save(name, record)
}

// Flies reports whether a live runner is in the middle of a turn of a name.
func (v *View) Flies(name string) bool {
	flight, _ := v.w.Store.Flight() // An unreadable one is the runner's to report.
	return flight != nil && flight.Name == name && flight.Step != "" && v.w.Store.Runner() != nil
}

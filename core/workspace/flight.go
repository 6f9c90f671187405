package workspace

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"time"

	"goal/core/checkpoint"
	"goal/core/rules"
)

// Flight is the turn that is running, or that a crash cut short. While there is
// one, the agent could be the author of any edit.
type Flight struct {
	Name string `json:"name"`
	// Step is empty while only checks or the judge run.
	Step   rules.Step `json:"step,omitempty"`
	Thread string     `json:"thread,omitempty"`
	Number int        `json:"number,omitempty"`
	Engine string     `json:"engine,omitempty"`
	// Before is the counters as the turn found them.
	Before rules.Counters `json:"before"`
	// Baseline is nil when the turn commits no code. Beside then stands in for it, to find
	// what the user lost and what others committed.
	Baseline *checkpoint.Baseline `json:"baseline,omitempty"`
	Beside   *checkpoint.Baseline `json:"beside,omitempty"`
	Protect  []string             `json:"protect,omitempty"`
	// Ratchet is set when changes are kept only once they are measured.
	Ratchet     bool          `json:"ratchet,omitempty"`
	SkipHooks   bool          `json:"skip_hooks,omitempty"`
	HookTimeout time.Duration `json:"hook_timeout,omitempty"`
	// Message is set once the turn has ended and is about to be committed onto Onto.
	Message *checkpoint.Message `json:"message,omitempty"`
	Onto    string              `json:"onto,omitempty"`
}

// Start returns whichever baseline the flight has, or nil.
func (f Flight) Start() *checkpoint.Baseline { return cmp.Or(f.Baseline, f.Beside) }

// Flight returns the turn in flight, or nil.
func (s *Store) Flight() (*Flight, error) { return read[*Flight](s.path("flight.json")) }

// InFlight reports whether there is a turn in flight, without reading it.
func (s *Store) InFlight() bool {
	_, err := os.Lstat(s.path("flight.json"))
	return err == nil
}

// SaveFlight records what has become known of the turn in flight.
func (s *Store) SaveFlight(f Flight) error {
	defer s.flightUnsynced.Store(true)
	return write(s.path("flight.json"), f)
}

// KeepFlying notes that the turn in flight is still alive. It also syncs the flight, so that no turn waits for that.
func (s *Store) KeepFlying() {
	if s.flightUnsynced.Swap(false) {
		_ = flush(s.path("flight.json")) // It may have ended by now.
	}
	_ = os.Chtimes(s.path("flight.json"), time.Time{}, time.Now()) // There may be none.
}

// LastFlying is when the turn in flight was last known to be alive.
func (s *Store) LastFlying() (time.Time, error) {
	info, err := os.Stat(s.path("flight.json"))
	if err != nil {
		return time.Time{}, err
	}
	return info.ModTime(), nil
}

// BeginFlight records a turn as running. From here on, edits are held and
// progress files are not believed.
func (tx *Tx) BeginFlight(flight Flight) error {
	// What a clone or a pull has brought must be taken in while it can be trusted.
	record, err := tx.Record(flight.Name)
	if err != nil {
		return err
	}
	saved, _ := tx.stored(flight.Name) // It has just been read.
	if saved.Basis != record.Basis || len(saved.Progress.Heard) != len(record.Progress.Heard) {
		tx.keep(flight.Name, record)
	}
	// After a crash, the ledger must show what was in force when the turn began.
	if err := tx.save(); err != nil {
		return err
	}
	tx.w.flying, tx.w.flyingSince = flight.Name, time.Now()
	return tx.w.Store.SaveFlight(flight)
}

// EndFlight records that the turn has been dealt with. From here on, edits apply.
// The files in arrived were brought by others' commits meanwhile.
func (tx *Tx) EndFlight(arrived ...string) error {
	if err := tx.TakeArrived(arrived); err != nil {
		return err
	}
	entries, _ := os.ReadDir(tx.w.Repo.Abs(ProgressDir)) // With no directory there is nothing to disbelieve.
	for _, entry := range entries {
		name := NameOf(entry.Name())
		if slices.Contains(arrived, ProgressPath(name)) && tx.w.isCommitted(ProgressPath(name)) {
			continue
		}
		info, err := entry.Info()
		if err == nil && (name == tx.w.flying || info.ModTime().After(tx.w.flyingSince)) {
			if err := tx.disbelieve(name); err != nil {
				return err
			}
		}
	}
	// After a crash, the ledger must show what the turn changed as held.
	if err := errors.Join(tx.dropForgedWords(), tx.followTasks(tx.w.flying), tx.save()); err != nil {
		return err
	}
	return remove(tx.w.Store.path("flight.json"))
}

// disbelieve keeps a progress file that changed during a flight from passing for
// one that a pull brought. Checkpoints restore most such files, but checks and
// read-only turns make none, and git does not see an ignored file.
func (tx *Tx) disbelieve(name string) error {
	file := ProgressPath(name)
	record, err := tx.stored(name)
	content := tx.w.read(file, onDisk{}).content
	basis := rules.Digest(string(content))
	if err != nil || record.Progress.ID == "" || content == nil || basis == record.Basis {
		return err
	}
	if !tx.w.isCommitted(file) {
		tx.noteChange(name, "restore the progress of "+name)
	}
	record.Basis = basis
	tx.keep(name, record)
	written, err := rules.DecodeProgress(content)
	if err != nil || written.ID != record.Progress.ID {
		return nil
	}
	return tx.Book(name, rules.Recounted{Counters: written.Counters})
}

// Flies reports whether a live runner is in the middle of a turn of a name.
func (v *View) Flies(name string) bool {
	flight, _ := v.w.Store.Flight() // An unreadable one is the runner's to report.
	return flight != nil && flight.Name == name && flight.Step != "" && v.w.Store.Runner() != nil
}

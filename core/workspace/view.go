package workspace

import (
	"cmp"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/rules"
)

// View is what was in force at one moment.
type View struct {
	Defaults config.Defaults
	// InTurn is set while an agent, or its code, runs in this work tree.
	InTurn bool
	// doubts is set while an agent could be the author of an edit, be it one in another work tree.
	doubts bool
	// merging is set while files are held that a merge which is under way may have brought.
	merging bool

	w      *Workspace
	disk   map[string]onDisk
	ledger Ledger
	// moves is, by the path that disk gives it, where a misnamed file really is.
	moves map[string]string
	// news is what the user is told once those are moved.
	news []string
	// left is the files that disk leaves out, because their goals have ended.
	left []string
	// records is those that have changed, and are yet to be saved.
	records map[string]rules.Record
	// changed is set once ledger is this view's own copy.
	changed bool
}

func (w *Workspace) view(ledger Ledger, scan scanner) (*View, error) {
	disk, err := scan()
	if err != nil {
		return nil, err
	}
	if w.midSave(disk, ledger) {
		if len(w.Store.names(besideDir)) > 0 {
			w.Repo.AwaitCheckout() // Half a pull would be held.
		}
		time.Sleep(saveGrace)
		if disk, err = scan(); err != nil {
			return nil, err
		}
	}
	// A turn that begins between the two looks must not have its edits trusted.
	v := &View{w: w, disk: disk, ledger: ledger, InTurn: w.Store.InFlight() || w.doubts.Load() > 0}
	beside := w.Store.names(besideDir)
	v.doubts = v.InTurn || len(beside) > 0
	// Whether any other file is valid depends on the defaults.
	v.reconcile(checkpoint.ConfigFile)
	if err := v.parseDefaults(); err != nil {
		return nil, err
	}
	v.skipLeft()
	v.readMisnamed()
	v.readRenamed()
	for file := range v.disk {
		v.reconcile(file)
	}
	for file := range ledger.Files {
		v.reconcile(file)
	}
	if recent := len(beside) > 0 || ledger.NextMove > 0; recent && !v.InTurn {
		return v, v.takeBrought(beside)
	}
	return v, nil
}

func (v *View) parseDefaults() (err error) {
	defaults := v.accepted(checkpoint.ConfigFile)
	if v.w.inherited != nil {
		defaults = *v.w.inherited
	}
	v.Defaults, err = config.ParseDefaults(v.w.personal, defaults)
	return err
}

// saveGrace lets an editor finish a save.
const saveGrace = 60 * time.Millisecond

// midSave reports whether a file may be in the middle of being saved: one saved
// by renaming is gone for a moment, and one saved in place is cut short.
func (w *Workspace) midSave(disk map[string]onDisk, ledger Ledger) bool {
	if justMade := w.Linked() && len(ledger.Files) == 0; justMade {
		return false
	}
	for file, version := range ledger.Files {
		_, present := disk[file]
		if gone := !present && !version.Removing && version.LastSeen() != nil; gone && !w.lostProgress(NameOf(file)) {
			return true
		}
	}
	for file, found := range disk {
		if found.info != nil && time.Since(found.info.ModTime()).Abs() < saveGrace &&
			!same(found.content, ledger.Files[file].LastSeen()) {
			return true
		}
	}
	return false
}

// lostProgress reports whether a name's progress file has gone. No editor does that, but a merge that ends it does.
func (w *Workspace) lostProgress(name string) bool {
	record, _ := w.Store.Record(name) // One that cannot be read had no file.
	return hadFile(record) && w.read(ProgressPath(name), onDisk{}).content == nil
}

func (v *View) accepted(file string) config.File {
	return config.File{Path: file, Data: v.ledger.Files[file].Accepted}
}

// own makes the ledger safe to change: earlier views may still be reading it.
func (v *View) own() {
	if !v.changed {
		l := v.ledger
		v.ledger = Ledger{
			Files: copyOf(l.Files), Pending: copyOf(l.Pending), Shelved: copyOf(l.Shelved), SavedAs: copyOf(l.SavedAs),
			Left: copyOf(l.Left), NextMove: l.NextMove,
		}
		v.changed = true
	}
}

// copyOf is [maps.Clone], but never nil.
func copyOf[T any](original map[string]T) map[string]T {
	clone := make(map[string]T, len(original))
	maps.Copy(clone, original)
	return clone
}

// write replaces a user's file, in the work tree and in this view of it.
func (v *View) write(file string, content []byte) error {
	if err := v.w.write(file, content); err != nil {
		return err
	}
	v.forgetLeft(file)
	// The map is shared with the cache.
	v.disk = copyOf(v.disk)
	v.disk[file] = onDisk{content: content}
	return nil
}

func (v *View) setVersion(file string, version Version) {
	v.own()
	if version.Accepted == nil && !version.Differs && !version.Removing {
		delete(v.ledger.Files, file)
	} else {
		v.ledger.Files[file] = version
	}
}

func (v *View) save() error {
	if err := v.saveRecords(); err != nil || !v.changed {
		return err
	}
	if err := v.w.Store.saveLedger(v.ledger); err != nil {
		return err
	}
	v.w.cached, v.w.cachedAs, v.changed = v.ledger, v.w.Store.ledgerInfo(), false
	return v.finishRemovals()
}

// finishRemovals deletes the files of what has ended. The ledger says so first,
// so that a crash in between cannot bring a finished goal back to life.
func (v *View) finishRemovals() error {
	for file, version := range v.ledger.Files {
		if version.Removing {
			if err := v.w.write(file, nil); err != nil {
				return err
			}
			v.setVersion(file, Version{})
		}
	}
	return v.save()
}

// Validate says what would be wrong with a file if it had this content.
func (v *View) Validate(file string, content []byte) (err error) {
	if content == nil {
		return nil
	}
	if string(content) == unreadable {
		return cmp.Or[error](v.disk[file].problem, &config.Error{File: file, Message: "it is not text"})
	}
	parsed := config.File{Path: file, Data: content}
	switch path.Dir(file) {
	case GoalDir:
		_, err = v.Defaults.ParseGoal(parsed)
	case LoopDir:
		if _, err = v.Defaults.ParseLoop(parsed); v.disk[GoalPath(NameOf(file))].content != nil {
			return &config.Error{File: file, Message: "a goal has this name already: rename one of them"}
		}
	case PlanDir:
	default:
		_, err = config.ParseDefaults(v.w.personal, parsed)
		return err
	}
	if err != nil {
		return err
	}
	if proper := properPath(file); proper != file {
		taken := &config.Error{File: file, Message: "its name would be " + NameOf(proper) + ", which is taken: rename it"}
		return cmp.Or[error](v.screen(file, content), taken)
	}
	if badName := config.ValidName(NameOf(file)); badName != nil {
		return &config.Error{File: file, Message: badName.Error()}
	}
	return v.screen(file, content)
}

// Problem says what is wrong with a file as the work tree has it, if anything.
func (v *View) Problem(file string) error {
	if version := v.ledger.Files[file]; version.Differs {
		return v.Validate(file, version.Seen)
	}
	return nil
}

// Problems says, by path, what is wrong with each broken file.
func (v *View) Problems() map[string]error {
	problems := map[string]error{}
	for file, version := range v.ledger.Files {
		if !version.Differs {
			continue
		}
		if err := v.Problem(file); err != nil {
			problems[file] = err
		}
	}
	return problems
}

// Broken joins the problems of every file.
func (v *View) Broken() error {
	problems := v.Problems()
	var all []error
	for _, file := range slices.Sorted(maps.Keys(problems)) {
		all = append(all, problems[file])
	}
	return errors.Join(all...)
}

func (v *View) names(dir string) []string {
	var names []string
	for file, version := range v.ledger.Files {
		if version.Accepted != nil && strings.HasPrefix(file, dir) {
			names = append(names, NameOf(file))
		}
	}
	slices.Sort(names)
	return names
}

// GoalNames lists the goals in force.
func (v *View) GoalNames() []string { return v.names(GoalDir) }

// LoopNames lists the loops, schedules and reminders in force.
func (v *View) LoopNames() []string { return v.names(LoopDir) }

// Has reports whether a version of a file is in force.
func (v *View) Has(file string) bool { return v.accepted(file).Data != nil }

// OnDisk returns a file as the work tree has it, or nil.
func (v *View) OnDisk(file string) []byte { return v.disk[file].content }

// Accepted returns the version of a file that is in force, or nil.
func (v *View) Accepted(file string) []byte { return v.accepted(file).Data }

// PresentGoals lists the goals that have a file, in force or not.
func (v *View) PresentGoals() (names []string) {
	for file, version := range v.ledger.Files {
		if path.Dir(file) == GoalDir && !version.Removing {
			names = append(names, NameOf(file))
		}
	}
	slices.Sort(names)
	return names
}

// Unreadable says why a file was refused without being read, if it was.
func (v *View) Unreadable(file string) error { return v.disk[file].problem }

// HasFile reports whether a name has a file, in force or not. An accepted plan outlasts its goal, and does not count.
func (v *View) HasFile(name string) bool {
	there := func(file string) bool { return v.Has(file) || v.OnDisk(file) != nil }
	strayPlan := v.OnDisk(PlanPath(name)) != nil && !v.Has(PlanPath(name))
	return there(GoalPath(name)) || there(LoopPath(name)) || strayPlan
}

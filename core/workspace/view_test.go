package workspace

import (
	"testing"

	"goal/core/git"
	"goal/core/rules"
)

// Waiting out a save holds the lock, so a merge that ends a goal must not pass for one.
func TestMidSave(t *testing.T) {
	underway := rules.Record{Progress: rules.Progress{ID: "1"}, Basis: rules.Digest("progress")}
	for name, tc := range map[string]struct {
		record   rules.Record
		progress []byte
		want     bool
	}{
		"renamed by an editor":    {record: underway, progress: []byte("progress"), want: true},
		"renamed before it began": {want: true},
		"ended by a merge":        {record: underway},
	} {
		root := t.TempDir()
		w := &Workspace{Repo: &git.Repo{Root: root}, Store: NewStore(root)}
		if err := w.Store.saveRecord("a", tc.record); err != nil {
			t.Fatal(err)
		}
		if err := w.write(ProgressPath("a"), tc.progress); err != nil {
			t.Fatal(err)
		}
		ledger := Ledger{Files: map[string]Version{GoalPath("a"): {Accepted: []byte("objective = 'A'")}}}
		if got := w.midSave(nil, ledger); got != tc.want {
			t.Errorf("%s: %v, want %v", name, got, tc.want)
		}
	}
}

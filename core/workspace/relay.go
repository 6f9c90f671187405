package workspace

import "maps"

// EditByHand makes a change that was typed into a copy of a file, under the
// rules for typing it here. With inTurn it is taken as made during a turn.
func (v *View) EditByHand(file string, change Change, inTurn bool) error {
	content, err := change(v.OnDisk(file))
	if err != nil {
		// The copy here is broken, and only its version in force can take the change.
		if content, err = change(v.Accepted(file)); err != nil {
			return err
		}
	}
	if err := v.w.write(file, content); err != nil {
		return err
	}
	was := v.InTurn
	v.InTurn = was || inTurn
	v.disk = maps.Clone(v.disk) // The next view starts from this map.
	v.disk[file] = onDisk{content: content}
	v.reconcile(file)
	v.InTurn = was
	return nil
}

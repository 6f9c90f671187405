package rules

import "slices"

// JoinProgress settles a conflict between the file of the clone that works on a goal and
// that of a clone where someone only spoke to it, edited it or stopped it. It returns nil for any other.
func JoinProgress(working, other []byte) []byte {
	ours, err := DecodeProgress(working)
	theirs, theirsErr := DecodeProgress(other)
	if err != nil || theirsErr != nil || ours.ID != theirs.ID || ours.Outcome != nil || theirs.Turns > ours.Turns {
		return nil
	}
	if ended := theirs.Outcome; ended != nil && ended.Result == Cleared {
		ours = ours.Ended(*ended)
	} else if ended != nil || ours.Loop != nil {
		return nil
	}
	if news := theirs.SaidSince(ours); len(news) > 0 {
		ours.Said, ours.Claim = append(ours.Said, news...), ""
	}
	ours.Revision, ours.Counters = max(ours.Revision, theirs.Revision)+1, ours.AtLeast(theirs.Counters)
	joined, _ := ours.Encode() // What has just been decoded encodes.
	return joined
}

// SaidSince is what the user has said that an earlier version of the file lacks.
func (p Progress) SaidSince(earlier Progress) []string {
	return slices.DeleteFunc(slices.Clone(p.Said), func(said string) bool { return slices.Contains(earlier.Said, said) })
}

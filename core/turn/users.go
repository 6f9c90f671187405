package turn

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"goal/core/checkpoint"
	"goal/core/git"
	"goal/core/text"
)

// nameMended says what a scan has put right. A later scan no longer finds that.
func (l *landing) nameMended(mended checkpoint.Mended) {
	if len(mended.Restored) > 0 {
		l.remark("The turn deleted ignored files of yours, which have been put back: %s.", text.List(mended.Restored))
		l.tell("You deleted ignored files of the user's, which have been put back: %s. Leave them there.",
			text.List(mended.Restored))
	}
	if mended.Restashed {
		l.remark("The turn took entries out of your stash, and they have been put back.")
	}
	if len(mended.Unstashed) > 0 {
		l.remark(
			"What was stashed during the turn has been moved out of your stash. `git stash apply REF` brings it back: %s.",
			strings.Join(mended.Unstashed, ", "))
	}
	if mended.Restashed || len(mended.Unstashed) > 0 {
		l.tell("The stash is the user's, and is as it was before your turn. Do not use git stash.")
	}
	if rewritten := mended.Rewritten; rewritten != nil {
		what := "a secret in a message"
		if len(rewritten.Paths) > 0 {
			what = "what may not be committed of " + text.List(rewritten.Paths)
		}
		l.remark("The commits made during the turn were rewritten without %s. The originals are in %s.", what, rewritten.Ref)
		l.tell("Your commits were rewritten without %s. Leave committing to the runner.", what)
	}
	if len(mended.Published) > 0 {
		l.remark("Committed and pushed during the turn, though a checkpoint would have left it out: %s.",
			text.List(mended.Published))
	}
}

// nameTheRest says what became of the files that are not simply the turn's.
func (l *landing) nameTheRest(changes *checkpoint.Changes) error {
	if len(changes.Conceded) > 0 {
		conceded := text.List(changes.Conceded)
		l.emit.Notice("These changes are yours, and stay uncommitted: %s.", conceded)
		l.t.Closing = append(l.t.Closing, "Changes that the agent was not seen to make stay uncommitted: "+conceded+".")
	}
	if len(changes.Shared) > 0 {
		l.remark("You have uncommitted work in %s, so the checkpoint takes only the agent's lines.",
			text.List(changes.Shared))
	}
	byReason := map[string][]string{}
	for _, path := range slices.Sorted(maps.Keys(changes.LeftOut)) {
		reason := changes.LeftOut[path]
		byReason[reason] = append(byReason[reason], path)
	}
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		l.remark("Left out because %s: %s.", reason, text.List(byReason[reason]))
	}
	if undivided := changes.Undivided(); len(undivided) > 0 {
		l.t.Closing = append(l.t.Closing, "The agent's changes to "+text.List(undivided)+" are uncommitted, with yours.")
	}
	l.t.Stranded = changes.Stranded
	if len(changes.Stranded) > 0 {
		l.remark("No checkpoint can hold the work inside %s, since that is in another repository.",
			text.List(changes.Stranded))
	}
	if arrived := l.protectedOf(changes.Arrived()); len(arrived) > 0 {
		stand := "Protected, and changed by commits that the turn did not make, which stand: " + text.List(arrived) + "."
		l.remark("%s", stand)
		l.t.Closing = append(l.t.Closing, stand)
	}
	l.nameSecrets(changes.Secrets)
	return errors.Join(l.nameOverlap(changes), l.nameLosses(changes))
}

func (l *landing) protectedOf(paths []string) []string {
	isProtected := git.Matcher(l.flight.Protect)
	return slices.DeleteFunc(paths, func(path string) bool { return !isProtected(path) })
}

// mostSecrets bounds what is said of a file that is full of them.
const mostSecrets = 10

func (l *landing) nameSecrets(secrets []checkpoint.Secret) {
	for _, secret := range secrets[:min(len(secrets), mostSecrets)] {
		// The id is a digest of the secret, so it stays out of the commit.
		l.emit.Warn("A secret keeps a file out of the checkpoint: %s. If it is none: %s", secret, secret.AcceptCommand())
		l.t.Secrets = append(l.t.Secrets, secret.String())
	}
	if len(secrets) > 0 {
		l.tell("These files cannot be committed, and the goal cannot finish, while they hold a secret: %s. "+
			"Read it from the environment at run time, or use an obvious placeholder.", strings.Join(l.t.Secrets, "; "))
	}
}

func (l *landing) nameOverlap(changes *checkpoint.Changes) (err error) {
	if len(changes.Overlap) == 0 {
		return nil
	}
	l.t.Message.Saved, err = changes.SaveOverlap()
	overlap := fmt.Sprintf(
		"The agent changed lines of your uncommitted work in %s, and the checkpoint takes those lines. "+
			"Your version is in %s.",
		text.List(changes.Overlap),
		l.t.Message.Saved,
	)
	l.remark("%s", overlap)
	l.t.Closing = append(l.t.Closing, overlap)
	return err
}

// nameLosses says what of the user's is no longer on disk, and how to get it back.
func (l *landing) nameLosses(changes *checkpoint.Changes) error {
	l.nameReplaced(changes)
	wiped, ref, err := changes.SaveWiped()
	if err != nil {
		return err
	}
	if ref != "" {
		l.emit.Notice("Saved during the turn, and gone by its end: %s. If that was your work, `%s` brings it back.",
			text.List(wiped), git.RestoreCommand(ref))
	}
	if len(changes.Lost) == 0 {
		return nil
	}
	command, err := changes.Recovery()
	if command != "" {
		l.remark("The turn wiped out uncommitted work: %s. To get it back:\n  %s",
			text.List(changes.Lost), strings.ReplaceAll(command, "\n", "\n  "))
	}
	if gone := changes.Unrecoverable(); len(gone) > 0 {
		l.remark("The turn removed uncommitted files of which no copy could be kept: %s.", text.List(gone))
	}
	l.tell("You removed uncommitted work of the user's. Do not reset, stash or clean.")
	return err
}

// nameReplaced keeps out of the commit what concerns only this machine.
func (l *landing) nameReplaced(changes *checkpoint.Changes) {
	byCommand := map[string][]string{}
	for _, replaced := range changes.Replaced {
		command := replaced.Command(l.ws.Repo)
		byCommand[command] = append(byCommand[command], replaced.Path)
	}
	for _, command := range slices.Sorted(maps.Keys(byCommand)) {
		if paths := text.List(byCommand[command]); command == "" {
			l.emit.Warn("Overwritten or removed, and too large to have a copy: %s.", paths)
		} else {
			l.emit.Warn("Overwritten or removed since the turn began: %s. To get that back:\n  %s", paths, command)
		}
	}
}

// earlierWork is a sentence on where the user's uncommitted work was saved, if there was any.
func (l *landing) earlierWork() string {
	refs := l.flight.Baseline.Refs()
	if len(refs) == 0 {
		return ""
	}
	return " The uncommitted work from before and during the turn is in " + text.List(refs) + "."
}

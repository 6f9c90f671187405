package work

import (
	"goal/core/event"
	"goal/core/rules"
	"goal/core/workspace"
)

// keepFinding has a chat thread told what a tick found, unless the tick before found
// the same. announced is set for one that is news already.
func (k *tick) keepFinding(tx *workspace.Tx, reported string, announced bool) error {
	finding := rules.Finding(reported)
	if finding == "" {
		return nil
	}
	found, known := rules.Digest(k.loop.Progress.ID, finding), false
	err := tx.ChangeThread(k.loop.Thread(), func(t *workspace.Thread) {
		known = t.Found == found
		t.Found = found
	})
	if err != nil || known || announced {
		return err
	}
	return k.loops.keepNews(k.loop, event.News, reported)
}

// keepNews is for what belongs in a loop's chat thread, though it is not worth a notice.
func (w *Loops) keepNews(l *workspace.Loop, kind event.Kind, said string) error {
	e := event.Event{Time: w.now(), Kind: kind, Name: l.Name, Text: w.Pipeline.Redact(said)}
	return w.Pipeline.Workspace.Store.KeepNews(workspace.News{Event: e, Thread: l.Thread()})
}

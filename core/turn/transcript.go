package turn

import (
	"goal/core/event"
	"goal/core/workspace"
)

// recording returns a sink that also writes a transcript, and keeps from the
// screen what belongs only there.
func (p *Pipeline) recording(emit event.Sink, transcript *workspace.Log, number int) event.Sink {
	shown := emit.Shown()
	return func(e event.Event) {
		e.Time, e.Turn = p.Workspace.Clock.Now(), number
		e.Text, e.Tool = p.Redact(e.Text), p.Redact(e.Tool)
		transcript.Write(e)
		shown(e)
	}
}

// pruneEvery keeps a turn's cost from growing with the number of transcripts.
const pruneEvery = 8 << 20

func (p *Pipeline) closeTranscript(transcript *workspace.Log) {
	first := p.transcribed == 0
	p.transcribed += transcript.Close()
	if first || p.transcribed > pruneEvery {
		p.Workspace.Store.PruneTranscripts()
		p.transcribed = 1
	}
}

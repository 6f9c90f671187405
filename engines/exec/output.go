package exec

import (
	"bufio"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/armon/circbuf"

	"goal/plugins"
)

// lastWordsSize is how much of each stream an error quotes.
const lastWordsSize = 1 << 10

// output turns one of the command's streams into events, and keeps its tail.
type output struct {
	emit           func(plugins.Event)
	tail           *circbuf.Buffer
	reader, writer *os.File
	// endLine is written after the command exits. Reading up to it gets all the
	// output without waiting for a background process that holds the pipe open.
	endLine string
	done    chan struct{}
}

// open returns the file that the command writes to.
func (o *output) open() (*os.File, error) {
	var err error
	if o.tail, err = circbuf.NewBuffer(plugins.MaxResultText); err != nil {
		return nil, err
	}
	if o.reader, o.writer, err = os.Pipe(); err != nil {
		return nil, err
	}
	o.endLine, o.done = rand.Text()+"\n", make(chan struct{})
	go o.relay()
	return o.writer, nil
}

func (o *output) close() {
	_, _ = io.WriteString(o.writer, "\n"+o.endLine) // Failing that, relay ends with the pipe.
	_ = o.writer.Close()
	<-o.done
}

// relay emits each line, or as much of it as an event can hold.
func (o *output) relay() {
	defer close(o.done)
	defer o.reader.Close()
	lines := bufio.NewReaderSize(o, 2*plugins.MaxEventText)
	for midLine := false; ; {
		chunk, err := lines.ReadSlice('\n')
		if string(chunk) == o.endLine {
			return
		}
		_, _ = o.tail.Write(chunk) // A ring never fills.
		if !midLine {
			if text := strings.TrimRight(string(chunk), "\r\n"); text != "" {
				o.emit(plugins.Event{Kind: plugins.EventText, Text: text})
			}
		}
		if midLine = errors.Is(err, bufio.ErrBufferFull); err != nil && !midLine {
			return
		}
	}
}

// Read shows that a command is alive even while it writes no whole line.
func (o *output) Read(buffer []byte) (int, error) {
	n, err := o.reader.Read(buffer)
	o.emit(plugins.Event{Kind: plugins.EventAlive})
	return n, err
}

func (o *output) text() string {
	if o.tail == nil {
		return ""
	}
	return strings.TrimSpace(o.tail.String())
}

func lastWords(streams ...*output) string {
	var words strings.Builder
	for _, stream := range streams {
		if text := stream.text(); text != "" {
			words.WriteString("\n" + text[max(0, len(text)-lastWordsSize):])
		}
	}
	return words.String()
}

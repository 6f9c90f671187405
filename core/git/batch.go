package git

import (
	"bufio"
	"fmt"
	"io"
	"os"
)

// batch is the processes that read and write objects for a stretch of work. Each starts when it is first needed.
type batch struct{ reader, writer dialogue }

// Batched returns the same repository, in which reading or writing a file's version starts no process
// of its own. It is for one goroutine, until end is called.
func (r *Repo) Batched() (batched *Repo, end func()) {
	if r.batch != nil {
		return r, func() {}
	}
	b := &batch{
		reader: dialogue{command: r.git("cat-file", "--batch")},
		writer: dialogue{command: r.git("hash-object", "-w", "--no-filters", "--stdin-paths")},
	}
	batched = new(*r)
	batched.batch = b
	return batched, func() {
		b.reader.end()
		b.writer.end()
	}
}

// dialogue is a git process that answers each line of its input at once.
type dialogue struct {
	command *command
	// These are set while it runs.
	input, questions *os.File
	output           io.ReadCloser
	answers          *bufio.Reader
}

// ask returns the first line of the answer.
func (d *dialogue) ask(question string) (answer string, err error) {
	if d.answers == nil {
		d.input, d.questions, err = os.Pipe()
		if err != nil {
			return "", err
		}
		d.command.stdin = func() io.Reader { return d.input }
		d.output = d.command.with("GIT_FLUSH=1").pipe()
		d.answers = bufio.NewReader(d.output)
	}
	if _, err := fmt.Fprintln(d.questions, question); err != nil {
		return "", err
	}
	answer, err = d.answers.ReadString('\n')
	if err != nil {
		d.end()
		return "", err
	}
	return answer[:len(answer)-1], nil
}

func (d *dialogue) end() {
	if d.answers == nil {
		return
	}
	// Every answer that matters has been read.
	_ = d.questions.Close()
	_, _ = io.Copy(io.Discard, d.answers)
	_, _ = d.output.Close(), d.input.Close()
	d.answers = nil
}

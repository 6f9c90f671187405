package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"goal/cmd/view"
)

// readAnswer waits for a line from the terminal, or for a signal.
func readAnswer(ctx context.Context) (string, error) {
	type result struct {
		line string
		err  error
	}
	read := make(chan result, 1)
	go func() {
		// A terminal hands over one line a read.
		line := make([]byte, 4096)
		n, err := os.Stdin.Read(line)
		read <- result{strings.TrimSpace(string(line[:n])), err}
	}()
	select {
	case r := <-read:
		return r.line, r.err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

// offerCheck asks whether the project's test command is to be a goal's check.
func (a *console) offerCheck(ctx context.Context, check string) (bool, error) {
	view.Say(a.out, "This goal has no check, so no test has to pass before it is done.")
	for {
		fmt.Fprintf(a.out, "Use `%s` as its check? [Y/n] ", check)
		answer, err := readAnswer(ctx)
		if errors.Is(err, io.EOF) {
			err = interrupted()
		}
		if err != nil {
			view.Say(a.out, "\nNothing was set.")
			return false, err
		}
		switch strings.ToLower(answer) {
		case "", "y", "yes":
			return true, nil
		case "n", "no":
			return false, nil
		}
	}
}

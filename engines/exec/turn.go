package exec

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"goal/plugins"
)

// Exit statuses with a meaning of their own.
const (
	exitTryLater      = 75 // EX_TEMPFAIL of sysexits.h
	exitNotExecutable = 126
	exitNotFound      = 127
)

const maxReportSize = 1 << 20

func (e *engine) Turn(ctx context.Context, turn plugins.Turn, emit func(plugins.Event)) (plugins.Result, error) {
	private, err := os.MkdirTemp("", "goal-report-")
	if err != nil {
		return plugins.Result{}, setupFault(fmt.Sprintf("make room for the report: %v; check TMPDIR", err))
	}
	defer os.RemoveAll(private)
	reportPath := filepath.Join(private, "report.json")

	cmd := shellCommand(e.script)
	cmd.Dir = e.session.Dir
	cmd.Env = append(cmd.Environ(),
		"GOAL_NAME="+e.session.Name,
		"GOAL_TURN="+strconv.Itoa(turn.Number),
		"GOAL_REPORT="+reportPath,
		"GOAL_MODE="+string(e.session.Mode),
		"GOAL_MODEL="+e.session.Model,
	)
	stdout, stderr := &output{emit: emit}, &output{emit: emit}
	err = run(ctx, cmd, turn.Prompt, stdout, stderr)
	if ctx.Err() != nil {
		return plugins.Result{Text: stdout.text(), Interrupted: true}, nil
	}
	if err != nil {
		return plugins.Result{}, failure(err, lastWords(stdout, stderr))
	}
	report, err := readReport(reportPath)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		// Taken for no report, a question or a refusal could pass for a claim.
		return plugins.Result{}, fmt.Errorf("the report in GOAL_REPORT cannot be used: %w", err)
	}
	return plugins.Result{Report: report, Text: stdout.text()}, nil
}

// run returns when cmd has exited, its process group is dead and its output is read.
func run(ctx context.Context, cmd *exec.Cmd, prompt string, stdout, stderr *output) error {
	var err error
	if cmd.Stdout, err = stdout.open(); err != nil {
		return err
	}
	defer stdout.close()
	if cmd.Stderr, err = stderr.open(); err != nil {
		return err
	}
	defer stderr.close()
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() {
		_, _ = io.WriteString(stdin, prompt) // The command need not read it.
		_ = stdin.Close()
	}()
	defer endGroup(cmd.Process)
	defer context.AfterFunc(ctx, func() { endGroup(cmd.Process) })()
	return cmd.Wait()
}

func failure(err error, words string) error {
	exit, ran := errors.AsType[*exec.ExitError](err)
	if !ran {
		return setupFault(fmt.Sprintf("start the command of [engines.exec]: %v", err))
	}
	switch exit.ExitCode() {
	case exitTryLater:
		return &plugins.Fault{
			Kind:    plugins.FaultLimit,
			Message: fmt.Sprintf("the command reported a usage limit (%v)%s", exit, words),
		}
	case exitNotExecutable, exitNotFound:
		return setupFault(fmt.Sprintf("the shell could not run the command (%v); check [engines.exec]%s", exit, words))
	}
	return fmt.Errorf("the command failed (%w)%s", exit, words)
}

func readReport(path string) (*plugins.Report, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxReportSize {
		return nil, errors.New("it is not a plain file of at most 1 MiB")
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return plugins.ParseReport(data)
}

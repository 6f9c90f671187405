package integrate

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"goal/core/check"
	"goal/core/checkpoint"
	"goal/core/proc"
	"goal/core/rules"
	"goal/core/text"
	"goal/core/workspace"
)

var (
	// complaint matches a line by which a program says that it lacks something.
	complaint = regexp.MustCompile(`(?im)^.*(not found|no such file|no module named|does not exist|ENOENT|` +
		`(cannot|can't|could not|failed to|unable to) (find|open|resolve|load|read)).*$`)
	// litter is the ignored files that no check needs.
	litter = regexp.MustCompile(`(\.(DS_Store|log|py[co]|o|sw.|orig|bak|tmp|out)|cache|~)$`)
	digits = regexp.MustCompile(`\d+`)
)

// Compare stops a goal whose check fails in its new work tree for lack of something
// that the main checkout has. site is the work tree's. The check is run in the
// main checkout only where there is a sign of that, and never beside a turn.
func (f Furnishing) Compare(ctx context.Context, site check.Site, failure check.Failure, timeout time.Duration) error {
	lacking, err := f.lacking()
	if err != nil || !suspect(failure, lacking) || workspace.NewStore(f.Main.Dir).InFlight() {
		return err
	}
	site.Dir = f.Main.Root
	site.Scope.Env = []string{workspace.InsideVariable + "=" + f.Main.CommonDir}
	inMain, err := site.Run(ctx, proc.Command{Script: failure.Command, Dir: failure.Dir, Timeout: timeout})
	if err != nil || inMain.TimedOut {
		return err
	}
	mains := complaints(inMain.Output, f.Main.Root)
	isNew := func(line string) bool { return !slices.Contains(mains, line) }
	if inMain.ExitCode != 0 && !slices.ContainsFunc(complaints(failure.Output, f.Tree.Root), isNew) {
		return nil
	}
	said := fmt.Sprintf("the check `%s` can run in your checkout, but not in the goal's work tree.", failure.Command)
	if len(lacking) > 0 {
		said += " Only your checkout has " + text.List(lacking) + "."
	}
	return &rules.Stop{
		Reason: rules.NeedsPerson,
		Text:   strings.TrimSpace(said + "\n" + text.Clip(failure.Output, 2<<10)),
		Next: "list the ignored files that it needs in " + includeFile +
			", or give the goal a `setup` command, then `goal run`",
	}
}

// lacking lists the main checkout's ignored and untracked paths that the work tree has not got.
func (f Furnishing) lacking() ([]string, error) {
	status, err := f.Main.StatusWithIgnored()
	paths := status.Ignored
	for _, entry := range status.Entries {
		if entry.Untracked {
			paths = append(paths, entry.Path)
		}
	}
	return slices.DeleteFunc(paths, func(file string) bool {
		file = strings.TrimSuffix(file, "/")
		return checkpoint.IsOwn(file) || litter.MatchString(strings.TrimRight(file, "_")) || isPresent(f.Tree.Abs(file))
	}), err
}

// suspect reports whether a failure may be for lack of something. A directory,
// which is most often a build's output, counts only where it is named.
func suspect(failure check.Failure, lacking []string) bool {
	return complaint.MatchString(failure.Output) || slices.ContainsFunc(lacking, func(file string) bool {
		return !strings.HasSuffix(file, "/") || strings.Contains(failure.Command+failure.Output, path.Base(file))
	})
}

// complaints returns those of an output, without what differs from run to run.
func complaints(output, root string) []string {
	return complaint.FindAllString(digits.ReplaceAllString(strings.ReplaceAll(output, root, ""), ""), -1)
}

package agentio

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// shimCall is the call in a batch file that npm, pnpm or Yarn wrote: node and
// its flags, if the target is a script, then the target and all the arguments.
var shimCall = regexp.MustCompile(
	`(?:(?:"%_prog%"|node)((?: +-\S+)*) +)?"%(?:dp0%|~dp0)\\([^"%]*node_modules\\[^"%]+)" +%\*`)

// bypassShim makes cmd start what a package manager's batch file would start.
// Windows runs such a file with cmd.exe, which reads the arguments as a script:
// it would cut JSON at a "|" and run the rest.
func bypassShim(cmd *exec.Cmd) error {
	if !slices.Contains([]string{".cmd", ".bat"}, strings.ToLower(filepath.Ext(cmd.Path))) {
		return nil
	}
	shim, err := os.ReadFile(cmd.Path)
	if err != nil {
		return err
	}
	calls := shimCall.FindAllStringSubmatch(string(shim), -1)
	if len(calls) == 0 {
		if strings.ContainsAny(strings.Join(cmd.Args[1:], ""), "\"%!^&|<>\r\n") {
			return fmt.Errorf("the batch file %s would garble the agent's arguments; "+
				"set the engine's command to the program that it starts", cmd.Path)
		}
		return nil
	}
	call, dir := calls[len(calls)-1], filepath.Dir(cmd.Path)
	line := []string{filepath.Join(dir, filepath.FromSlash(strings.ReplaceAll(call[2], `\`, "/")))}
	if !strings.EqualFold(filepath.Ext(line[0]), ".exe") {
		node, err := nodeFor(dir)
		if err != nil {
			return err
		}
		line = slices.Concat([]string{node}, strings.Fields(call[1]), line)
	}
	cmd.Path, cmd.Args = line[0], append(line, cmd.Args[1:]...)
	return nil
}

// nodeFor chooses as a shim in dir does.
func nodeFor(dir string) (string, error) {
	if node, err := exec.LookPath(filepath.Join(dir, "node.exe")); err == nil {
		return node, nil
	}
	return exec.LookPath("node")
}

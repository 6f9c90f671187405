package workspace

import (
	"cmp"
	"slices"
	"strings"

	"goal/core/config"
	"goal/core/git"
	"goal/core/rules"
	"goal/core/tasks"
)

// relayTasks merges in what was edited in the main work tree since that was last done, or else since the fork.
func (w *Workspace) relayTasks(file *rules.TaskFile) error {
	users, _ := w.main.ReadTasks(file.Path) // One that cannot be read has no news.
	if users == "" || users == file.Relayed {
		return nil
	}
	if file.Relayed == "" {
		head, err := w.main.Repo.Head()
		if err != nil {
			return err
		}
		file.Relayed = cmp.Or(string(w.Repo.FileAtFork(head.Commit, file.Path)), users)
	}
	// A checkout may have other line ends than a commit.
	lf := strings.NewReplacer("\r\n", "\n").Replace
	merged, err := tasks.Merge(lf(file.Relayed), lf(file.Text), lf(users), w.Repo.Union)
	file.Relayed = users
	if err != nil || merged == lf(file.Text) {
		return err
	}
	if strings.Contains(file.Text, "\r\n") {
		merged = strings.ReplaceAll(merged, "\n", "\r\n")
	}
	file.Text = merged
	return w.writeTasks(file.Path, merged)
}

// settleTasks gives the task files of goals that git could not merge their versions, as where one
// side ticked a box and the other added a task beneath it. goals is the files of each side's goals.
func (w *Workspace) settleTasks(sides Sides, goals []map[string]fileSet, versions map[string]git.Blob) error {
	conflicts, err := w.Repo.Unmerged()
	conflicts = slices.DeleteFunc(conflicts, func(file string) bool { return ownerOf(file) != "" })
	if err != nil || len(conflicts) == 0 || len(sides.Bases) == 0 {
		return err
	}
	for _, side := range goals {
		for name, files := range side {
			// A broken goal follows nothing.
			goal, _ := config.Defaults{}.ParseGoal(config.File{Data: w.Repo.Content(files[GoalPath(name)])})
			file := goal.Tasks
			if _, settled := versions[file]; settled || !slices.Contains(conflicts, file) {
				continue
			}
			in := func(commit string) string { return string(w.Repo.FileAt(commit, file)) }
			if in(sides.Local) == "" || in(sides.Remote) == "" {
				continue
			}
			merged, err := tasks.Merge(in(sides.Bases[0]), in(sides.Local), in(sides.Remote), w.Repo.Union)
			if err == nil {
				versions[file], err = w.Repo.Store(file, []byte(merged))
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

package app

import (
	"path"
	"path/filepath"

	"goal/core/checkpoint"
	"goal/core/config"
	"goal/core/tasks"
	"goal/core/workspace"
)

// TaskFile returns a file's path from the root, if it is one of the project's
// that a goal can follow. It returns "" for one that no commit could hold.
func (a App) TaskFile(given string) string {
	resolved, err := filepath.Abs(given)
	if err == nil {
		resolved, err = filepath.EvalSymlinks(resolved)
	}
	file := a.ws.Repo.Folder(resolved)
	if err != nil || file == "" || checkpoint.IsOwn(file) {
		return ""
	}
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		if _, err := a.ws.Repo.Lstat(dir + "/.git"); err == nil || dir == ".git" {
			return ""
		}
	}
	if ignored, err := a.ws.Repo.Ignores(file); ignored || err != nil {
		return ""
	}
	return file
}

// FollowTasks is the changes that have a goal follow a task file.
func FollowTasks(file string) []workspace.Change {
	return []workspace.Change{
		workspace.SetKey(config.KeyObjective, config.Text("Do what "+file+" asks")),
		workspace.SetKey(config.KeyTasks, config.Text(file)),
	}
}

// tasksOf returns the boxes of a goal's task file as they are now.
func tasksOf(ws *workspace.Workspace, g *workspace.Goal) []tasks.Task {
	if g.Goal.Tasks == "" {
		return nil
	}
	file, _ := ws.ReadTasks(g.Goal.Tasks) // The goal's next step says what is wrong.
	return tasks.Parse(file).Tasks()
}

package workspace

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"goal/core/checkpoint"
	"goal/core/config"
)

// The directories of .goal/.
const (
	GoalDir     = checkpoint.Dir + "/goals"
	LoopDir     = checkpoint.Dir + "/loops"
	PlanDir     = checkpoint.Dir + "/plans"
	ProgressDir = checkpoint.Dir + "/progress"
)

// GoalPath is where a goal's file is, from the top of the work tree.
func GoalPath(name string) string { return GoalDir + "/" + name + ".toml" }

// LoopPath is where a loop's file is.
func LoopPath(name string) string { return LoopDir + "/" + name + ".toml" }

// PlanPath is where a goal's plan is.
func PlanPath(name string) string { return PlanDir + "/" + name + ".md" }

// ProgressPath is where a goal's or a loop's progress is.
func ProgressPath(name string) string { return ProgressDir + "/" + name + ".toml" }

// Paths lists every file that a name can have, and the directory of its words.
func Paths(name string) []string {
	return []string{GoalPath(name), LoopPath(name), PlanPath(name), ProgressPath(name), SaidPath(name)}
}

// NameOf is the goal or loop that a file belongs to.
func NameOf(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }

// coarsestClock is how long a file's time may fail to show that it changed again.
const coarsestClock = 2 * time.Second

// onDisk is a file as the work tree has it. Content is nil for no file.
type onDisk struct {
	content []byte
	// problem is set, and content is unreadable, for a file that was refused unread.
	problem error
	info    os.FileInfo
	readAt  time.Time
}

// unreadable equals no file that parses.
const unreadable = "\x00"

// fileCache keeps a turn's cost flat with many goal files.
type fileCache struct {
	mu    sync.Mutex
	files map[string]onDisk
}

// scanner returns every user's file by path.
type scanner func() (map[string]onDisk, error)

// rescan looks again only at a name's own files, and takes the rest from the last scan.
func (w *Workspace) rescan(name string) (map[string]onDisk, error) {
	w.files.mu.Lock()
	defer w.files.mu.Unlock()
	files := copyOf(w.files.files)
	for _, file := range []string{checkpoint.ConfigFile, GoalPath(name), LoopPath(name), PlanPath(name)} {
		if err := w.confined(path.Dir(file)); err != nil {
			return nil, err
		}
		files[file] = w.read(file, files[file])
		if files[file].content == nil {
			delete(files, file)
		}
	}
	w.files.files = files
	return files, nil
}

func (w *Workspace) scan() (map[string]onDisk, error) {
	w.files.mu.Lock()
	defer w.files.mu.Unlock()
	if err := w.confined(ProgressDir); err != nil {
		return nil, err
	}
	paths := append(make([]string, 0, len(w.files.files)+1), checkpoint.ConfigFile)
	for dir, extension := range map[string]string{GoalDir: ".toml", LoopDir: ".toml", PlanDir: ".md"} {
		if err := w.confined(dir); err != nil {
			return nil, err
		}
		entries, err := os.ReadDir(w.Repo.Abs(dir))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			if name := entry.Name(); strings.HasSuffix(name, extension) && !config.IsDropping(name) {
				paths = append(paths, dir+"/"+name)
			}
		}
	}
	files := make(map[string]onDisk, len(paths))
	for _, file := range paths {
		if found := w.read(file, w.files.files[file]); found.content != nil {
			files[file] = found
		}
	}
	w.files.files = files
	return files, nil
}

func (w *Workspace) read(file string, known onDisk) onDisk {
	abs := w.Repo.Abs(file)
	info, err := os.Lstat(abs)
	if sameFile(info, known.info) && known.readAt.Sub(info.ModTime()) > coarsestClock {
		return known
	}
	found := onDisk{info: info, readAt: time.Now()}
	if err == nil && !info.Mode().IsRegular() {
		err = errors.New("it is not a plain file: replace the link with the file itself")
	} else if err == nil {
		found.content, err = readBounded(abs)
	}
	if file == checkpoint.ConfigFile && len(found.content) == 0 {
		found.content = nil // It says nothing, and an agent's sandbox makes one to mount over.
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		found.content, found.problem = []byte(unreadable), &config.Error{File: file, Message: err.Error()}
	}
	return found
}

func readBounded(abs string) ([]byte, error) {
	file, err := os.Open(abs)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, config.MaxFileSize+1))
	if len(content) > config.MaxFileSize {
		return nil, errors.New("it is larger than 1 MiB: move the long text to a file of the project, and name that")
	}
	// The copy drops the slack of ReadAll's buffer, and is not nil for an empty file.
	return append([]byte{}, content...), err
}

// confined refuses a directory of .goal/ that leads somewhere else.
func (w *Workspace) confined(dir string) error {
	for ; dir != "."; dir = path.Dir(dir) {
		if info, err := os.Lstat(w.Repo.Abs(dir)); err == nil && !info.IsDir() {
			return &config.Error{File: dir, Message: "it is not a plain directory: replace the link with a directory"}
		}
	}
	return nil
}

// write replaces one of goal's own files, or removes it for nil content.
func (w *Workspace) write(file string, content []byte) error {
	if err := w.confined(path.Dir(file)); err != nil {
		return err
	}
	abs := w.Repo.Abs(file)
	if content == nil {
		if err := os.Remove(abs); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(abs), 0o777); err != nil {
		return err
	}
	return Replace(abs, content, 0o666)
}

// same tells an empty file from no file, which [bytes.Equal] does not.
func same(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }

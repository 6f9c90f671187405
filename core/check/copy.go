package check

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/otiai10/copy"

	"goal/core/git"
)

// What has more bytes or files than this is linked to, in place of being copied.
const mostBytesCopied, mostFilesCopied = 64 << 20, 5000

// Layout is what a copy of a project holds.
type Layout struct {
	Commit string
	// Extras are the work tree's. Those that serve are in the copy, and of the doubtful ones those in With.
	Extras Extras
	With   []string
	// Replaced are versions that take the place of the commit's. The zero blob removes a file.
	Replaced map[string]git.Blob
}

// Copy is a project in a temporary folder, where commands can run without touching the work tree.
type Copy struct {
	Root string

	repo *git.Repo
}

// NewCopy makes a copy, which the caller must remove. It lies outside the work tree,
// since tools look for modules and settings in every folder above their own.
func NewCopy(repo *git.Repo, layout Layout) (*Copy, error) {
	parent, err := os.MkdirTemp("", "goal-copy-")
	if err != nil {
		return nil, err
	}
	c := &Copy{Root: filepath.Join(parent, filepath.Base(repo.Root)), repo: repo}
	if err := c.fill(layout); err != nil {
		c.Remove()
		return nil, fmt.Errorf("copy the commit to check it alone: %w", err)
	}
	return c, nil
}

// Remove deletes the copy, and nothing that it links to.
func (c *Copy) Remove() {
	_ = os.RemoveAll(filepath.Dir(c.Root)) // What a check made read-only is left to the system's own clearing.
}

// Env keeps Python, whose environments point at the work tree, to the code in dir of the copy.
func (c *Copy) Env(dir string) []string {
	env := []string{"UV_NO_SYNC=1"}
	has := func(name string) bool { return c.has(path.Join(dir, name)) }
	if !has("pyproject.toml") && !has("setup.py") {
		return env
	}
	if has("src") {
		dir = path.Join(dir, "src")
	}
	paths := append([]string{c.abs(dir)}, filepath.SplitList(os.Getenv("PYTHONPATH"))...)
	return append(env, "PYTHONPATH="+strings.Join(paths, string(os.PathListSeparator)))
}

// redirected returns the variables that lead into some folders of the work tree, as an
// active virtual environment's do, made to lead into the copy's. env adds to goal's own.
func (c *Copy) redirected(env, folders []string) (changed []string) {
	values := map[string]string{}
	for _, variable := range slices.Concat(os.Environ(), env) {
		name, value, _ := strings.Cut(variable, "=")
		values[name] = value
	}
	for name, value := range values {
		paths := filepath.SplitList(value)
		for i, abs := range paths {
			rel, err := filepath.Rel(c.repo.Root, abs)
			holds := func(folder string) bool { return strings.HasPrefix(filepath.ToSlash(rel)+"/", folder+"/") }
			if err == nil && slices.ContainsFunc(folders, holds) {
				paths[i] = c.abs(rel)
			}
		}
		if !slices.Equal(paths, filepath.SplitList(value)) {
			changed = append(changed, name+"="+strings.Join(paths, string(os.PathListSeparator)))
		}
	}
	return changed
}

// serveAbsent serves those of some ignored files and folders that the copy does not have.
func (c *Copy) serveAbsent(files []string) error {
	root, err := os.OpenRoot(c.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range files {
		if !c.has(file) {
			err = errors.Join(err, c.serve(root, file, nil))
		}
	}
	return err
}

// lacksUnwritten lists what the copy lacks of the entries of build output that no turn wrote to,
// such as a tool that the user keeps in bin.
func (c *Copy) lacksUnwritten(products Products) (lacking []string) {
	for _, p := range products {
		if p.origin != built {
			continue
		}
		_ = c.eachEntry(p.Path, func(entry string) error { // No visit fails.
			isWritten := slices.ContainsFunc(p.Written, func(file string) bool {
				return file == p.Path || file == entry || strings.HasPrefix(file, entry+"/")
			})
			if isWritten || isCache(path.Base(entry)) || c.has(entry) {
				return nil
			}
			// A large folder would be linked, and so be built into.
			if info, err := c.repo.Lstat(entry); err == nil && (!info.IsDir() || c.isSmall(entry)) {
				lacking = append(lacking, entry)
			}
			return nil
		})
	}
	return lacking
}

func (c *Copy) has(file string) bool {
	_, err := os.Stat(c.abs(file))
	return err == nil
}

func (c *Copy) abs(file string) string { return filepath.Join(c.Root, filepath.FromSlash(file)) }

func (c *Copy) fill(layout Layout) error {
	if err := c.repo.Export(layout.Commit, c.Root); err != nil {
		return err
	}
	// No link that the commit holds may lead a removal out of the copy.
	root, err := os.OpenRoot(c.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range layout.Extras.Serving {
		if err := c.serve(root, file, layout.Extras.Agents); err != nil {
			return err
		}
	}
	// In order, so that a folder comes before what is in it.
	brought := map[string]bool{}
	for _, file := range slices.Sorted(slices.Values(layout.With)) {
		if slices.ContainsFunc(slices.Collect(git.Parents(file)), func(dir string) bool { return brought[dir] }) {
			continue
		}
		brought[file] = true
		if err := c.bring(root, file, !c.isSmall(file)); err != nil {
			return err
		}
	}
	present := map[string]git.Blob{}
	for file, version := range layout.Replaced {
		if version != (git.Blob{}) {
			present[file] = version
		} else if err := root.RemoveAll(file); err != nil {
			return err
		}
	}
	if len(present) == 0 {
		return nil
	}
	return c.repo.WriteTo(c.Root, present)
}

// serve makes an ignored file or folder available in the copy, except for some files in it.
func (c *Copy) serve(root *os.Root, file string, except []string) error {
	info, err := c.repo.Lstat(file)
	if err != nil || slices.Contains(except, file) {
		return nil
	}
	from := originOf(c.repo, file)
	holdsException := slices.ContainsFunc(except, func(other string) bool { return strings.HasPrefix(other, file+"/") })
	switch {
	case info.IsDir() && from == installed:
		return c.linkEntries(root, file)
	case holdsException:
		return c.eachEntry(file, func(entry string) error { return c.serve(root, entry, except) })
	case c.isSmall(file):
		return c.bring(root, file, false)
	case from == built:
		return nil // Through a link, a build of the copy would pass for one of the work tree.
	}
	return c.bring(root, file, true)
}

// linkEntries links what is in a folder of dependencies, and not the folder itself. Then emptying it
// harms nothing, and a relative link to a package of the project leads to the copy's.
func (c *Copy) linkEntries(root *os.Root, dir string) error {
	return c.eachEntry(dir, func(entry string) error {
		if info, err := c.repo.Lstat(entry); err == nil && info.IsDir() && path.Base(entry)[0] == '@' {
			return c.linkEntries(root, entry)
		}
		return c.bring(root, entry, true)
	})
}

func (c *Copy) eachEntry(dir string, visit func(entry string) error) error {
	entries, _ := os.ReadDir(c.repo.Abs(dir)) // What cannot be read serves no check.
	for _, entry := range entries {
		if err := visit(path.Join(dir, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

// bring makes a path of the copy what it is in the work tree, which may be nothing.
func (c *Copy) bring(root *os.Root, file string, link bool) error {
	info, missing := c.repo.Lstat(file)
	if err := root.RemoveAll(file); missing != nil {
		return nil
	} else if err != nil {
		return err
	}
	if err := root.MkdirAll(path.Dir(file), 0o755); err != nil {
		return err
	}
	if link && info.Mode()&fs.ModeSymlink == 0 {
		return root.Symlink(c.repo.Abs(file), file)
	}
	// With its own times, build output is older than the files checked out, and so is built again.
	err := copy.Copy(c.repo.Abs(file), c.abs(file), copy.Options{
		PreserveTimes: true,
		Skip: func(info fs.FileInfo, _, _ string) (bool, error) {
			return info.Mode()&fs.ModeType&^(fs.ModeDir|fs.ModeSymlink) != 0, nil
		},
	})
	if errors.Is(err, fs.ErrPermission) {
		return nil // A check could not read it either.
	}
	return err
}

func (c *Copy) isSmall(file string) bool {
	var size, files int64
	return filepath.WalkDir(c.repo.Abs(file), func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil
		}
		if info, err := entry.Info(); err == nil {
			size += info.Size()
		}
		files++
		if size > mostBytesCopied || files > mostFilesCopied {
			return errors.New("too large")
		}
		return nil
	}) == nil
}

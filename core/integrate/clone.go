package integrate

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// largestScript bounds the files that are searched for the main checkout's path.
const largestScript = 1 << 20

// cloner copies files of the main checkout so that none leads back to it. They
// are never hard links, through which a write would reach the original.
type cloner struct {
	main, tree string
	mention    *regexp.Regexp
}

func newCloner(main, tree string) cloner {
	return cloner{main: main, tree: tree, mention: regexp.MustCompile(regexp.QuoteMeta(main) + `([^\w.-]|$)`)}
}

func (c cloner) clone(ctx context.Context, from, to string) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(2 * runtime.NumCPU())
	group.Go(func() error { return c.cloneAny(ctx, group, from, to) })
	return group.Wait()
}

func (c cloner) cloneAny(ctx context.Context, group *errgroup.Group, from, to string) error {
	info, err := os.Lstat(from)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, fs.ErrNotExist):
		return nil // A tool at work in the main checkout has removed it.
	case err != nil:
		return err
	case info.IsDir():
		return c.cloneDir(ctx, group, from, to, info)
	case info.Mode()&fs.ModeSymlink != 0:
		return c.cloneLink(from, to)
	case !info.Mode().IsRegular():
		return nil // A socket or a pipe belongs to the process that made it.
	case mayNameCheckout(from) && info.Size() <= largestScript:
		return c.cloneScript(from, to, info)
	}
	return cloneFile(from, to, info)
}

func (c cloner) cloneDir(ctx context.Context, group *errgroup.Group, from, to string, info fs.FileInfo) error {
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	if err := os.Mkdir(to, info.Mode().Perm()|0o700); err != nil {
		return err
	}
	for _, entry := range entries {
		clone := func() error {
			return c.cloneAny(ctx, group, filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name()))
		}
		if entry.IsDir() && group.TryGo(clone) {
			continue
		}
		if err := clone(); err != nil {
			return err
		}
	}
	return nil
}

// cloneLink has a link into the main checkout lead into the work tree, and any other where it led before.
func (c cloner) cloneLink(from, to string) error {
	target, err := os.Readlink(from)
	if err != nil {
		return err
	}
	full := target
	if !filepath.IsAbs(target) {
		full = filepath.Join(filepath.Dir(from), target)
	}
	rel, inside := within(c.main, full)
	if !inside {
		// It may lead back through another link, as those of `npm link` do.
		if resolved, err := filepath.EvalSymlinks(full); err == nil {
			rel, inside = within(c.main, resolved)
		}
	}
	if !inside {
		return os.Symlink(full, to)
	}
	if target, err = filepath.Rel(filepath.Dir(from), filepath.Join(c.main, rel)); err != nil {
		return err
	}
	return os.Symlink(target, to)
}

// mayNameCheckout picks the files in which installers write absolute paths:
// launchers, and the records of editable installs.
func mayNameCheckout(file string) bool {
	dir, name := filepath.Base(filepath.Dir(file)), filepath.Base(file)
	return slices.Contains([]string{"bin", ".bin", "Scripts", "site-packages"}, dir) ||
		name == "pyvenv.cfg" || name == "direct_url.json"
}

func (c cloner) cloneScript(from, to string, info fs.FileInfo) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if bytes.IndexByte(content, 0) >= 0 || !c.mention.Match(content) {
		return cloneFile(from, to, info)
	}
	content = c.mention.ReplaceAll(content, []byte(strings.ReplaceAll(c.tree, "$", "$$")+"$1"))
	return os.WriteFile(to, content, info.Mode().Perm())
}

// copyFile shares the file's blocks where Linux can. It keeps the time, which compiled caches go by.
func copyFile(from, to string, info fs.FileInfo) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.CopyN(target, source, info.Size())
	return errors.Join(err, target.Close(), os.Chtimes(to, time.Time{}, info.ModTime()))
}

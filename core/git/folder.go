package git

import "path/filepath"

// Folder returns a directory's path from the top of the work tree, or "" for the top or one outside it.
func (r *Repo) Folder(dir string) string {
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return ""
	}
	folder, err := filepath.Rel(r.Root, resolved)
	if err != nil || folder == "." || !filepath.IsLocal(folder) {
		return ""
	}
	return filepath.ToSlash(folder)
}

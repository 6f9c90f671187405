package git

// Filtered returns the paths that git stores through a filter, and so may not give back as they were.
// Git LFS does give them back.
func (r *Repo) Filtered(paths []string) (filtered []string, err error) {
	if len(paths) == 0 {
		return nil, nil
	}
	records, err := r.git("check-attr", "-z", "--stdin", "filter").reading(joinZ(paths)).records()
	for ; len(records) >= 3; records = records[3:] {
		if filter := records[2]; filter != "unspecified" && filter != "unset" && filter != "lfs" {
			filtered = append(filtered, records[0])
		}
	}
	return filtered, err
}

// InLFS reports whether path is stored by Git LFS.
func (r *Repo) InLFS(path string) bool {
	records, err := r.git("check-attr", "-z", "filter", "--", path).records()
	return err == nil && len(records) == 3 && records[2] == "lfs" &&
		r.Config("filter.lfs.clean")+r.Config("filter.lfs.process") != ""
}

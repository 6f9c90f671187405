//go:build !darwin

package integrate

import "io/fs"

func cloneFile(from, to string, info fs.FileInfo) error { return copyFile(from, to, info) }

//go:build !linux

package proc

import "slices"

func ownImage(path string) string { return path }

func (w *ward) hasOrphans() bool {
	table, err := processes()
	return err != nil || slices.ContainsFunc(table, w.isOrphan)
}

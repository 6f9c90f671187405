package view

import "os"

// inForeground is always true, since a console has no background jobs.
func inForeground(*os.File) bool { return true }

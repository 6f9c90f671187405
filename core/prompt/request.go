package prompt

// Request is the pull request that a goal's work goes into.
type Request struct {
	// Open is set once it exists, with its title and description.
	Open bool
	Asks []Ask
}

// Ask is something that a round must deal with.
type Ask struct {
	Number int
	Text   string
}

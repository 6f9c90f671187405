package workspace

// Listing is the mode and content id of each file that a loop is on, by path.
type Listing map[string]string

// Listing returns the files as a loop's last tick found them, or nil.
func (s *Store) Listing(name string) (Listing, error) {
	return read[Listing](s.path("listings", name+".json"))
}

// SaveListing replaces a loop's listing.
func (s *Store) SaveListing(name string, l Listing) error {
	return write(s.path("listings", name+".json"), l)
}

// DropListing forgets a loop's listing.
func (s *Store) DropListing(name string) error { return remove(s.path("listings", name+".json")) }

package state

import (
	"bufio"
	"os"
)

// JournalStart returns the journal's first line, by which a reader can tell that
// it was started again. It is empty until there is one.
func (s *Store) JournalStart() string {
	file, err := os.Open(s.path("journal.jsonl"))
	if err != nil {
		return ""
	}
	defer file.Close()
	line, err := bufio.NewReader(file).ReadString('\n')
	if err != nil {
		return ""
	}
	return line
}

package proc

import (
	"fmt"
	"slices"
	"strings"
)

// excerpt is a writer that keeps the head and the tail of a stream of any length.
type excerpt struct {
	limit      int
	head, tail []byte
	total      int64
}

func (e *excerpt) Write(data []byte) (int, error) {
	e.total += int64(len(data))
	taken := min(len(data), e.limit/2-len(e.head))
	e.head = append(e.head, data[:taken]...)
	e.tail = append(e.tail, last(data[taken:], e.limit)...)
	if len(e.tail) > e.limit {
		e.tail = append(e.tail[:0], last(e.tail, e.limit-e.limit/2)...)
	}
	return len(data), nil
}

// String is valid UTF-8 of at most limit bytes.
func (e *excerpt) String() string {
	if e.total <= int64(e.limit) {
		return readable(slices.Concat(e.head, e.tail))
	}
	room := e.limit - len(gap(e.total))
	if room <= 0 {
		return readable(last(e.tail, e.limit))
	}
	head, tail := e.head[:room/2], last(e.tail, room-room/2)
	return readable(head) + gap(e.total-int64(room)) + readable(tail)
}

func gap(size int64) string { return fmt.Sprintf("\n[... %d bytes left out ...]\n", size) }

func last(data []byte, size int) []byte { return data[max(0, len(data)-size):] }

// readable marks invalid bytes with a single one, so that the text never grows.
func readable(data []byte) string { return strings.ToValidUTF8(string(data), "?") }

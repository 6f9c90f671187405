package forge

import (
	"context"
	"slices"
	"strings"
	"time"
)

// Thread is where a remark was made. The zero value is the request's own conversation.
type Thread struct {
	Path string
	// Line is negative for a line of the old file.
	Line int
	// Root is the comment that began the thread, where the forge goes by that.
	Root int64
}

// Remark is a comment, or the text of a review.
type Remark struct {
	// ID is unique within a request, and has no space in it.
	ID           string
	Author, Text string
	Thread       Thread
	Time         time.Time

	// byApp marks an account such as CI's own, which the forge lists with no access.
	byApp bool
}

// An answer begins with a line that the forge does not show, and that names what it
// answers. So the forge itself remembers, whichever clone asks and wherever one was killed.
const markStart, markEnd = "<!-- goal answers: ", " -->"

// answers returns the ids that a remark answers. One that only quotes an answer has none.
func (r Remark) answers() []string {
	first, _, _ := strings.Cut(r.Text, "\n")
	ids, marked := strings.CutPrefix(strings.TrimSpace(first), markStart)
	if !marked {
		return nil
	}
	return strings.Fields(strings.TrimSuffix(ids, markEnd))
}

// Unanswered returns, oldest first, what people with write access have said and goal has not answered.
func (c *Client) Unanswered(ctx context.Context, number int) ([]Remark, error) {
	all, err := c.driver.remarks(ctx, number)
	if err != nil {
		return nil, failed("read the comments", err)
	}
	writers := writers{driver: c.driver, known: map[string]bool{}}
	answered, err := writers.answered(ctx, all)
	if err != nil {
		return nil, err
	}
	var open []Remark
	for _, remark := range all {
		isAnswer := len(remark.answers()) > 0
		if isAnswer || answered[remark.ID] || remark.byApp || strings.TrimSpace(remark.Text) == "" {
			continue
		}
		may, err := writers.has(ctx, remark.Author)
		if err != nil {
			return nil, err
		}
		if may {
			open = append(open, remark)
		}
	}
	slices.SortStableFunc(open, func(a, b Remark) int { return a.Time.Compare(b.Time) })
	return open, nil
}

// Answer is a reply to what was said, or what failed, in one thread.
type Answer struct {
	// To has the ids of the remarks, or any other word that tells this answer from the rest.
	To     []string
	Thread Thread
	Text   string
}

// Answer posts each answer that is not there yet.
func (c *Client) Answer(ctx context.Context, number int, answers []Answer) error {
	all, err := c.driver.remarks(ctx, number)
	if err != nil {
		return failed("read the comments", err)
	}
	answered, err := writers{driver: c.driver, known: map[string]bool{}}.answered(ctx, all)
	if err != nil {
		return err
	}
	for _, answer := range answers {
		if !slices.ContainsFunc(answer.To, func(id string) bool { return !answered[id] }) {
			continue
		}
		mark := markStart + strings.Join(answer.To, " ") + markEnd + "\n\n"
		body := mark + fit(answer.Text, bodyLimit-len(mark), prose)
		err := c.driver.post(ctx, number, answer.Thread, body)
		if answer.Thread != (Thread{}) && refusedWith(err, threadGone...) {
			err = c.driver.post(ctx, number, Thread{}, body)
		}
		if err != nil {
			return failed("answer on the pull request", err)
		}
	}
	return nil
}

// writers asks once for each user, and lasts for one reading, since access can be taken away.
type writers struct {
	driver driver
	known  map[string]bool
}

func (w writers) has(ctx context.Context, user string) (bool, error) {
	may, asked := w.known[user]
	if asked || user == "" {
		return may, nil
	}
	may, err := w.driver.mayWrite(ctx, user)
	w.known[user] = may
	return may, failed("find out whether "+user+" has write access", err)
}

// answered takes no stranger's word that a remark has been dealt with.
func (w writers) answered(ctx context.Context, all []Remark) (map[string]bool, error) {
	answered := map[string]bool{}
	for _, remark := range all {
		ids, trusted := remark.answers(), remark.byApp
		if len(ids) > 0 && !trusted {
			var err error
			if trusted, err = w.has(ctx, remark.Author); err != nil {
				return nil, err
			}
		}
		for _, id := range ids {
			answered[id] = answered[id] || trusted
		}
	}
	return answered, nil
}

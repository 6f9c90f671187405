// Package forge opens pull requests on GitHub and Gitea, reads what has happened
// to them and answers their reviewers. It can neither merge nor close one.
package forge

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Phase is how far a request has come.
type Phase string

// The phases of a request.
const (
	Open   Phase = "open"
	Merged Phase = "merged"
	Closed Phase = "closed"
)

// Request is a pull request. It holds nothing that its author wrote, who may be anyone.
type Request struct {
	Number int
	URL    string
	Phase  Phase
	// Branch is to be merged into Base, and was at Head when the forge last looked.
	Branch, Base, Head string
	// Fork says that Branch is in another repository.
	Fork bool
	// NeedsBase says that the forge will not merge it until Base is merged into Branch.
	// MayConflict is Gitea's word for a conflict, which it also uses while it looks for one.
	NeedsBase, MayConflict bool
}

// Draft is a request to open.
type Draft struct {
	Branch, Base string
	// Title and Description are an agent's, and Evidence is shown word for word.
	Title, Description, Evidence string
}

// driver is what differs between forges.
type driver interface {
	// find returns the request for a branch, in any phase, or nil.
	find(ctx context.Context, branch, base string) (*Request, error)
	create(ctx context.Context, branch, base, title, body string) (Request, error)
	request(ctx context.Context, number int) (Request, error)
	// jobs returns the latest result of each job for a commit.
	jobs(ctx context.Context, commit string) ([]Job, error)
	// log returns "" for a job whose log the forge does not have.
	log(ctx context.Context, commit string, job Job) (string, error)
	// remarks returns what everyone has said.
	remarks(ctx context.Context, number int) ([]Remark, error)
	mayWrite(ctx context.Context, user string) (bool, error)
	post(ctx context.Context, number int, thread Thread, body string) error
}

// Client is one repository on a forge. It is safe for concurrent use.
type Client struct{ driver driver }

// Connect prepares a client, and sends nothing yet.
func Connect(at Address, token Token, now func() time.Time) (*Client, error) {
	client := &http.Client{Transport: newTransport(at, token, now)}
	if at.Kind == Gitea {
		return &Client{&giteaDriver{at: at, http: client}}, nil
	}
	driver, err := newGitHub(at, client)
	return &Client{driver}, err
}

// Open returns the request for a draft's branch, and opens one only if there has never been any.
func (c *Client) Open(ctx context.Context, d Draft) (Request, error) {
	found, err := c.driver.find(ctx, d.Branch, d.Base)
	if err != nil {
		return Request{}, failed("look for the pull request", err)
	}
	if found != nil {
		return *found, nil
	}
	made, err := c.driver.create(ctx, d.Branch, d.Base, d.title(), d.body())
	if err == nil {
		return made, nil
	}
	// Another clone may have been first, or only the answer was lost.
	if found, _ := c.driver.find(ctx, d.Branch, d.Base); found != nil {
		return *found, nil
	}
	return Request{}, failed("open a pull request", err)
}

// Admits fails for a token that the forge does not accept.
func (c *Client) Admits(ctx context.Context, branch, base string) error {
	_, err := c.driver.find(ctx, branch, base)
	return failed("look for the pull request", err)
}

// Request returns a request by its number.
func (c *Client) Request(ctx context.Context, number int) (Request, error) {
	request, err := c.driver.request(ctx, number)
	return request, failed(fmt.Sprintf("read pull request #%d", number), err)
}

// Verdict is how a job of CI stands.
type Verdict string

// The verdicts. A job that was cancelled, or awaits someone's approval, is pending.
const (
	Passed  Verdict = "passed"
	Failed  Verdict = "failed"
	Pending Verdict = "pending"
)

// verdictOf reads the words that both forges use.
func verdictOf(state string) Verdict {
	switch state {
	case "success", "neutral", "skipped", "warning":
		return Passed
	case "failure", "error", "timed_out":
		return Failed
	default:
		return Pending
	}
}

// Job is one result of CI.
type Job struct {
	Name    string
	Verdict Verdict
	// Summary is what the job itself reported.
	Summary, URL string

	// id is set for a job of GitHub Actions.
	id int64
}

// Jobs returns the latest result of each job for exactly this commit.
func (c *Client) Jobs(ctx context.Context, commit string) ([]Job, error) {
	jobs, err := c.driver.jobs(ctx, commit)
	slices.SortStableFunc(jobs, func(a, b Job) int { return strings.Compare(a.Name, b.Name) })
	return jobs, failed("read the results of CI", err)
}

// Log returns the end of a job's log, or "" where the forge does not give it.
func (c *Client) Log(ctx context.Context, commit string, job Job) (string, error) {
	log, err := c.driver.log(ctx, commit, job)
	if refusedWith(err, http.StatusForbidden, http.StatusNotFound, http.StatusGone) {
		return "", nil
	}
	return endOfLog(log), failed("read the log of a job", err)
}

// pages collects a list, from page 1 until fetch says that there is no more.
func pages[T any](fetch func(page int) (items []T, more bool, err error)) ([]T, error) {
	const mostPages = 200
	var all []T
	for page := 1; page <= mostPages; page++ {
		items, more, err := fetch(page)
		if err != nil {
			return nil, err
		}
		all = append(all, items...)
		if !more || len(items) == 0 {
			return all, nil
		}
	}
	return nil, errors.New("the forge's list does not end")
}

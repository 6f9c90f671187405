package forge

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"
)

// Unavailable is a failure that waiting may mend: a rate limit, a 5xx or no answer.
type Unavailable struct {
	Reason string
	// Until is when the forge said to come back, or zero if it did not.
	Until time.Time
}

func (e *Unavailable) Error() string { return e.Reason }

// Refusal is a failure that a person must mend.
type Refusal struct {
	Status int
	// Said is the forge's own explanation.
	Said string

	at    Address
	token string
}

func (e *Refusal) Error() string {
	host := hostOf(e.at.API)
	switch e.Status {
	case http.StatusUnauthorized:
		return fmt.Sprintf("%s does not accept %s: replace it with a valid one", host, e.token)
	case http.StatusForbidden:
		return fmt.Sprintf("%s lacks a permission on %s (%s): it needs %s", e.token, host, e.Said, e.at.Kind.permissions())
	case http.StatusNotFound:
		return fmt.Sprintf("%s has no such thing in %s/%s, or %s may not see it: check both",
			host, e.at.Owner, e.at.Name, e.token)
	default:
		return fmt.Sprintf("%s refused with status %d: %s", host, e.Status, e.Said)
	}
}

func (k Kind) permissions() string {
	if k == Gitea {
		return "write:repository, write:issue and read:organization"
	}
	return "to write pull requests, and to read checks, commit statuses and actions"
}

// threadGone is how forges refuse a reply to a comment that was deleted.
var threadGone = []int{http.StatusNotFound, http.StatusUnprocessableEntity}

func refusedWith(err error, statuses ...int) bool {
	refusal, is := errors.AsType[*Refusal](err)
	return is && slices.Contains(statuses, refusal.Status)
}

// failed names the step, and drops the method and URL that net/http wraps a cause in.
func failed(step string, err error) error {
	if err == nil {
		return nil
	}
	if refusal, is := errors.AsType[*Refusal](err); is {
		err = refusal
	}
	if unavailable, is := errors.AsType[*Unavailable](err); is {
		err = unavailable
	}
	return fmt.Errorf("could not %s: %w", step, err)
}

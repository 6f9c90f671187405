package integrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"goal/core/config"
	"goal/core/forge"
	"goal/core/git"
	"goal/core/rules"
	"goal/core/text"
	"goal/core/workspace"
)

const (
	// A request is looked at soon after a push, and less often the longer nothing happens.
	firstLook, rarestLook = 30 * time.Second, 5 * time.Minute
	// forgeRetries is how many failures in a row any run waits out, with waits that double from firstRetry.
	forgeRetries = 4
)

// Reviews follows the pull requests of a run, and of the runs in its goals' work trees.
type Reviews struct {
	ws *workspace.Workspace

	// delivers is set once the run has met a goal with a pull request.
	delivers atomic.Bool

	connecting sync.Mutex
	client     *forge.Client

	mu sync.Mutex
	// outlooks is by goal id.
	outlooks map[string]Outlook
}

// Outlook is how a request stood when it was last looked at.
type Outlook struct {
	// Due is set while there is something for [Delivery.Step] to do.
	Due bool
	// Ended is empty while the request is open.
	Ended forge.Phase
	// Next is when to look again.
	Next time.Time
	// Trouble is why the last try failed, and Retry says that the next is worth waiting for.
	Trouble *rules.Stop
	Retry   bool

	pause    time.Duration
	failures int
}

// NewReviews reaches no forge until a goal needs one.
func NewReviews(ws *workspace.Workspace) *Reviews {
	return &Reviews{ws: ws, outlooks: map[string]Outlook{}}
}

// Meet notes the goals of a view, for [Reviews.HiddenTokens].
func (r *Reviews) Meet(v *workspace.View) {
	isSet := func(variable string) bool { return os.Getenv(variable) != "" }
	delivers := func(name string) bool {
		g, _ := v.Goal(name) // A broken one delivers nothing.
		return g != nil && (g.Goal.Deliver == config.DeliverPR || g.Progress.Request != nil)
	}
	if slices.ContainsFunc(forge.TokenVariables, isSet) && slices.ContainsFunc(v.GoalNames(), delivers) {
		r.delivers.Store(true)
	}
}

// HiddenTokens names the variables that a run keeps to itself once it has a pull request to deliver.
// In any other run they are there for the agent or a check, which may well use gh. It is empty on nil.
func (r *Reviews) HiddenTokens() []string {
	if r == nil || !r.delivers.Load() {
		return nil
	}
	return forge.TokenVariables
}

func (r *Reviews) remote() (string, error) {
	name := r.ws.Repo.RemoteFor(SharedBranch(r.ws.Repo))
	if name == "" {
		return "", rules.Stopf(rules.Invalid, "a pull request needs a remote: add one with `git remote add origin URL`")
	}
	return name, nil
}

func (r *Reviews) address() (forge.Address, error) {
	remote, err := r.remote()
	if err != nil {
		return forge.Address{}, err
	}
	url, err := r.ws.Repo.PushURL(remote)
	if err != nil {
		return forge.Address{}, err
	}
	return forge.Locate(url, os.Getenv)
}

func (r *Reviews) connect(ctx context.Context) (*forge.Client, error) {
	r.delivers.Store(true)
	r.connecting.Lock()
	defer r.connecting.Unlock()
	if r.client != nil {
		return r.client, nil
	}
	at, err := r.address()
	if err != nil {
		return nil, rules.Stopf(rules.Invalid, "%v", err)
	}
	if err := r.pin(at); err != nil {
		return nil, err
	}
	token, err := forge.FindToken(ctx, at, os.Getenv)
	if err != nil {
		return nil, rules.Stopf(rules.Invalid, "%v", err)
	}
	r.client, err = forge.Connect(at, token, r.ws.Clock.Now)
	return r.client, err
}

// pin keeps Gitea's token to the server that it was first sent to, since an agent can change a remote's URL.
func (r *Reviews) pin(at forge.Address) error {
	if at.Kind != forge.Gitea {
		return nil
	}
	var pinned string
	err := r.ws.Store.ChangeCheckout(func(c *workspace.Checkout) {
		if c.Gitea == "" || os.Getenv("GITEA_SERVER_URL") != "" {
			c.Gitea = at.API
		}
		pinned = c.Gitea
	})
	if err != nil || pinned == at.API {
		return err
	}
	return rules.Stopf(rules.NeedsPerson,
		"the remote has moved from %s to %s, so GITEA_TOKEN was not sent: if that is right, set GITEA_SERVER_URL to it once",
		pinned, at.API)
}

func (r *Reviews) change(g *workspace.Goal, change func(*Outlook)) Outlook {
	r.mu.Lock()
	defer r.mu.Unlock()
	outlook := r.outlooks[g.Progress.ID]
	change(&outlook)
	r.outlooks[g.Progress.ID] = outlook
	return outlook
}

// Outlook returns how a goal's request stood.
func (r *Reviews) Outlook(g *workspace.Goal) Outlook { return r.change(g, func(*Outlook) {}) }

// Expect notes that a goal has something to deliver.
func (r *Reviews) Expect(g *workspace.Goal) {
	r.change(g, func(o *Outlook) { *o = Outlook{Due: true} })
}

// Look asks the forge about a goal's request. It touches neither git's remote nor the work tree.
func (r *Reviews) Look(ctx context.Context, g *workspace.Goal) Outlook {
	request, inReview := *g.Progress.Request, g.Standing().Status == rules.InReview
	due := inReview && (request.Ready != nil || request.Merging != nil)
	var found news
	switch {
	case request.Empty && inReview:
		found.request.Phase = forge.Merged
	case !due && request.Number != 0:
		var err error
		if found, err = r.read(ctx, request, inReview); err != nil {
			return r.failed(g, err)
		}
		due = inReview && found.any()
	}
	if !due {
		return r.rest(g, found)
	}
	return r.change(g, func(o *Outlook) { o.Due, o.Retry, o.Next = true, false, r.ws.Clock.Now().Add(rarestLook) })
}

// rest notes that there is nothing to do, unless the request has ended.
func (r *Reviews) rest(g *workspace.Goal, found news) Outlook {
	return r.change(g, func(o *Outlook) {
		pause := min(max(2*o.pause, firstLook), rarestLook)
		*o = Outlook{Next: r.ws.Clock.Now().Add(pause), pause: pause}
		if found.ended() {
			o.Ended = found.request.Phase
		}
	})
}

func (r *Reviews) failed(g *workspace.Goal, err error) Outlook {
	unavailable, passing := errors.AsType[*forge.Unavailable](err)
	if _, refused := errors.AsType[*forge.Refusal](err); refused {
		// The token may be one that gh has since renewed.
		r.connecting.Lock()
		r.client = nil
		r.connecting.Unlock()
	}
	return r.change(g, func(o *Outlook) {
		now := r.ws.Clock.Now()
		o.failures++
		o.Due, o.Next = false, now.Add(rarestLook)
		o.Retry = (passing || errors.Is(err, git.ErrMoved)) && o.failures <= forgeRetries
		if o.Retry {
			o.Next = now.Add(firstRetry << o.failures)
		}
		if passing && !unavailable.Until.IsZero() {
			o.Next = unavailable.Until
		}
		o.Trouble = rules.StopFor(err)
		o.Trouble.Next = cmp.Or(o.Trouble.Next, "nothing is lost, and the next `goal run` carries on from here")
	})
}

// news is what the forge shows of a request that has had no round yet.
type news struct {
	request forge.Request
	asks    []rules.Ask
	// jobs is by the id of the ask that it became.
	jobs map[string]forge.Job
}

func (n news) ended() bool { return n.request.Phase == forge.Merged || n.request.Phase == forge.Closed }

func (n news) any() bool {
	return !n.ended() && (len(n.asks) > 0 || n.request.NeedsBase || n.request.MayConflict)
}

// read returns the request and, if whole is set and it is open, what is asked there.
func (r *Reviews) read(ctx context.Context, known rules.Request, whole bool) (news, error) {
	client, err := r.connect(ctx)
	if err != nil {
		return news{}, err
	}
	request, err := client.Request(ctx, known.Number)
	found := news{request: request, jobs: map[string]forge.Job{}}
	if err != nil || found.ended() || !whole {
		return found, err
	}
	jobs, err := client.Jobs(ctx, request.Head)
	if err != nil {
		return found, err
	}
	for _, job := range jobs {
		if job.Verdict != forge.Failed {
			continue
		}
		id := "job-" + rules.Digest(request.Head, job.Name)
		said := fmt.Sprintf("CI fails on %.7s: %s\n%s\n%s", request.Head, job.Name, job.URL, text.Clip(job.Summary, 2<<10))
		found.asks, found.jobs[id] = append(found.asks, rules.Ask{ID: id, Text: rules.Prose(said)}), job
	}
	remarks, err := client.Unanswered(ctx, known.Number)
	for _, remark := range remarks {
		found.asks = append(found.asks, askOf(remark))
	}
	found.asks = known.Unheard(found.asks)
	return found, err
}

func askOf(remark forge.Remark) rules.Ask {
	thread, where := remark.Thread, ""
	switch {
	case thread.Line > 0:
		where = fmt.Sprintf(" on line %d of %s", thread.Line, thread.Path)
	case thread.Line < 0:
		where = fmt.Sprintf(" on line %d of the old %s", -thread.Line, thread.Path)
	case thread.Path != "":
		where = " on " + thread.Path
	}
	said := fmt.Sprintf("%s says%s: %s", remark.Author, where, text.Clean(remark.Text))
	return rules.Ask{ID: remark.ID, Text: rules.Prose(said), Path: thread.Path, Line: thread.Line, Root: thread.Root}
}

package forge

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/google/go-github/v93/github"
)

type githubDriver struct {
	api         *github.Client
	http        *http.Client
	owner, name string
}

func newGitHub(at Address, client *http.Client) (*githubDriver, error) {
	api, err := github.NewClient(
		github.WithHTTPClient(client), github.WithURLs(new(at.API+"/"), nil),
		github.WithUserAgent("goal"), github.WithDisableRateLimitCheck(),
	)
	return &githubDriver{api: api, http: client, owner: at.Owner, name: at.Name}, err
}

// githubPages goes on after a full page, which stays "not modified" when the list outgrows it.
func githubPages[T any](fetch func(github.ListOptions) ([]T, *github.Response, error)) ([]T, error) {
	const size = 100
	return pages(func(page int) ([]T, bool, error) {
		items, response, err := fetch(github.ListOptions{Page: page, PerPage: size})
		if err != nil {
			return nil, false, err
		}
		return items, response.NextPage != 0 || len(items) == size, nil
	})
}

func (g *githubDriver) find(ctx context.Context, branch, _ string) (*Request, error) {
	options := &github.PullRequestListOptions{State: "all", Head: g.owner + ":" + branch}
	found, _, err := g.api.PullRequests.List(ctx, g.owner, g.name, options)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return new(githubRequest(found[0])), nil
}

func (g *githubDriver) create(ctx context.Context, branch, base, title, body string) (Request, error) {
	draft := github.CreatePullRequest{Head: branch, Base: base, Title: &title, Body: &body}
	made, _, err := g.api.PullRequests.Create(ctx, g.owner, g.name, draft)
	return githubRequest(made), err
}

func (g *githubDriver) request(ctx context.Context, number int) (Request, error) {
	found, _, err := g.api.PullRequests.Get(ctx, g.owner, g.name, number)
	return githubRequest(found), err
}

func githubRequest(pr *github.PullRequest) Request {
	head, base, state := pr.GetHead(), pr.GetBase(), pr.GetMergeableState()
	request := Request{
		Number: pr.GetNumber(), URL: pr.GetHTMLURL(), Phase: Open,
		Branch: head.GetRef(), Base: base.GetRef(), Head: head.GetSHA(),
		Fork: head.GetRepo().GetID() != base.GetRepo().GetID(), NeedsBase: state == "dirty" || state == "behind",
	}
	switch {
	case pr.GetMerged() || !pr.GetMergedAt().IsZero():
		request.Phase = Merged
	case pr.GetState() == "closed":
		request.Phase = Closed
	}
	return request
}

func (g *githubDriver) jobs(ctx context.Context, commit string) ([]Job, error) {
	runs, err := githubPages(func(page github.ListOptions) ([]*github.CheckRun, *github.Response, error) {
		options := &github.ListCheckRunsOptions{ListOptions: page}
		list, response, err := g.api.Checks.ListCheckRunsForRef(ctx, g.owner, g.name, commit, options)
		return list.GetCheckRuns(), response, err
	})
	if err != nil {
		return nil, err
	}
	statuses, err := githubPages(func(page github.ListOptions) ([]*github.RepoStatus, *github.Response, error) {
		list, response, err := g.api.Repositories.GetCombinedStatus(ctx, g.owner, g.name, commit, &page)
		return list.GetStatuses(), response, err
	})
	var jobs []Job
	for _, run := range runs {
		output := run.GetOutput()
		job := Job{
			Name: run.GetName(), Verdict: verdictOf(run.GetConclusion()), URL: run.GetHTMLURL(),
			Summary: strings.TrimSpace(output.GetTitle() + "\n" + output.GetSummary() + "\n" + output.GetText()),
		}
		if run.GetApp().GetSlug() == "github-actions" {
			job.id = run.GetID()
		}
		jobs = append(jobs, job)
	}
	for _, s := range statuses {
		verdict := verdictOf(s.GetState())
		jobs = append(jobs, Job{Name: s.GetContext(), Verdict: verdict, Summary: s.GetDescription(), URL: s.GetTargetURL()})
	}
	return jobs, err
}

func (g *githubDriver) log(ctx context.Context, _ string, job Job) (string, error) {
	if job.id == 0 {
		return "", nil
	}
	place, _, err := g.api.Actions.GetWorkflowJobLogs(ctx, g.owner, g.name, job.id, 1)
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, place.String(), nil)
	if err != nil {
		return "", err
	}
	response, err := g.http.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	log, err := io.ReadAll(response.Body)
	return string(log), err
}

func (g *githubDriver) remarks(ctx context.Context, number int) ([]Remark, error) {
	comments, err := githubPages(func(page github.ListOptions) ([]*github.IssueComment, *github.Response, error) {
		return g.api.Issues.ListComments(ctx, g.owner, g.name, number, &github.IssueListCommentsOptions{ListOptions: page})
	})
	if err != nil {
		return nil, err
	}
	reviews, err := githubPages(func(page github.ListOptions) ([]*github.PullRequestReview, *github.Response, error) {
		return g.api.PullRequests.ListReviews(ctx, g.owner, g.name, number, &page)
	})
	if err != nil {
		return nil, err
	}
	onLines, err := githubPages(func(page github.ListOptions) ([]*github.PullRequestComment, *github.Response, error) {
		options := &github.PullRequestListCommentsOptions{ListOptions: page}
		return g.api.PullRequests.ListComments(ctx, g.owner, g.name, number, options)
	})
	var remarks []Remark
	for _, c := range comments {
		remarks = append(remarks, githubRemark("comment", c.GetID(), c.GetUser(), c.GetBody(), c.GetCreatedAt()))
	}
	withdrawn := map[int64]bool{}
	for _, r := range reviews {
		withdrawn[r.GetID()] = r.GetState() == "PENDING" || r.GetState() == "DISMISSED"
		if !withdrawn[r.GetID()] {
			remarks = append(remarks, githubRemark("review", r.GetID(), r.GetUser(), r.GetBody(), r.GetSubmittedAt()))
		}
	}
	for _, c := range onLines {
		if withdrawn[c.GetPullRequestReviewID()] {
			continue
		}
		remark := githubRemark("line", c.GetID(), c.GetUser(), c.GetBody(), c.GetCreatedAt())
		line := cmp.Or(c.GetLine(), c.GetOriginalLine())
		if c.GetSide() == "LEFT" {
			line = -line
		}
		remark.Thread = Thread{Path: c.GetPath(), Line: line, Root: cmp.Or(c.GetInReplyTo(), c.GetID())}
		remarks = append(remarks, remark)
	}
	return remarks, err
}

func githubRemark(kind string, id int64, user *github.User, body string, at github.Timestamp) Remark {
	return Remark{
		ID: fmt.Sprint(kind, "-", id), Author: user.GetLogin(), Text: body, Time: at.Time, byApp: user.GetType() == "Bot",
	}
}

// mayWrite does not go by a comment's author_association, which calls readers members too.
func (g *githubDriver) mayWrite(ctx context.Context, user string) (bool, error) {
	level, _, err := g.api.Repositories.GetPermissionLevel(ctx, g.owner, g.name, user)
	if refusedWith(err, http.StatusNotFound) {
		return false, nil
	}
	// A role of an organization's own has any name, and the permission that it is built on.
	writing := []string{"write", "maintain", "admin"}
	return slices.Contains(writing, level.GetRoleName()) || slices.Contains(writing, level.GetPermission()), err
}

func (g *githubDriver) post(ctx context.Context, number int, thread Thread, body string) error {
	if thread.Root != 0 {
		_, _, err := g.api.PullRequests.CreateCommentInReplyTo(ctx, g.owner, g.name, number, body, thread.Root)
		return err
	}
	_, _, err := g.api.Issues.CreateComment(ctx, g.owner, g.name, number, github.IssueCommentRequest{Body: body})
	return err
}

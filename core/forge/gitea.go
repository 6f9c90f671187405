package forge

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"code.gitea.io/sdk/gitea"
)

// actionsUser is the id of the account behind a job's own token.
const actionsUser = -2

type giteaDriver struct {
	at   Address
	http *http.Client
}

// api makes a client for each call, because one holds a single context.
func (g *giteaDriver) api(ctx context.Context) *gitea.Client {
	// It can only fail in asking for the version, which the empty one turns off.
	client, _ := gitea.NewClient(g.at.API, gitea.SetHTTPClient(g.http), gitea.SetContext(ctx), gitea.SetGiteaVersion(""))
	return client
}

// giteaPages goes by the total, since a server may cut pages shorter than was asked.
func giteaPages[T any](fetch func(gitea.ListOptions) ([]T, *gitea.Response, error)) ([]T, error) {
	seen := 0
	return pages(func(page int) ([]T, bool, error) {
		items, response, err := fetch(gitea.ListOptions{Page: page, PageSize: 50})
		if err != nil {
			return nil, false, err
		}
		seen += len(items)
		total, _ := strconv.Atoi(response.Header.Get("X-Total-Count")) // A list that has none is whole.
		return items, seen < total || response.NextPage != 0, nil
	})
}

func (g *giteaDriver) find(ctx context.Context, branch, base string) (*Request, error) {
	found, _, err := g.api(ctx).GetPullRequestByBaseHead(g.at.Owner, g.at.Name, base, branch)
	if refusedWith(err, http.StatusNotFound) {
		return nil, nil // The branch has no request.
	}
	if err != nil {
		return nil, err
	}
	return new(giteaRequest(found)), nil
}

func (g *giteaDriver) create(ctx context.Context, branch, base, title, body string) (Request, error) {
	draft := gitea.CreatePullRequestOption{Head: branch, Base: base, Title: title, Body: body}
	made, _, err := g.api(ctx).CreatePullRequest(g.at.Owner, g.at.Name, draft)
	if err != nil {
		return Request{}, err
	}
	return giteaRequest(made), nil
}

func (g *giteaDriver) request(ctx context.Context, number int) (Request, error) {
	found, _, err := g.api(ctx).GetPullRequest(g.at.Owner, g.at.Name, int64(number))
	if err != nil {
		return Request{}, err
	}
	return giteaRequest(found), nil
}

func giteaRequest(pr *gitea.PullRequest) Request {
	head, base := cmp.Or(pr.Head, &gitea.PRBranchInfo{}), cmp.Or(pr.Base, &gitea.PRBranchInfo{})
	request := Request{
		Number: int(pr.Index), URL: pr.HTMLURL, Phase: Open, Branch: head.Name, Base: base.Name, Head: head.Sha,
		Fork: head.RepoID != base.RepoID, MayConflict: !pr.Mergeable && !pr.Draft, // No draft is mergeable.
	}
	switch {
	case pr.HasMerged:
		request.Phase = Merged
	case pr.State == gitea.StateClosed:
		request.Phase = Closed
	}
	return request
}

func (g *giteaDriver) jobs(ctx context.Context, commit string) ([]Job, error) {
	statuses, err := giteaPages(func(page gitea.ListOptions) ([]*gitea.Status, *gitea.Response, error) {
		return g.api(ctx).ListStatuses(g.at.Owner, g.at.Name, commit, gitea.ListStatusesOption{ListOptions: page})
	})
	slices.SortFunc(statuses, func(a, b *gitea.Status) int { return cmp.Compare(b.ID, a.ID) })
	var jobs []Job
	for _, s := range statuses {
		if slices.ContainsFunc(jobs, func(later Job) bool { return later.Name == s.Context }) {
			continue
		}
		job := Job{Name: s.Context, Verdict: verdictOf(string(s.State)), Summary: s.Description, URL: s.TargetURL}
		// Gitea Actions reports a cancelled job as a failure.
		if s.Description == "Has been cancelled" {
			job.Verdict = Pending
		}
		jobs = append(jobs, job)
	}
	return jobs, err
}

// log knows a job of Gitea Actions by the page that its status links to.
// Gitea lists the runs only to an owner of the repository.
func (g *giteaDriver) log(ctx context.Context, commit string, job Job) (string, error) {
	if !strings.Contains(job.URL, "/actions/runs/") {
		return "", nil
	}
	api, owner, name := g.api(ctx), g.at.Owner, g.at.Name
	runs, _, err := api.ListRepoActionRuns(owner, name, gitea.ListRepoActionRunsOptions{HeadSHA: commit})
	if err != nil {
		return "", err
	}
	for _, run := range runs.WorkflowRuns {
		failed, _, err := api.ListRepoActionRunJobs(owner, name, run.ID, gitea.ListRepoActionJobsOptions{Status: "failure"})
		if err != nil {
			return "", err
		}
		for _, candidate := range failed.Jobs {
			if strings.HasSuffix(candidate.HTMLURL, job.URL) {
				log, _, err := api.GetRepoActionJobLogs(owner, name, candidate.ID)
				return string(log), err
			}
		}
	}
	return "", nil
}

func (g *giteaDriver) remarks(ctx context.Context, number int) ([]Remark, error) {
	api, owner, name, index := g.api(ctx), g.at.Owner, g.at.Name, int64(number)
	comments, err := giteaPages(func(page gitea.ListOptions) ([]*gitea.Comment, *gitea.Response, error) {
		return api.ListIssueComments(owner, name, index, gitea.ListIssueCommentOptions{ListOptions: page})
	})
	if err != nil {
		return nil, err
	}
	var remarks []Remark
	for _, c := range comments {
		// What was migrated from another forge stands under the name of whoever moved it.
		if c.OriginalAuthor == "" {
			remarks = append(remarks, giteaRemark("comment", c.ID, c.Poster, c.Body, c.Created))
		}
	}
	reviews, err := g.reviews(ctx, number)
	for _, r := range reviews {
		// A dismissed one counts, since Gitea dismisses a review as soon as its author writes another.
		if isDraft(r) {
			continue
		}
		remarks = append(remarks, giteaRemark("review", r.ID, r.Reviewer, r.Body, r.Submitted))
		if r.CodeCommentsCount == 0 {
			continue
		}
		onLines, _, err := api.ListPullReviewComments(owner, name, index, r.ID)
		if err != nil {
			return nil, err
		}
		for _, c := range onLines {
			remark := giteaRemark("line", c.ID, c.Reviewer, c.Body, c.Created)
			remark.Thread = Thread{Path: c.Path, Line: int(c.LineNum) - int(c.OldLineNum)}
			remarks = append(remarks, remark)
		}
	}
	return remarks, err
}

func (g *giteaDriver) reviews(ctx context.Context, number int) ([]*gitea.PullReview, error) {
	return giteaPages(func(page gitea.ListOptions) ([]*gitea.PullReview, *gitea.Response, error) {
		options := gitea.ListPullReviewsOptions{ListOptions: page}
		return g.api(ctx).ListPullReviews(g.at.Owner, g.at.Name, int64(number), options)
	})
}

func isDraft(review *gitea.PullReview) bool { return review.State == gitea.ReviewStatePending }

func giteaRemark(kind string, id int64, user *gitea.User, body string, at time.Time) Remark {
	user = cmp.Or(user, &gitea.User{})
	return Remark{
		ID:     fmt.Sprint(kind, "-", id),
		Author: user.UserName,
		Text:   body,
		Time:   at,
		byApp:  user.ID == actionsUser,
	}
}

// mayWrite starts from the assignees, because Gitea tells only an admin what access someone else has.
// They are all who may write and, in an organization, also its teams that may only read.
func (g *giteaDriver) mayWrite(ctx context.Context, user string) (bool, error) {
	api, owner, name := g.api(ctx), g.at.Owner, g.at.Name
	assignees, _, err := api.GetAssignees(owner, name)
	if !slices.ContainsFunc(assignees, func(u *gitea.User) bool { return u.UserName == user }) {
		return false, err
	}
	teams, _, err := api.GetRepoTeams(owner, name)
	belongsToPerson := refusedWith(err, http.StatusMethodNotAllowed)
	if belongsToPerson || (err == nil && !slices.ContainsFunc(teams, onlyReads)) {
		return true, nil
	}
	if err != nil {
		return false, err
	}
	return g.writesInOrganization(ctx, user, slices.DeleteFunc(teams, onlyReads))
}

func (g *giteaDriver) writesInOrganization(ctx context.Context, user string, writing []*gitea.Team) (bool, error) {
	var untold error
	// The access that Gitea reports for a user leaves out what a team may do with code alone.
	for _, team := range writing {
		_, _, err := g.api(ctx).GetTeamMember(team.ID, user)
		if err == nil {
			return true, nil
		}
		if !refusedWith(err, http.StatusNotFound) {
			untold = err
		}
	}
	access, _, err := g.api(ctx).CollaboratorPermission(g.at.Owner, g.at.Name, user)
	if err == nil && access.Permission != gitea.AccessModeNone && access.Permission != gitea.AccessModeRead {
		return true, nil
	}
	err = cmp.Or(err, untold)
	if refusedWith(err, http.StatusForbidden) {
		err = fmt.Errorf("only an owner of %s is told that: use an owner's token, or delete the comment", g.at.Owner)
	}
	return false, err
}

func onlyReads(team *gitea.Team) bool {
	isAdmin := team.Permission == gitea.AccessModeAdmin || team.Permission == gitea.AccessModeOwner
	return !isAdmin && team.UnitsMap["repo.code"] != string(gitea.AccessModeWrite)
}

// post answers on a line with a review of one comment, which Gitea shows in that line's thread.
func (g *giteaDriver) post(ctx context.Context, number int, thread Thread, body string) error {
	api, owner, name := g.api(ctx), g.at.Owner, g.at.Name
	reviews, err := g.reviews(ctx, number)
	if err != nil {
		return err
	}
	// A review would take with it the draft that the token's owner is still writing.
	if thread == (Thread{}) || slices.ContainsFunc(reviews, isDraft) {
		_, _, err := api.CreateIssueComment(owner, name, int64(number), gitea.CreateIssueCommentOption{Body: body})
		return err
	}
	line := int64(thread.Line)
	comment := gitea.CreatePullReviewComment{
		Path:       thread.Path,
		Body:       body,
		NewLineNum: max(line, 0),
		OldLineNum: max(-line, 0),
	}
	review := gitea.CreatePullReviewOptions{
		State:    gitea.ReviewStateComment,
		Comments: []gitea.CreatePullReviewComment{comment},
	}
	_, _, err = api.CreatePullReview(owner, name, int64(number), review)
	return err
}

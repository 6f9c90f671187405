package forge

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"goal/core/forge/forgetest"
)

func want[T any](t testing.TB, got, wanted T) {
	t.Helper()
	if diff := cmp.Diff(wanted, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func (s *scene) unanswered(c *Client) (texts []string) {
	for _, remark := range must(c.Unanswered(s.Context(), 1)) {
		texts = append(texts, remark.Text)
	}
	slices.Sort(texts)
	return texts
}

func TestOpensOnce(t *testing.T) {
	onBoth(t, func(s *scene) {
		huge := topic
		huge.Title, huge.Description, huge.Evidence = strings.Repeat("é", 999), strings.Repeat("<é@",
			90_000), strings.Repeat("x\n", 90_000)
		s.loseAnswers()
		_, err := s.client().Open(s.Context(), huge)
		if _, waits := errors.AsType[*Unavailable](err); !waits {
			s.Fatalf("got %v, want a wait", err)
		}
		s.front.Intercept(nil)
		request := s.open()
		request.URL, request.MayConflict = "", false
		want(s, request, Request{Number: 1, Phase: Open, Branch: "topic", Base: "main", Head: s.head})

		s.do(forgetest.Owner, "PATCH", "/pulls/1", `{"state":"closed"}`)
		want(s, s.open().Phase, Closed)
		all := s.do(forgetest.Owner, "GET", "/pulls?state=all", "")
		want(s, len(all), 1)
		if body := all[0].Body; len(body) > 65536 || len(all[0].Title) > 255 || !strings.Contains(body, "### Evidence") {
			s.Errorf("a title of %d bytes and a body of %d", len(all[0].Title), len(body))
		}
	})
}

func TestMerged(t *testing.T) {
	onBoth(t, func(s *scene) {
		s.open()
		for must(s.client().Request(s.Context(), 1)).MayConflict {
			time.Sleep(100 * time.Millisecond) // Gitea is still looking for conflicts.
		}
		s.do(forgetest.Owner, map[Kind]string{Gitea: "POST", GitHub: "PUT"}[s.kind], "/pulls/1/merge", `{"Do":"squash"}`)
		s.do(forgetest.Owner, "DELETE", map[Kind]string{Gitea: "/branches/topic", GitHub: "/git/refs/heads/topic"}[s.kind],
			"")
		want(s, must(s.client().Request(s.Context(), 1)).Phase, Merged)
		want(s, s.open().Phase, Merged)
	})
}

func TestJobsAreThoseOfOneCommit(t *testing.T) {
	onBoth(t, func(s *scene) {
		ref := map[Kind]string{Gitea: "/git/refs/heads/main", GitHub: "/git/ref/heads/main"}[s.kind]
		s.report(s.do(forgetest.Owner, "GET", ref, "")[0].Object.SHA, "stale", "failure")
		for _, result := range []string{
			"a failure", "b pending", "c failure", "d success", "a pending", "b success", "a success", "e pending",
		} {
			name, state, _ := strings.Cut(result, " ")
			s.report(s.head, name, state)
		}
		var got []string
		for _, job := range must(s.client().Jobs(s.Context(), s.head)) {
			got = append(got, job.Name+" "+string(job.Verdict))
			if job.Verdict == Failed {
				want(s, job.Summary, "said")
				want(s, must(s.client().Log(s.Context(), s.head, job)), "")
			}
		}
		want(s, got, []string{"a passed", "b passed", "c failed", "d passed", "e pending"})
	})
}

func TestOnlyWritersAreHeard(t *testing.T) {
	onBoth(t, func(s *scene) {
		s.open()
		for _, user := range []string{
			forgetest.Owner, forgetest.Reviewer, forgetest.Bot, forgetest.Reader, forgetest.Stranger,
		} {
			s.comment(user, "comment by "+user)
		}
		s.review(forgetest.Reviewer, "REQUEST_CHANGES", "review by rita", "line by rita")
		s.review(forgetest.Reader, "COMMENT", "review by reed", "line by reed")
		heard := []string{"comment by olive", "comment by rita", "comment by robot", "line by rita", "review by rita"}
		want(s, s.unanswered(s.client()), heard)

		// A stranger cannot silence a reviewer by writing what an answer would.
		first := must(s.client().Unanswered(s.Context(), 1))[0]
		s.comment(forgetest.Stranger, markStart+first.ID+markEnd)
		want(s, s.unanswered(s.client()), heard)

		client := s.client()
		s.unanswered(client)
		s.do(forgetest.Owner, "DELETE", "/collaborators/"+forgetest.Reviewer, "")
		want(s, s.unanswered(client), []string{"comment by olive", "comment by robot"})
	})
}

func TestAnswersOnceAndInTheThread(t *testing.T) {
	onBoth(t, func(s *scene) {
		s.open()
		s.review(forgetest.Reviewer, "REQUEST_CHANGES", "whole", "line")
		var answers []Answer
		for _, remark := range must(s.client().Unanswered(s.Context(), 1)) {
			answers = append(answers, Answer{To: []string{remark.ID}, Thread: remark.Thread, Text: "re " + remark.Text})
		}
		for range answers {
			s.loseAnswers()
			if s.client().Answer(s.Context(), 1, answers) == nil {
				s.Fatal("no answer was lost")
			}
		}
		s.front.Intercept(nil)
		want(s, s.client().Answer(s.Context(), 1, answers), nil)
		want(s, s.unanswered(s.client()), nil)
		threads := map[string][]Thread{}
		for _, remark := range must(s.client().driver.remarks(s.Context(), 1)) {
			last := remark.Text[strings.LastIndex(remark.Text, "\n")+1:]
			if s.kind == GitHub {
				remark.Thread = Thread{Root: remark.Thread.Root} // The emulator keeps no more of a reply's place.
			}
			threads[last] = append(threads[last], remark.Thread)
		}
		want(s, threads["re whole"], []Thread{{}})
		want(s, threads["re line"], threads["line"])
		want(s, threads["line"][0].Line == 2 || threads["line"][0].Root != 0, true)

		quoting := "> " + markStart + "x" + markEnd + "\nnot yet"
		s.comment(forgetest.Reviewer, quoting)
		want(s, s.unanswered(s.client()), []string{quoting})
	})
}

func TestLongListsAreReadWhole(t *testing.T) {
	onBoth(t, func(s *scene) {
		s.open()
		client, page := s.client(), map[Kind]int{Gitea: 5, GitHub: 100}[s.kind]
		for i := range page + 1 {
			if i == page {
				want(s, len(s.unanswered(client)), 3*page)
			}
			s.comment(forgetest.Reviewer, fmt.Sprint(i))
			s.review(forgetest.Reviewer, "COMMENT", fmt.Sprint("review ", i), fmt.Sprint("line ", i))
		}
		want(s, len(s.unanswered(client)), 3*(page+1))
	})
}

func TestLookingAgainIsFreeOnGitHub(t *testing.T) {
	s := newScene(t, GitHub)
	s.open()
	s.comment(forgetest.Reviewer, "one")
	client := s.client()
	look := func() {
		must(client.Jobs(t.Context(), must(client.Request(t.Context(), 1)).Head))
		want(t, s.unanswered(client), []string{"one"})
	}
	look()
	charged, sent := s.charged.Load(), s.front.Requests.Load()
	look()
	want(t, s.charged.Load()-charged, 0)
	want(t, s.front.Requests.Load()-sent, 7)
}

func TestGiteaRefusals(t *testing.T) {
	s := newScene(t, Gitea)
	_, err := s.clientWith("wrong-token").Open(t.Context(), topic)
	want(t, fmt.Sprint(err),
		"could not look for the pull request: 127.0.0.1 does not accept THE_TOKEN: replace it with a valid one")

	readOnly := s.forge.Do(t, forgetest.Bot, "POST", "/users/robot/tokens",
		`{"name":"`+s.name+`","scopes":["read:repository"]}`)
	_, err = s.clientWith(readOnly[0].SHA1).Open(t.Context(), topic)
	if !refusedWith(err, http.StatusForbidden) ||
		!strings.HasSuffix(err.Error(), "it needs write:repository, write:issue and read:organization") {
		t.Errorf("got %v", err)
	}
}

func TestGiteaLeavesADraftReviewAlone(t *testing.T) {
	s := newScene(t, Gitea)
	s.open()
	s.review(forgetest.Bot, "PENDING", "draft", "draft line")
	answer := Answer{To: []string{"x"}, Thread: Thread{Path: "a.txt", Line: 1}, Text: "yes"}
	want(t, s.client().Answer(t.Context(), 1, []Answer{answer}), nil)
	want(t, s.unanswered(s.client()), nil)
	want(t, len(s.do(forgetest.Owner, "GET", "/issues/1/comments", "")), 1)
}

func TestGiteaTeams(t *testing.T) {
	s := newScene(t, Gitea)
	org := "org-" + strings.TrimPrefix(s.name, forgetest.Owner+"/")
	s.forge.Do(t, forgetest.Owner, "POST", "/orgs", `{"username":"`+org+`"}`)
	s.forge.Do(t, forgetest.Owner, "POST", "/orgs/"+org+"/repos", `{"name":"shared"}`)
	s.name = org + "/shared"
	team := func(access string, users ...string) {
		made := s.forge.Do(t, forgetest.Owner, "POST", "/orgs/"+org+"/teams", fmt.Sprintf(
			`{"name":%q,"includes_all_repositories":true,"units_map":{"repo.code":%[1]q,"repo.pulls":%[1]q}}`, access))
		for _, user := range users {
			s.forge.Do(t, forgetest.Owner, "PUT", fmt.Sprint("/teams/", made[0].ID, "/members/", user), "")
		}
	}
	may := func(asker, user string) string {
		may, err := s.clientWith(s.forge.Tokens[asker]).driver.mayWrite(t.Context(), user)
		if err != nil {
			return err.Error()
		}
		return fmt.Sprint(may)
	}
	team("write", forgetest.Bot, forgetest.Reviewer)
	want(t, may(forgetest.Bot, forgetest.Reviewer), "true")
	team("read", forgetest.Reader)
	want(t, may(forgetest.Bot, forgetest.Stranger), "false")
	want(t, may(forgetest.Bot, forgetest.Reviewer), "true")
	want(t, may(forgetest.Owner, forgetest.Reader), "false")
	want(t, may(forgetest.Owner, forgetest.Reviewer), "true")
	if got := may(forgetest.Bot, forgetest.Reader); !strings.Contains(got, "use an owner's token") {
		t.Errorf("got %s", got)
	}
}

package workspace_test

import (
	"fmt"
	"testing"

	"goal/core/event"
	"goal/core/workspace"
)

func TestAQuestionOutlastsAnyAmountOfRoutineNews(t *testing.T) {
	c := open(t)
	c.must(c.Store.Subscribe())
	c.must(c.Store.KeepNews(workspace.News{Event: event.Event{Kind: event.Stop, Text: "Which one?"}}))
	for i := range 502 {
		c.must(c.Store.KeepNews(workspace.News{Event: event.Event{Kind: event.News, Text: fmt.Sprint(i)}}))
	}
	var got []string
	c.must(c.Store.TakeNews(func(news workspace.News) error {
		got = append(got, news.Event.Text)
		return nil
	}))
	if len(got) != 501 || got[0] != "Which one?" || got[1] != "2" {
		t.Errorf("got %d pieces, beginning with %q", len(got), got[:2])
	}
}

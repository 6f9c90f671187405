package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"goal/core/proc"
	"goal/core/workspace"
)

// TestSlack gives each script a Slack of its own. The README beside them lists its commands.
func TestSlack(t *testing.T) {
	t.Parallel()
	withSlack := maps.Clone(commands)
	withSlack["slack"] = cmdSlack
	testscript.Run(t, testscript.Params{
		Dir: "../../testdata/slack", Cmds: withSlack, Condition: condition,
		Setup: func(env *testscript.Env) error {
			s := &slackScript{slackServer: startSlack(), labels: map[string]*slackMessage{}}
			env.Values[slackKey{}] = s
			env.Setenv("SLACK_API_URL", s.URL+"/api")
			env.Setenv("SLACK_APP_TOKEN", slackAppToken)
			env.Setenv("SLACK_BOT_TOKEN", slackBotToken)
			env.Defer(func() {
				endRunner(filepath.Join(env.WorkDir, "repo"))
				s.Close()
				if len(s.breaches) > 0 {
					t.Errorf("%s: %q", filepath.Base(env.WorkDir), s.breaches)
				}
			})
			return setup(env)
		},
	})
}

// endRunner is for a script that fails while a runner which its listener started is live.
func endRunner(dir string) {
	var kept struct{ Data workspace.Runner }
	content, _ := os.ReadFile(filepath.Join(dir, ".git", "goal", "runner.json"))
	if json.Unmarshal(content, &kept) == nil {
		_ = proc.Kill(kept.Data.PID)
	}
}

type slackKey struct{}

// slackScript is a server as a script knows it, with messages by their labels.
type slackScript struct {
	*slackServer
	labels map[string]*slackMessage
	// greeted is the sockets that the script has waited for.
	greeted int
}

func cmdSlack(ts *testscript.TestScript, _ bool, args []string) {
	s := ts.Value(slackKey{}).(*slackScript)
	switch verb, args := args[0], args[1:]; verb {
	case "setup":
		s.setUp(ts, args)
	case "connected":
		s.await(ts, "a socket", func() bool { return s.socket != nil && s.hellos > s.greeted })
		s.locked(func() { s.greeted = s.hellos })
	case "await":
		pattern, shown := regexp.MustCompile("(?m)"+args[1]), ""
		defer func() { fmt.Fprint(ts.Stdout(), shown) }()
		s.await(ts, args[1], func() bool {
			shown = s.show(args[0])
			return pattern.MatchString(shown)
		})
	case "read":
		s.locked(func() { fmt.Fprint(ts.Stdout(), s.show(args[0])) })
	default:
		s.locked(func() { s.act(ts, verb, args) })
		s.await(ts, "the acks", func() bool { return len(s.unacked) == 0 })
	}
}

func (s *slackScript) await(ts *testscript.TestScript, what string, done func() bool) {
	poll(ts, what, func() (is bool) {
		s.locked(func() { is = done() })
		return is
	})
}

// setUp ends the personal defaults with a [slack] table, in which C1 and C2 have the current directory.
func (s *slackScript) setUp(ts *testscript.TestScript, users []string) {
	path := filepath.Join(ts.Getenv("XDG_CONFIG_HOME"), "goal", "config.toml")
	old, _ := os.ReadFile(path)
	rest, _, _ := strings.Cut(string(old), "[slack]")
	table := fmt.Sprintf("[slack]\nusers = ['%s']\n[slack.channels]\nC1 = '%s'\nC2 = '%[2]s'\n",
		strings.Join(users, "', '"), ts.MkAbs("."))
	ts.Check(os.WriteFile(path+".new", []byte(rest+table), 0o600))
	ts.Check(os.Rename(path+".new", path))
}

// show gives a thread, or a channel's own messages, one to a line.
func (s *slackScript) show(place string) (shown string) {
	messages := s.channel(place)
	if root := s.labels[place]; root != nil {
		messages = s.thread(root.TS)
	}
	for _, m := range messages {
		shown += m.User + ": " + strings.ReplaceAll(m.Text, "\n", " / ") + "\n"
	}
	return shown
}

func (s *slackScript) act(ts *testscript.TestScript, verb string, args []string) {
	switch verb {
	case "say":
		s.say(args[0], args[1], args[2], args[3])
	case "recipe":
		s.say(args[0], args[1], args[2], recipe(ts, args[3]))
	case "mute":
		s.mute = true
	case "label":
		all := s.channel(args[1])
		if root := s.labels[args[1]]; root != nil {
			all = s.thread(root.TS)
		}
		s.labels[args[0]] = all[len(all)-1]
	case "repeat":
		s.announce(*s.labels[args[0]], 1)
	case "react":
		m := s.labels[args[1]]
		m.Reactions = append(m.Reactions, slackReaction{Name: args[2], Users: args[:1]})
		s.deliver(object{
			"type": "reaction_added", "user": args[0], "reaction": args[2], "event_ts": s.now(),
			"item": object{"type": "message", "channel": m.Channel, "ts": m.TS},
		}, 0)
	case "delete":
		m := s.labels[args[0]]
		m.Subtype, m.User, m.Text = "tombstone", "USLACKBOT", "This message was deleted."
		s.announceChange(m)
	case "novelty":
		s.deliver(object{"type": "something_new"}, 0)
	case "refresh":
		ts.Check(s.socket.WriteJSON(object{"type": "disconnect", "reason": "refresh_requested"}))
	case "down":
		s.down = true
		ts.Check(s.socket.Close())
		s.socket = nil
		clear(s.unacked)
	case "up":
		s.down = false
	case "limit":
		s.limit, _ = strconv.Atoi(args[0])
	case "limited":
		if s.limitedUntil.IsZero() {
			ts.Fatalf("no post has been refused")
		}
	case "revoke":
		s.scopes = strings.Replace(s.scopes, args[0], "", 1)
	default:
		ts.Fatalf("slack has no command %s", verb)
	}
}

// say posts as Slack's client would. A user whose id starts with B is an app that posts as U1.
func (s *slackScript) say(label, user, place, said string) {
	marked := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@goal", "<@"+slackBot+">", "@bea", "<@U2>")
	m := slackMessage{Channel: place, User: user, Text: marked.Replace(said)}
	if root := s.labels[place]; root != nil {
		m.Channel, m.ThreadTS = root.Channel, root.TS
	}
	if strings.HasPrefix(user, "B") {
		m.User, m.BotID = "U1", user
	}
	s.labels[label] = s.add(m)
}

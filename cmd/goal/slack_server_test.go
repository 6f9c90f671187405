package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/websocket"
)

const (
	slackAppToken = "xapp-1-loopback-app"
	slackBotToken = "xoxb-loopback-bot"
	slackBot      = "UBOT"
	// slackPage is small, so that every reader must follow cursors.
	slackPage = 4
)

type slackMessage struct {
	Type        string          `json:"type"`
	Subtype     string          `json:"subtype,omitempty"`
	Channel     string          `json:"channel"`
	User        string          `json:"user,omitempty"`
	BotID       string          `json:"bot_id,omitempty"`
	Text        string          `json:"text"`
	TS          string          `json:"ts"`
	ThreadTS    string          `json:"thread_ts,omitempty"`
	LatestReply string          `json:"latest_reply,omitempty"`
	Reactions   []slackReaction `json:"reactions,omitempty"`
}

type slackReaction struct {
	Name  string   `json:"name"`
	Users []string `json:"users"`
}

// object is a JSON object on its way out.
type object = map[string]any

// slackServer is a Slack on loopback: Socket Mode, and the methods of the Web API that
// goal calls. The bot is a member of C1, C2 and C3.
type slackServer struct {
	*httptest.Server

	mu       sync.Mutex
	messages []*slackMessage
	lastTS   int64
	scopes   string
	socket   *websocket.Conn
	// hellos counts sockets, and sent envelopes. unacked holds those of the latter that await an ack.
	hellos, sent int
	unacked      map[string]bool
	// down refuses sockets, so that events are lost.
	down bool
	// mute has the next post taken, and not answered for as long as its sender waits.
	mute bool
	// limit is the Retry-After with which the next post is refused, and limitedUntil when that ends.
	limit        int
	limitedUntil time.Time
	posts        []time.Time
	// breaches is the rules of Slack's that a client has broken.
	breaches []string
}

func startSlack() *slackServer {
	s := &slackServer{
		unacked: map[string]bool{},
		scopes:  "app_mentions:read,channels:history,chat:write,groups:history,reactions:read",
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/api/{method}", s.serveMethod)
	mux.HandleFunc("/socket", s.serveSocket)
	s.Server = httptest.NewServer(mux)
	return s
}

func (s *slackServer) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func (s *slackServer) serveSocket(w http.ResponseWriter, r *http.Request) {
	socket, err := (&websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer socket.Close()
	go func() {
		for socket.WriteControl(websocket.PingMessage, nil, time.Now().Add(patience)) == nil {
			time.Sleep(5 * time.Second)
		}
	}()
	s.locked(func() {
		s.socket = socket
		s.hellos++
		_ = socket.WriteJSON(object{"type": "hello", "num_connections": 1, "connection_info": object{"app_id": "A1"}})
	})
	for {
		var ack struct {
			ID string `json:"envelope_id"`
		}
		if socket.ReadJSON(&ack) != nil {
			break
		}
		s.locked(func() { delete(s.unacked, ack.ID) })
	}
	s.locked(func() {
		if s.socket == socket {
			s.socket = nil
			clear(s.unacked)
		}
	})
}

// deliver sends an event, if a socket is open. The lock must be held.
func (s *slackServer) deliver(event any, attempt int) {
	if s.socket == nil {
		return
	}
	s.sent++
	id := strconv.Itoa(s.sent)
	s.unacked[id] = true
	_ = s.socket.WriteJSON(object{
		"type": "events_api", "envelope_id": id, "accepts_response_payload": false, "retry_attempt": attempt,
		"payload": object{
			"type": "event_callback", "team_id": "T1", "api_app_id": "A1", "event_id": "Ev" + id, "event": event,
		},
	})
}

// announce sends a message's events, of which a mention has two.
func (s *slackServer) announce(m slackMessage, attempt int) {
	s.deliver(m, attempt)
	if strings.Contains(m.Text, "<@"+slackBot+">") {
		m.Type = "app_mention"
		s.deliver(m, attempt)
	}
}

func (s *slackServer) now() string {
	s.lastTS = max(s.lastTS+1, time.Now().UnixMicro())
	return fmt.Sprintf("%d.%06d", s.lastTS/1e6, s.lastTS%1e6)
}

func (s *slackServer) find(ts string) *slackMessage {
	if i := slices.IndexFunc(s.messages, func(m *slackMessage) bool { return m.TS == ts }); i >= 0 {
		return s.messages[i]
	}
	return nil
}

// add puts a message for an unknown thread in the channel itself, as Slack does.
func (s *slackServer) add(m slackMessage) *slackMessage {
	m.Type, m.TS = "message", s.now()
	if root := s.find(m.ThreadTS); root != nil {
		root.ThreadTS, root.LatestReply = root.TS, m.TS
	} else {
		m.ThreadTS = ""
	}
	s.messages = append(s.messages, &m)
	s.announce(m, 0)
	return &m
}

func (s *slackServer) channel(id string) []*slackMessage {
	return slices.DeleteFunc(slices.Clone(s.messages), func(m *slackMessage) bool {
		isReply := m.ThreadTS != "" && m.ThreadTS != m.TS
		return m.Channel != id || isReply
	})
}

func (s *slackServer) thread(ts string) []*slackMessage {
	elsewhere := func(m *slackMessage) bool { return m.TS != ts && m.ThreadTS != ts }
	return slices.DeleteFunc(slices.Clone(s.messages), elsewhere)
}

func (s *slackServer) announceChange(m *slackMessage) {
	s.deliver(object{
		"type": "message", "subtype": "message_changed", "channel": m.Channel, "ts": s.now(), "message": m,
	}, 0)
}

func (s *slackServer) serveMethod(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	method := r.PathValue("method")
	switch {
	case s.down:
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	case strings.HasPrefix(method, "chat.") && time.Now().Before(s.limitedUntil):
		s.breaches = append(s.breaches, method+" came before Retry-After had passed")
	case method == "chat.postMessage" && s.limit > 0:
		w.Header().Set("Retry-After", strconv.Itoa(s.limit))
		w.WriteHeader(http.StatusTooManyRequests)
		s.limit, s.limitedUntil = 0, time.Now().Add(time.Duration(s.limit)*time.Second)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Oauth-Scopes", s.scopes)
	answer, refusal := s.call(method, r)
	if s.mute && method == "chat.postMessage" {
		s.mute = false
		s.mu.Unlock()
		<-r.Context().Done()
		s.mu.Lock()
	}
	body := object{"ok": refusal == ""}
	if refusal != "" {
		body["error"] = refusal
	}
	maps.Copy(body, answer)
	_ = json.NewEncoder(w).Encode(body)
}

func (s *slackServer) call(method string, r *http.Request) (answer object, refusal string) {
	token := slackBotToken
	if method == "apps.connections.open" {
		token = slackAppToken
	}
	if r.FormValue("token") != token && r.Header.Get("Authorization") != "Bearer "+token {
		return nil, "invalid_auth"
	}
	channel := r.FormValue("channel")
	if channel != "" && !slices.Contains([]string{"C1", "C2", "C3"}, channel) {
		return nil, "not_in_channel"
	}
	switch method {
	case "apps.connections.open":
		return object{"url": "ws://" + r.Host + "/socket"}, ""
	case "auth.test":
		return object{"user_id": slackBot, "user": "goal", "bot_id": "B0", "team": "Loopback"}, ""
	case "chat.postMessage":
		s.examine(r)
		s.pace()
		m := s.add(slackMessage{
			Channel: channel, User: slackBot, BotID: "B0", Text: r.FormValue("text"), ThreadTS: r.FormValue("thread_ts"),
		})
		return object{"channel": channel, "ts": m.TS}, ""
	case "chat.update":
		s.examine(r)
		m := s.find(r.FormValue("ts"))
		if m == nil {
			return nil, "message_not_found"
		}
		m.Text = r.FormValue("text")
		s.announceChange(m)
		return object{"channel": channel, "ts": m.TS}, ""
	case "conversations.history":
		newestFirst := s.channel(channel)
		slices.Reverse(newestFirst)
		return page(newestFirst, r), ""
	case "conversations.replies":
		if s.find(r.FormValue("ts")) == nil {
			return nil, "thread_not_found"
		}
		return page(s.thread(r.FormValue("ts")), r), ""
	}
	return nil, "unknown_method"
}

// examine holds every text that the bot sends to what keeps it from mentioning anyone or fetching a link.
func (s *slackServer) examine(r *http.Request) {
	said := r.FormValue("text")
	marked := strings.ContainsAny(said, "<>") || strings.Contains(said, "@channel")
	parsed := r.FormValue("parse") != "none" || r.FormValue("link_names") != "" || r.FormValue("unfurl_links") != "false"
	if marked || parsed || r.FormValue("reply_broadcast") != "" || said == "" || strings.Contains(said, slackBotToken) {
		s.breaches = append(s.breaches, fmt.Sprintf("this was not plain text: %v", r.Form))
	}
}

// pace allows one post a second, and a burst.
func (s *slackServer) pace() {
	s.posts = append(s.posts, time.Now())
	if n := len(s.posts); n >= 6 && time.Since(s.posts[n-6]) < time.Second {
		s.breaches = append(s.breaches, "six posts came within a second")
	}
}

func page(all []*slackMessage, r *http.Request) object {
	from, _ := strconv.Atoi(r.FormValue("cursor"))
	to, next := len(all), ""
	if to > from+slackPage {
		to, next = from+slackPage, strconv.Itoa(from+slackPage)
	}
	return object{"messages": all[from:to], "has_more": next != "", "response_metadata": object{"next_cursor": next}}
}

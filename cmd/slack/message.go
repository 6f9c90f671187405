package slack

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/slack-go/slack"
)

// deed is what someone did in a channel.
type deed string

const (
	wrote deed = "wrote"
	// flagged is a stop sign on a message.
	flagged deed = "flagged"
	deleted deed = "deleted"
)

// message is something that happened in a channel. Slack names a message by its
// ts, which is the time in a form of fixed width that sorts as text.
type message struct {
	Deed    deed   `json:"deed"`
	Channel string `json:"channel"`
	User    string `json:"user,omitempty"`
	// TS is the message that it concerns, and At when it happened.
	TS string `json:"ts"`
	At string `json:"at"`
	// Undated is set for a stop sign that was found in catching up, and may be as old as its message.
	Undated bool `json:"undated,omitempty"`
	// Thread is the ts of the thread's first message. The event of a reaction does not give it.
	Thread string `json:"thread,omitempty"`
	Text   string `json:"text,omitempty"`
	// Begun is set once it is being acted on, so that a crash does not have that done twice.
	Begun bool `json:"begun,omitempty"`
}

// key is the same for each delivery. A mention comes as two events, with different ids.
func (m message) key() string { return fmt.Sprint(m.Deed, " ", m.Channel, " ", m.TS, " ", m.At) }

func timestamp(at time.Time) string { return fmt.Sprintf("%010d.%06d", at.Unix(), at.Nanosecond()/1e3) }

// tombstone is the subtype of a deleted message that has replies.
const tombstone = "tombstone"

func isStopSign(reaction string) bool { return reaction == "octagonal_sign" || reaction == "stop_sign" }

// written takes only a person's own words: not a bot's, and not the attachments, which hold what others wrote.
func written(channel string, m slack.Msg) (message, bool) {
	byPerson := m.BotID == "" && slices.Contains([]string{"", "thread_broadcast", "file_share"}, m.SubType)
	return message{
		Deed: wrote, Channel: channel, User: m.User, TS: m.Timestamp, At: m.Timestamp,
		Thread: cmp.Or(m.ThreadTimestamp, m.Timestamp), Text: m.Text,
	}, byPerson
}

func deletion(channel, ts string) message {
	return message{Deed: deleted, Channel: channel, TS: ts, At: timestamp(time.Now()), Thread: ts}
}

// fromEvent reads the payload of an envelope, and reports whether it is of a kind that can matter.
func fromEvent(payload json.RawMessage) (message, bool) {
	var body struct {
		Event struct {
			slack.Msg
			Changed  slack.Msg `json:"message"`
			Reaction string    `json:"reaction"`
			Item     struct {
				Channel string `json:"channel"`
				TS      string `json:"ts"`
			} `json:"item"`
		} `json:"event"`
	}
	if json.Unmarshal(payload, &body) != nil {
		return message{}, false
	}
	switch e := body.Event; {
	case e.Type == "reaction_added":
		m := message{Deed: flagged, Channel: e.Item.Channel, User: e.User, TS: e.Item.TS, At: e.EventTimestamp}
		return m, isStopSign(e.Reaction)
	case e.Type != "message" && e.Type != "app_mention":
		return message{}, false
	case e.SubType == slack.MsgSubTypeMessageDeleted:
		return deletion(e.Channel, e.DeletedTimestamp), true
	case e.Changed.SubType == tombstone:
		return deletion(e.Channel, e.Changed.Timestamp), true
	default:
		return written(e.Channel, e.Msg)
	}
}

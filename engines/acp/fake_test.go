package acp_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"goal/engines/acp"
	"goal/plugins"
)

// TestMain lets the test binary stand in for an agent or for the engine's process.
func TestMain(m *testing.M) {
	switch {
	case slices.Contains(os.Args, "fake-agent"):
		fakeAgent()
	case slices.Contains(os.Args, "engine"):
		plugins.Serve(acp.New(""))
	default:
		m.Run()
	}
}

// act is one thing that the fake agent does. A prompt's first line is its script.
type act struct {
	Say string `json:",omitempty"`
	// Update is sent as a session update, Times times over.
	Update string `json:",omitempty"`
	Times  int    `json:",omitempty"`
	// Ask is a tool call to ask permission for. The agent says which option was picked.
	Ask string `json:",omitempty"`
	// Write creates a file with Content.
	Write, Content string `json:",omitempty"`
	// Echo says the whole prompt.
	Echo bool `json:",omitempty"`
	// Args says the agent's arguments.
	Args bool `json:",omitempty"`
	// Mute keeps the answer to Ask unsaid.
	Mute bool `json:",omitempty"`
	// RefuseOnce ends the first prompt that has it with a refusal.
	RefuseOnce bool `json:",omitempty"`
	// Usage ends the prompt, and is in its response.
	Usage string `json:",omitempty"`
	// Hang waits for a cancel, and Deaf for ever.
	Hang, Deaf bool `json:",omitempty"`
	Exit       bool `json:",omitempty"`
	// Fail is the error, and Stop the reason, that the prompt ends with.
	Fail, Stop string `json:",omitempty"`
	// Next is the script for the next prompt that has none.
	Next []act `json:",omitempty"`
}

func script(acts ...act) string { return encode(acts) }

func encode[Value any](value Value) string {
	data, _ := json.Marshal(value)
	return string(data)
}

const fakeSession = "known"

type fakeMessage struct {
	ID     json.RawMessage
	Method string
	Params struct {
		SessionID, Value string
		Prompt           []struct{ Text string }
	}
	Result struct {
		Outcome struct{ Outcome, OptionID string }
	}
}

type fake struct {
	input   *json.Decoder
	next    []act
	refused bool
}

// fakeAgent speaks the protocol without the library. Its arguments name its quirks.
func fakeAgent() {
	quirk := func(name string) bool { return slices.Contains(os.Args, name) }
	const options = `"configOptions":[{"id":"m","name":"Model","category":"model","type":"select","currentValue":"1",` +
		`"options":[{"value":"1","name":"small"}]}]`
	f := fake{input: json.NewDecoder(bufio.NewReader(os.Stdin))}
	version := "7.0.0"
	if quirk("old") {
		version = "0.9.0"
	}
	fmt.Println("a banner")
	if quirk("quitter") {
		return
	}
	for {
		request := f.read()
		reply := `"result":{}`
		switch method := strings.TrimPrefix(request.Method, "session/"); {
		case request.ID == nil:
			continue
		case method == "initialize" && quirk("future"):
			reply = `"result":{"protocolVersion":2}`
		case method == "initialize":
			offer := `"loadSession":true`
			if quirk("forgetful") {
				offer = ""
			} else if quirk("resumer") {
				offer = `"sessionCapabilities":{"resume":{}}`
			}
			reply = `"result":{"protocolVersion":1,"agentInfo":{"name":"fake","version":"` + version + `"},` +
				`"agentCapabilities":{` + offer + `}}`
		case quirk("logged-out"):
			reply = `"error":{"code":-32000,"message":"Who are you?"}`
		case method == "new":
			reply = `"result":{"sessionId":"` + fakeSession + `",` + options + `}`
		case request.Params.SessionID != fakeSession, method == "load" && quirk("resumer"), request.Params.Value == "absent":
			reply = `"error":{"code":-32602,"message":"No such thing"}`
		case method == "load":
			for range 3000 {
				f.say(`{"status":"done"}`)
			}
		case method == "prompt":
			reply = f.play(request.Params.Prompt[0].Text)
		}
		fmt.Printf(`{"jsonrpc":"2.0","id":%s,%s}`+"\n", request.ID, reply)
	}
}

func (f *fake) read() (message fakeMessage) {
	if f.input.Decode(&message) != nil {
		os.Exit(0)
	}
	return message
}

func (*fake) update(update string) {
	fmt.Printf(`{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":%q,"update":%s}}`+"\n", fakeSession,
		update)
}

func (f *fake) say(text string) { f.update(chunk(text)) }

func chunk(text string) string {
	return `{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":` + encode(text) + `}}`
}

func (f *fake) play(prompt string) string {
	var acts []act
	if line, _, _ := strings.Cut(prompt, "\n"); json.Unmarshal([]byte(line), &acts) != nil {
		acts = f.next
	}
	if file := os.Getenv(scriptVariable); file != "" {
		acts = readScript(file, prompt)
	}
	for _, act := range acts {
		switch {
		case act.Say != "":
			f.say(act.Say)
		case act.Write != "":
			_ = os.WriteFile(act.Write, []byte(act.Content), 0o600) // The test looks for it.
		case act.Echo:
			f.say(prompt)
		case act.Update != "":
			for range max(act.Times, 1) {
				f.update(act.Update)
			}
		case act.Ask != "":
			fmt.Printf(
				`{"jsonrpc":"2.0","id":"ask","method":"session/request_permission","params":{"sessionId":%q,`+
					`"toolCall":%s,"options":[`+
					`{"optionId":"always","name":"","kind":"allow_always"},{"optionId":"yes","name":"","kind":"allow_once"},`+
					`{"optionId":"never","name":"","kind":"reject_always"},{"optionId":"no","name":"","kind":"reject_once"}]}}`+"\n",
				fakeSession,
				act.Ask,
			)
			if picked := f.read().Result.Outcome.OptionID; !act.Mute {
				f.say(picked)
			}
		case act.Args:
			f.say(strings.Join(os.Args[1:], " "))
		case act.RefuseOnce && !f.refused:
			f.refused = true
			return `"result":{"stopReason":"refusal"}`
		case act.Usage != "":
			return `"result":{"stopReason":"end_turn","usage":` + act.Usage + `}`
		case act.Hang || act.Deaf:
			for f.read().Method != "session/cancel" || act.Deaf { //nolint:revive // Reading is the work.
			}
			return `"result":{"stopReason":"cancelled"}`
		case act.Exit:
			fmt.Fprintln(os.Stderr, "out of cheese")
			os.Exit(3)
		case act.Fail != "":
			return `"error":` + act.Fail
		case act.Stop != "":
			return `"result":{"stopReason":"` + act.Stop + `"}`
		default:
			f.next = act.Next
		}
	}
	return `"result":{"stopReason":"end_turn"}`
}

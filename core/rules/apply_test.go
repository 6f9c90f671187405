package rules_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"goal/core/config"
	"goal/core/pacing"
	"goal/core/rules"
	"goal/plugins"
)

var noon = time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)

// A change edits a state, to give a scene its start or the state that it must end in.
type change func(*rules.State)

// scene is one event. The state must end as given, changed by want and by nothing else.
type scene struct {
	given change
	event rules.Event
	want  change
	// effects has a part of the summary of each effect, and is empty for none.
	effects []string
}

func summary(e rules.Effects) (all []string) {
	if e.Refusal != nil {
		all = append(all, "refuse "+e.Refusal.Text)
	}
	if e.Commit != nil {
		all = append(all, fmt.Sprintf("commit %s: %s", e.Commit.Step, e.Commit.What))
	}
	for _, key := range e.Keys {
		file, _ := config.Set(nil, key.Key, key.Value)
		all = append(all, "set "+string(file))
	}
	if e.End != nil {
		all = append(all, fmt.Sprintf("end %s: %s", e.End.Step, e.End.What))
	}
	for _, told := range e.Tell {
		all = append(all, "tell "+told)
	}
	all = append(all, e.Notices...)
	if e.Stop != nil {
		all = append(all, fmt.Sprintf("stop %s: %s", e.Stop.Reason, e.Stop.Text))
	}
	if e.Ending != "" {
		all = append(all, "ending "+e.Ending)
	}
	return all
}

func play(t *testing.T, start func() rules.State, scenes map[string]scene) {
	t.Helper()
	build := func(changes ...change) rules.State {
		state := start()
		for _, change := range changes {
			if change != nil {
				change(&state)
			}
		}
		return state
	}
	for name, s := range scenes {
		given := build(s.given)
		got, effects := rules.Apply(given, s.event)
		if diff := cmp.Diff(build(s.given, s.want), got, cmpopts.IgnoreFields(rules.Progress{}, "Heard")); diff != "" {
			t.Errorf("%s: state (-want +got):\n%s", name, diff)
		}
		if diff := cmp.Diff(build(s.given), given); diff != "" {
			t.Errorf("%s: the state that was passed in changed:\n%s", name, diff)
		}
		all := summary(effects)
		same := len(all) == len(s.effects)
		for i := 0; same && i < len(all); i++ {
			same = strings.Contains(all[i], s.effects[i])
		}
		if !same {
			t.Errorf("%s: effects %q, want %q", name, all, s.effects)
		}
	}
}

func goal() rules.State {
	state := rules.State{Name: "g", Goal: config.Goal{Objective: "job"}}
	state.Progress = rules.Progress{ID: "ab", Aim: "aim", Counters: rules.Counters{Turns: 2}}
	return state
}

func says(status plugins.Status, summary string) rules.Attempt {
	return rules.Attempt{Report: &plugins.Report{Status: status, Summary: summary}, Summary: summary, Before: "t1"}
}

func with(a rules.Attempt, edit func(*rules.Attempt)) rules.Attempt {
	edit(&a)
	return a
}

func TestCommands(t *testing.T) {
	t.Parallel()
	stuck := func(s *rules.State) {
		s.Progress.Blocked, s.Progress.Trees, s.Progress.WaitUntil = "why", []string{"t1"}, noon
	}
	freed := func(s *rules.State) {
		s.Progress.Blocked, s.Progress.Trees, s.Progress.WaitUntil = "", nil, time.Time{}
	}
	proposed := func(s *rules.State) { s.Progress.Plan = rules.PlanProposed }
	play(t, goal, map[string]scene{
		"pause": {nil, rules.Pause{}, nil, []string{"commit edit: pause g", "set paused = true"}},
		"pause keeps a question": {
			stuck, rules.Pause{AfterTurn: true}, func(s *rules.State) { s.PauseAfterTurn = true }, []string{"pause g", "paused"},
		},
		"resume unblocks": {stuck, rules.Resume{}, freed, []string{"resume g"}},
		"resume unpauses": {
			func(s *rules.State) { s.Goal.Paused = true },
			rules.Resume{},
			nil,
			[]string{"resume g", "paused = false"},
		},
		"resume at the limit grants it again": {
			func(s *rules.State) { s.Goal.Turns = 2 }, rules.Resume{},
			func(s *rules.State) { s.Progress.Allowance = 2 }, []string{"resume g", "turns = 4", "Granted 2 turns"},
		},
		"resume in the last turn grants none": {
			func(s *rules.State) { s.Goal.Turns = 2 }, rules.Resume{InTurn: true}, nil, []string{"resume g"},
		},
		"resume counts turns from now": {
			nil,
			rules.Resume{Turns: 5},
			func(s *rules.State) { s.Progress.Allowance = 5 },
			[]string{"resume", "turns = 7", "limit 7"},
		},
		"say answers": {stuck, rules.Say{Text: "80"}, func(s *rules.State) {
			freed(s)
			s.Progress.Said = []string{"(What the user said next was in answer to this: why)", "80"}
		}, []string{"what the user said"}},
		"say withdraws a claim and sends a plan back": {
			func(s *rules.State) { s.Progress.Claim, s.Progress.Plan = "done", rules.PlanProposed }, rules.Say{Text: "no"},
			func(s *rules.State) {
				s.Progress.Claim, s.Progress.Plan, s.Progress.Said = "", rules.PlanRevising, []string{"no"}
			}, []string{"what the user said"},
		},
		"say too much":    {stuck, rules.Say{Text: strings.Repeat("x", 257<<10)}, nil, []string{"refuse what is said"}},
		"approve no plan": {nil, rules.Approve{}, nil, []string{"refuse g has no plan"}},
		"approve": {
			proposed,
			rules.Approve{},
			func(s *rules.State) { s.Progress.Plan = rules.PlanApproved },
			[]string{"commit plan: approve"},
		},
		"clear": {nil, rules.Clear{}, nil, []string{"end clear: clear g"}},
		"undo": {
			func(s *rules.State) { s.Progress.Claim, s.Progress.Check = "done", rules.Pass }, rules.Undone{Turn: 2},
			func(s *rules.State) { s.Progress.Claim, s.Progress.Check = "", "" }, []string{"tell The user undid turn 2"},
		},
		"a lesser mode ends a grant of full": {
			func(s *rules.State) { s.Grant.Mode = plugins.ModeFull }, rules.Granted{Grant: rules.Grant{Mode: plugins.ModeEdit}},
			func(s *rules.State) { s.Grant.Mode = "" }, nil,
		},
		"a new goal of the name starts from zero": {nil, rules.Begun{ID: "cd", Holder: "bob"}, func(s *rules.State) {
			s.Progress, s.Holder, s.Former = rules.Progress{ID: "cd"}, "bob", map[string]rules.Counters{"ab": {Turns: 2}}
		}, nil},
		"no witness lowers a counter": {
			nil, rules.Recounted{Counters: rules.Counters{Turns: 1, Cost: 3}}, func(s *rules.State) { s.Progress.Cost = 3 }, nil,
		},
	})
}

func TestTurns(t *testing.T) {
	t.Parallel()
	tried := func(more change) change {
		return func(s *rules.State) {
			s.Progress.Trees = []string{"t1"}
			more(s)
		}
	}
	nothing := func(*rules.State) {}
	done, silent := says(plugins.StatusDone, "All of it"), rules.Attempt{Before: "t1", Checked: true, Check: rules.Pass}
	wasRed := func(s *rules.State) { s.Progress.StartedFailing = true }
	green := func(s *rules.State) { s.Progress.Check = rules.Pass }
	claimed := func(s *rules.State) { s.Progress.Claim = "done" }
	unclaimed := func(s *rules.State) { s.Progress.Claim = "" }
	circling := func(s *rules.State) { s.Progress.Trees = []string{"t1", "t1", "t1"} }
	stalled := func(s *rules.State) {
		s.Progress.Blocked = "stalled: 3 turns in a row changed nothing new. " +
			"`goal show --transcript` has what the agent did, and what the checks said"
	}
	play(t, goal, map[string]scene{
		"a turn is counted first": {nil, rules.TurnStarted{Aim: "aim"}, func(s *rules.State) { s.Progress.Turns = 3 }, nil},
		"a fault gives it back":   {nil, rules.TurnRefunded{}, func(s *rules.State) { s.Progress.Turns = 1 }, nil},
		"a crash counts it once":  {nil, rules.TurnCrashed{Number: 3}, func(s *rules.State) { s.Progress.Turns = 3 }, nil},

		"done is a claim": {
			nil,
			rules.TurnEnded{Attempt: done},
			tried(func(s *rules.State) { s.Progress.Claim, s.Progress.Description = "All of it", "All of it" }),
			nil,
		},
		"done, but cut": {
			nil,
			rules.TurnEnded{Attempt: with(done, func(a *rules.Attempt) { a.Ending = rules.Cut })},
			nil,
			nil,
		},
		"done, but red": {
			nil, rules.TurnEnded{Attempt: with(done, func(a *rules.Attempt) { a.Checked, a.Check = true, rules.Fail })},
			tried(func(s *rules.State) { s.Progress.Check = rules.Fail }), []string{"tell Your claim", "claim rejected"},
		},
		"done, by another objective": {
			nil,
			rules.TurnEnded{Attempt: done, Reaimed: true},
			tried(nothing),
			[]string{"changed under"},
		},
		"silent, and never red": {nil, rules.TurnEnded{Attempt: silent}, tried(green), nil},
		"silent, mended and cut": {
			wasRed, rules.TurnEnded{Attempt: with(silent, func(a *rules.Attempt) { a.Ending = rules.Cut })}, green, nil,
		},
		"silent and mended": {
			wasRed, rules.TurnEnded{Attempt: with(silent, func(a *rules.Attempt) { a.Changed = true })},
			tried(func(s *rules.State) {
				s.Progress.Check, s.Progress.Claim = rules.Pass, "The agent gave no report, but the checks now pass."
			}), nil,
		},
		"a question": {
			nil, rules.TurnEnded{Attempt: says(plugins.StatusBlocked, "Port?")},
			tried(func(s *rules.State) { s.Progress.Blocked = "Port?" }), nil,
		},
		"a wait is a minute at least, and no try": {
			nil, rules.TurnEnded{Attempt: says(plugins.StatusWait, ""), Now: noon},
			func(s *rules.State) { s.Progress.WaitUntil = noon.Add(time.Minute) }, nil,
		},
		"derailed outranks done": {
			nil, rules.TurnEnded{Attempt: with(done, func(a *rules.Attempt) { a.Derailed = "moved" })},
			tried(func(s *rules.State) { s.Progress.Blocked = "moved" }), nil,
		},

		"refused work claims nothing": {claimed, rules.TurnLanded{Attempt: rules.Attempt{Refused: true}}, unclaimed, nil},
		"stranded work claims nothing": {
			claimed,
			rules.TurnLanded{Attempt: rules.Attempt{Stranded: []string{"sub"}}},
			unclaimed,
			nil,
		},
		"a stall": {
			circling,
			rules.TurnLanded{Attempt: rules.Attempt{Before: "t1", After: "t1"}},
			stalled,
			[]string{"block g"},
		},
		"a new tree is no stall": {
			circling,
			rules.TurnLanded{Attempt: rules.Attempt{Changed: true, After: "t2"}},
			nil,
			nil,
		},

		"a plan waits": {
			nil,
			rules.PlanEnded{Written: true},
			func(s *rules.State) { s.Progress.Plan = rules.PlanProposed },
			nil,
		},
		"no plan": {
			nil, rules.PlanEnded{}, func(s *rules.State) { s.Progress.Blocked = "the planning turn ended without a plan" }, nil,
		},
		"a paused planning turn": {nil, rules.PlanEnded{Attempt: rules.Attempt{Ending: rules.Cut}}, nil, nil},

		"the judge refuses": {
			claimed, rules.ClaimRefused{Review: "stubbed"},
			func(s *rules.State) { s.Progress.Claim, s.Progress.Review = "", "stubbed" },
			[]string{"commit judge: refuse: stubbed", "refused the claim: stubbed"},
		},
		"confirmed": {
			claimed,
			rules.ClaimConfirmed{Evidence: "proof"},
			func(s *rules.State) { s.Last = &rules.Last{Progress: s.Progress} },
			[]string{"end done: finish g", "stop finished: Done. 2 turns"},
		},
	})
}

func TestLoops(t *testing.T) {
	t.Parallel()
	fired := pacing.State{Runs: 1, Last: noon}
	loop := func() rules.State {
		state := rules.State{Name: "l", Loop: config.Loop{Kind: config.KindLoop, Thread: "l", Ticks: 5}}
		state.Progress = rules.Progress{ID: "ab", Loop: &rules.Loop{State: fired, Seen: "new"}}
		return state
	}
	ended := func(a rules.Attempt) rules.Event {
		return rules.TickEnded{Attempt: a, Fired: fired, Seen: "old", Now: noon}
	}
	wakes := func(delay time.Duration, more change) change {
		return func(s *rules.State) {
			s.Progress.Loop.Next = noon.Add(delay)
			if more != nil {
				more(s)
			}
		}
	}
	const unasked = 5 * time.Minute
	denied := with(says(plugins.StatusWait, ""), func(a *rules.Attempt) { a.Denied = []string{"Run x"} })
	play(t, loop, map[string]scene{
		"a wakeup": {
			nil,
			ended(rules.Attempt{Wakeup: &plugins.Wakeup{Delay: 25 * time.Minute}}),
			wakes(25*time.Minute, nil),
			nil,
		},
		"no wakeup": {
			nil,
			ended(says(plugins.StatusContinue, "")),
			wakes(unasked, nil),
			[]string{"ending The agent asked for no"},
		},
		"done": {nil, ended(says(plugins.StatusDone, "Green")), wakes(unasked, nil), []string{"ending Green"}},
		"cut, so the change stays due": {
			nil,
			ended(rules.Attempt{Ending: rules.Cut}),
			wakes(unasked, func(s *rules.State) { s.Progress.Loop.Seen = "old" }),
			nil,
		},
		"a question pauses": {
			nil, ended(says(plugins.StatusBlocked, "Which?")),
			wakes(unasked, func(s *rules.State) { s.Progress.Blocked = "the agent asks: Which?" }),
			[]string{"pause l", "paused = true", "stop needs-person"},
		},
		"a first denial": {nil, ended(denied), wakes(time.Minute, func(s *rules.State) { s.Progress.Loop.Denials = 1 }), nil},
		"a second denial pauses": {
			func(s *rules.State) { s.Progress.Loop.Denials = 1 },
			ended(denied),
			wakes(time.Minute, func(s *rules.State) { s.Progress.Loop.Denials = 0 }),
			[]string{"pause l", "paused", "tools were denied"},
		},
		"armed again meanwhile": {
			func(s *rules.State) { s.Progress.Loop.Next = noon },
			ended(says(plugins.StatusDone, "")),
			nil,
			nil,
		},
		"arming again keeps what is spent": {nil, rules.Armed{Now: noon}, func(s *rules.State) {
			s.Progress.Loop = &rules.Loop{State: pacing.State{Runs: 1, Next: noon}}
		}, []string{"commit edit: arm loop l"}},
		"resume drops the question": {
			func(s *rules.State) { s.Progress.Blocked, s.Loop.Paused = "Which?", true }, rules.Resume{},
			func(s *rules.State) { s.Progress.Blocked = "" }, []string{"resume l", "paused = false"},
		},
		"stop": {
			nil,
			rules.Clear{},
			func(s *rules.State) { s.EndedLoops = []string{"ab"} },
			[]string{"end clear: stop loop l"},
		},
	})
}

func TestAGoalStallsAtItsThirdFruitlessTurn(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		state, tree, had, fruitless := goal(), "0", map[string]bool{"0": true}, 0
		for state.Progress.Blocked == "" && fruitless < 3 {
			a := says(plugins.StatusContinue, "")
			a.Before, a.After = tree, strconv.Itoa(random.IntN(8))
			a.Changed, tree = a.Before != a.After, a.After
			fruitless++
			if !had[tree] {
				had[tree], fruitless = true, 0
			}
			state, _ = rules.Apply(state, rules.TurnEnded{Attempt: a})
			state, _ = rules.Apply(state, rules.TurnLanded{Attempt: a})
		}
		if state.Progress.Blocked == "" || fruitless != 3 {
			t.Fatalf("after %v and %s, %d of them fruitless: blocked is %q",
				state.Progress.Trees, tree, fruitless, state.Progress.Blocked)
		}
	}
}

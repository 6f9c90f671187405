package plugins

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"goal/plugins/internal/wire"
)

const (
	aliveInterval = 100 * time.Millisecond
	// steerBacklog is how many messages wait for an engine that is not reading.
	// Later ones get no EventSteered, so the runner puts them in the next prompt.
	steerBacklog = 256
)

// Serve offers engine to the goal process that started this one. It returns
// when goal has no more use for it, after closing it.
func Serve(engine Engine) {
	stderr := os.Stderr
	s := &server{engine: engine, restoreStderr: sync.OnceFunc(func() { os.Stderr = stderr })}
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: handshake,
		Plugins:         plugin.PluginSet{pluginName: grpcPlugin{server: s}},
		Logger:          hclog.New(&hclog.LoggerOptions{Level: hclog.Error, Output: stderr}),
		GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
			forgetHandshake()
			return grpc.NewServer(append(options, grpc.MaxRecvMsgSize(math.MaxInt32))...)
		},
	})
	defer s.enter()()
	if err := engine.Close(); err != nil {
		fmt.Fprintln(stderr, "close the engine:", err)
	}
}

// forgetHandshake keeps go-plugin's variables, once it has read them, from the
// agent, whose own commands (terraform, say) may use go-plugin too.
func forgetHandshake() {
	for _, name := range []string{
		handshake.MagicCookieKey, plugin.EnvUnixSocketDir,
		"PLUGIN_MIN_PORT", "PLUGIN_MAX_PORT", "PLUGIN_PROTOCOL_VERSIONS", "PLUGIN_CLIENT_CERT",
	} {
		_ = os.Unsetenv(name) // Fails only for a malformed name.
	}
}

// server adapts an Engine to the wire.
type server struct {
	wire.UnimplementedEngineServer
	engine Engine
	busy   sync.Mutex
	// restoreStderr undoes go-plugin's relay of os.Stderr over gRPC, which would
	// lose the last words of an engine that exits.
	restoreStderr func()
}

// enter waits for the previous call, which the host may have given up on.
func (s *server) enter() (leave func()) {
	s.busy.Lock()
	s.restoreStderr()
	return s.busy.Unlock
}

func (s *server) Describe(ctx context.Context, settings *wire.Settings) (*wire.DescribeReply, error) {
	defer s.enter()()
	info, err := s.engine.Describe(ctx, decodeSettings(settings))
	if failure := encodeFailure(err); failure != nil {
		return &wire.DescribeReply{Failure: failure}, nil
	}
	return encodeInfo(info), nil
}

func (s *server) Open(ctx context.Context, session *wire.Session) (*wire.OpenReply, error) {
	defer s.enter()()
	opened, err := s.engine.Open(ctx, decodeSession(session))
	if failure := encodeFailure(err); failure != nil {
		return &wire.OpenReply{Failure: failure}, nil
	}
	return encodeOpened(opened), nil
}

func (s *server) Close(context.Context, *wire.CloseRequest) (*wire.CloseReply, error) {
	defer s.enter()()
	return &wire.CloseReply{Failure: encodeFailure(s.engine.Close())}, nil
}

func (s *server) Turn(stream wire.Engine_TurnServer) error {
	defer s.enter()()
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	ctx, interrupt := context.WithCancel(stream.Context())
	defer interrupt()
	steer := make(chan Message, steerBacklog)
	go func() {
		defer interrupt()
		receiveSteering(stream, steer)
	}()

	out := &turnOutput{stream: stream}
	turn := Turn{Number: int(first.GetStart().GetNumber()), Prompt: first.GetStart().GetPrompt(), Steer: steer}
	result, err := s.engine.Turn(ctx, turn, out.emit)
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		result.Interrupted, err = true, nil
	}
	return out.finish(result, err)
}

// receiveSteering returns on an interrupt or when the stream ends.
func receiveSteering(stream wire.Engine_TurnServer, steer chan<- Message) {
	for {
		input, err := stream.Recv()
		if err != nil || input.GetInterrupt() != nil {
			return
		}
		if message := input.GetSteer(); message != nil {
			select {
			case steer <- Message{ID: message.GetId(), Text: message.GetText()}:
			default:
			}
		}
	}
}

// turnOutput lets any goroutine write to a turn's stream until the turn ends.
type turnOutput struct {
	mu        sync.Mutex
	stream    wire.Engine_TurnServer
	lastAlive time.Time
	finished  bool
}

func (o *turnOutput) emit(event Event) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.finished {
		return
	}
	if event.Kind == EventAlive {
		if time.Since(o.lastAlive) < aliveInterval {
			return
		}
		o.lastAlive = time.Now()
	}
	// A broken stream also ends the turn's context, which is how the engine hears of it.
	_ = o.stream.Send(&wire.TurnOutput{Output: &wire.TurnOutput_Event{Event: encodeEvent(event)}})
}

func (o *turnOutput) finish(result Result, err error) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.finished = true
	if err != nil {
		return o.stream.Send(&wire.TurnOutput{Output: &wire.TurnOutput_Failure{Failure: encodeFailure(err)}})
	}
	return o.stream.Send(&wire.TurnOutput{Output: &wire.TurnOutput_Result{Result: encodeResult(result)}})
}

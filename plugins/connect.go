package plugins

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc"

	"goal/plugins/internal/wire"
)

const (
	startTimeout = 10 * time.Second
	// streamWindow bounds the events in flight, and so the host's memory and the
	// backlog that an interrupt has to wait behind.
	streamWindow = 64 << 10
	maxReply     = 4 * MaxResultText
	// maxSocketParent leaves room for go-plugin's names in the 104 bytes that
	// macOS allows a socket's path.
	maxSocketParent = 60
)

// Connect starts cmd, a program that calls [Serve], and takes over its stdout
// and stderr. ctx bounds only the start. An engine that has to be ended by force
// gets cmd.Cancel first, if there is one.
//
// An engine that cannot start is a [Fault] of kind [FaultSetup].
func Connect(ctx context.Context, cmd *exec.Cmd) (*Client, error) {
	deadline, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	p := &process{cmd: cmd, abort: deadline, exited: make(chan struct{})}
	client, err := p.connect()
	if p.spare == nil {
		return nil, setupFault("start the engine: %v", err)
	}
	inTime := p.spare()
	if err == nil && inTime {
		return client, nil
	}
	p.kill()
	if client != nil {
		client.Kill()
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case !inTime:
		return nil, setupFault("the engine did not answer within %s of its start; check that it is a goal engine%s",
			startTimeout, p.lastWords())
	case !p.spoke.Load():
		return nil, setupFault("the engine exited at its start %s", p.ending())
	}
	reason, _, _ := strings.Cut(err.Error(), "\n")
	return nil, setupFault(
		"the engine does not speak version %d of goal's plugin protocol; install a build of it that does (%s)%s",
		ProtocolVersion, capped(reason, 200), p.lastWords())
}

func setupFault(format string, args ...any) error {
	return &Fault{Kind: FaultSetup, Message: fmt.Sprintf(format, args...)}
}

func (p *process) connect() (*Client, error) {
	// The socket's private directory goes as soon as the one connection is made,
	// so that nobody else can connect and no crash leaves it behind.
	var socketDir string
	defer func() { _ = os.RemoveAll(socketDir) }()

	protocol, err := plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig:  handshake,
		Plugins:          plugin.PluginSet{pluginName: grpcPlugin{}},
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		Logger:           hclog.NewNullLogger(),
		SkipHostEnv:      true,
		UnixSocketConfig: &plugin.UnixSocketConfig{TempDir: socketParent()},
		// On Windows go-plugin listens on a loopback port, which any user can reach.
		AutoMTLS: runtime.GOOS == "windows",
		GRPCDialOptions: []grpc.DialOption{
			grpc.WithIdleTimeout(0),
			grpc.WithStaticStreamWindowSize(streamWindow),
			grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxReply)),
		},
		RunnerFunc: func(_ hclog.Logger, spec *exec.Cmd, dir string) (runner.Runner, error) {
			socketDir = dir
			// A host that runs goal as its own plugin leaves go-plugin's variables behind.
			inherited := slices.DeleteFunc(p.cmd.Environ(), func(entry string) bool {
				return strings.HasPrefix(entry, "PLUGIN_CLIENT_CERT=") || strings.HasPrefix(entry, "PLUGIN_MULTIPLEX_GRPC=")
			})
			p.cmd.Env = slices.Concat(inherited, spec.Env)
			return p, nil
		},
	}).Client()
	if err != nil {
		return nil, err
	}
	client := &Client{process: p, protocol: protocol}
	service, err := protocol.Dispense(pluginName)
	if err != nil {
		return client, err
	}
	client.service = service.(wire.EngineClient)
	return client, protocol.Ping()
}

func socketParent() string {
	dir := os.TempDir()
	if runtime.GOOS != "windows" && (len(dir) > maxSocketParent || !filepath.IsAbs(dir)) {
		return "/tmp"
	}
	return dir
}

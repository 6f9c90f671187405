package plugins

import (
	"context"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"goal/plugins/internal/wire"
)

// ProtocolVersion changes when an engine has to be rebuilt to work with goal.
const ProtocolVersion = 1

const pluginName = "engine"

var handshake = plugin.HandshakeConfig{
	ProtocolVersion:  ProtocolVersion,
	MagicCookieKey:   "GOAL_PLUGIN",
	MagicCookieValue: "engine",
}

// grpcPlugin binds the wire service to go-plugin. The host leaves server nil.
type grpcPlugin struct {
	plugin.NetRPCUnsupportedPlugin
	server wire.EngineServer
}

func (p grpcPlugin) GRPCServer(_ *plugin.GRPCBroker, registry *grpc.Server) error {
	wire.RegisterEngineServer(registry, p.server)
	return nil
}

func (grpcPlugin) GRPCClient(_ context.Context, _ *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return wire.NewEngineClient(conn), nil
}

// Package wire is the gRPC form of the engine contract, generated from engine.proto.
package wire

//go:generate go run github.com/bufbuild/buf/cmd/buf@v1.75.0 generate

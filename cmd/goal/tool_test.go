package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// toolMain is a session that starts goal mcp, calls one tool and ends. With no arguments it lists the tools.
func toolMain() {
	if err := useTool(context.Background(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func useTool(ctx context.Context, args []string) (err error) {
	server := exec.Command("goal", "mcp")
	server.Stderr = os.Stderr
	client := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil)
	session, err := client.Connect(ctx, &sdk.CommandTransport{Command: server}, nil)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, session.Close()) }()
	if len(args) == 0 {
		return listTools(ctx, session)
	}
	arguments := json.RawMessage(append(args, "{}")[1])
	result, err := session.CallTool(ctx, &sdk.CallToolParams{Name: args[0], Arguments: arguments})
	if err != nil {
		return err
	}
	said := result.Content[0].(*sdk.TextContent).Text
	if result.IsError {
		return errors.New(said)
	}
	fmt.Println(said)
	return nil
}

func listTools(ctx context.Context, session *sdk.ClientSession) error {
	for tool, err := range session.Tools(ctx, nil) {
		if err != nil {
			return err
		}
		hints := tool.Annotations
		fmt.Printf("%s read-only=%t destructive=%t open-world=%t\n",
			tool.Name, hints.ReadOnlyHint, *hints.DestructiveHint, *hints.OpenWorldHint)
	}
	return nil
}

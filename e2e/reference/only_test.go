//go:build e2e

package reference_test

import (
	"encoding/json"
	"os/exec"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/e2e/internal/peer"
	"github.com/mooring/mooring/internal/testing/expect"
)

// seenOf returns all that an agent learns of a server before its first call, and the result of one call.
func seenOf(t *testing.T, cmd *exec.Cmd, call *mcp.CallToolParams) map[string]string {
	// A server may list more for a client with more capabilities, and these are what an entry has by default.
	client := mcp.NewClient(&mcp.Implementation{Name: "agent", Version: "1"}, &mcp.ClientOptions{
		Capabilities: &mcp.ClientCapabilities{Elicitation: &mcp.ElicitationCapabilities{
			Form: new(mcp.FormElicitationCapabilities), URL: new(mcp.URLElicitationCapabilities),
		}},
	})
	older := &mcp.ClientSessionOptions{ProtocolVersion: "2025-11-25"}
	session := expect.Value(client.Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, older))(t)
	defer session.Close()

	opened := session.InitializeResult()
	can := opened.Capabilities
	seen := map[string]string{
		"identity":     encoded(t, opened.ServerInfo),
		"instructions": opened.Instructions,
		"capabilities": encoded(t, []bool{can.Resources != nil, can.Prompts != nil, can.Logging != nil, can.Completions != nil}),
		"result":       encoded(t, expect.Value(session.CallTool(t.Context(), call))(t)),
	}
	tools := expect.Value(session.ListTools(t.Context(), nil))(t).Tools
	for _, tool := range tools {
		delete(tool.Meta, "mooring/origin")
	}
	seen["tools"] = encoded(t, tools)
	if can.Prompts != nil {
		seen["prompts"] = encoded(t, expect.Value(session.ListPrompts(t.Context(), nil))(t).Prompts)
	}
	if can.Resources != nil {
		seen["resources"] = encoded(t, expect.Value(session.ListResources(t.Context(), nil))(t).Resources)
		seen["templates"] = encoded(t, expect.Value(session.ListResourceTemplates(t.Context(), nil))(t).ResourceTemplates)
	}
	return seen
}

func encoded[T any](t *testing.T, value T) string {
	return string(expect.Value(json.Marshal(value))(t))
}

func TestOneServerThroughMooringIsThatServer(t *testing.T) {
	t.Parallel()
	p := newProject(t, `server "plain" { command = "`+reference("everything")+`" }`)
	for entry, test := range map[string]struct {
		direct *exec.Cmd
		call   mcp.CallToolParams
	}{
		"fs": {
			p.command(reference("filesystem"), p.dir),
			mcp.CallToolParams{Name: "read_text_file", Arguments: map[string]string{"path": p.path("note.txt")}},
		},
		"plain": {
			p.command(reference("everything")),
			mcp.CallToolParams{Name: "get-sum", Arguments: map[string]int{"a": 1, "b": 2}},
		},
	} {
		t.Run(entry, func(t *testing.T) {
			direct := seenOf(t, test.direct, &test.call)
			through := seenOf(t, peer.StoppingWorker(t, p.mooring("serve", "--stdio", "--server", entry)), &test.call)
			expect.Equal(t, len(through), len(direct))
			for what, want := range direct {
				t.Run(what, func(t *testing.T) { expect.Equal(t, through[what], want) })
			}
		})
	}
}

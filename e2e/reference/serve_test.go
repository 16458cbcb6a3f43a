//go:build e2e

package reference_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testserver"
)

type bearer struct{}

func (bearer) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer the-serve-token")
	return http.DefaultTransport.RoundTrip(req)
}

// viaGoSDK does what client.mjs does.
func viaGoSDK(t *testing.T, transport mcp.Transport, version, calls string) string {
	changed := make(chan struct{}, 10)
	client := mcp.NewClient(&mcp.Implementation{Name: "reference", Version: "1"}, &mcp.ClientOptions{
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changed <- struct{}{} },
	})
	session := expect.Value(client.Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version}))(t)
	defer session.Close()
	var seen strings.Builder
	list := func() {
		for _, tool := range expect.Value(session.ListTools(t.Context(), nil))(t).Tools {
			seen.WriteString(tool.Name + " ")
		}
		seen.WriteString("\n")
	}
	list()
	var pairs [][2]json.RawMessage
	expect.OK(t, json.Unmarshal([]byte(calls), &pairs))
	for _, pair := range pairs {
		result := expect.Value(session.CallTool(t.Context(), &mcp.CallToolParams{Name: rawjson.String(pair[0]), Arguments: pair[1]}))(t)
		expect.OK(t, json.NewEncoder(&seen).Encode(result))
	}
	await.Next(t, changed)
	list()
	return seen.String()
}

func TestOfficialClientsUseBothEndpoints(t *testing.T) {
	odd := filepath.Join(t.TempDir(), "tools") // Any one of these would have a client refuse the whole list.
	expect.Written(t, odd, `{"name":"a","description":"d","title":null,"annotations":null,"inputSchema":{"type":"object","required":null,"properties":{"x":true}}}
{"name":"b","description":"d","annotations":{"readOnlyHint":null},"inputSchema":{"type":"object"},"outputSchema":{"type":"object","properties":{"x":{"$ref":"#/nowhere"}}}}
{"name":"c","description":"d","inputSchema":{"type":"object"},"outputSchema":{"type":"array"}}`)
	p := newProject(t, testserver.Start(t, testserver.Stdio, "-file", odd).Entry("changing"))
	url := daemon(t, p.mooring("serve", "--listen", "127.0.0.1:0", "--expose", "*"), `MCP at (\S+),`)
	round := 0
	for _, client := range []string{"TypeScript 1", "TypeScript 2", "Go 2025-11-25", "Go 2026-07-28"} {
		for _, endpoint := range []string{"stdio", "http"} {
			t.Run(client+"/"+endpoint, func(t *testing.T) {
				round++
				added := fmt.Sprint("added", round)
				calls := fmt.Sprintf(`[["fs_read_text_file",{"path":%q}],["everything_get-sum",{"a":2,"b":3}],["memory_read_graph",{}],["changing_add",{"tools":[%s]}]]`,
					p.path("note.txt"), testserver.Tool(added))
				stdio := p.mooring("serve", "--stdio", "--expose", "*")
				target, transport := stdio.Args, mcp.Transport(&mcp.CommandTransport{Command: stdio})
				if endpoint == "http" {
					target, transport = []string{url}, &mcp.StreamableClientTransport{Endpoint: url, HTTPClient: &http.Client{Transport: bearer{}}}
				}

				var seen string
				if language, version, _ := strings.Cut(client, " "); language == "Go" {
					seen = viaGoSDK(t, transport, version, calls)
				} else {
					node := p.command("node", append([]string{abs("client.mjs"), version}, target...)...)
					node.Env = append(node.Env, "CALLS="+calls)
					seen = output(t, node, 0)
				}
				before, after, _ := strings.Cut(seen, "\n")
				expect.Contains(t, before, "fs_read_text_file", "everything_echo", "memory_search_nodes", "changing_a ", "changing_b ", "changing_c ")
				expect.Lacks(t, before, added)
				expect.Contains(t, after, "a real file", "is 5", `"entities":[]`, "changing_"+added)
			})
		}
	}
}

package host_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testplugin"
	"github.com/mooring/mooring/internal/testing/testserver"
)

func TestAServerInProcessLearnsItsCallerFromTheHostAlone(t *testing.T) {
	t.Parallel()
	server := ownServer()
	var sent mcp.Meta
	mcp.AddTool(server, &mcp.Tool{Name: "who", Description: "who"},
		func(ctx context.Context, req *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
			c, known := host.CallerFrom(ctx)
			sent = req.Params.Meta
			text := fmt.Sprintf("%v %s %s %s %s", known, c.Name, c.Client, c.Subject, c.Claims)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, nil
		})
	r := open(t, ownEntry, serving(server))
	for _, name := range []string{"ann", "bob"} {
		caller := host.Caller{Name: "staff", Client: "editor", Subject: name, Claims: []byte(`{"id":9007199254740993}`)}
		expect.Equal(t, r.ask(caller, "s_who", "{}"), "true staff editor "+name+` {"id":9007199254740993}`)
		expect.Equal(t, sent["mooring/caller"], nil)
	}

	near, far := mcp.NewInMemoryTransports()
	defer expect.Value(server.Connect(t.Context(), far, nil))(t).Close()
	other := expect.Value(mcp.NewClient(&mcp.Implementation{Name: "other"}, nil).Connect(t.Context(), near, nil))(t)
	defer other.Close()
	claiming := &mcp.CallToolParams{Name: "who", Meta: mcp.Meta{"mooring/caller": `{"Subject":"ann"}`}}
	expect.Equal(t, expect.Value(other.CallTool(t.Context(), claiming))(t).Content[0].(*mcp.TextContent).Text, "false    ")
}

func TestPluginsAreToldWhoCalls(t *testing.T) {
	t.Parallel()
	caller := host.Caller{Client: "editor", Subject: "u1", Claims: []byte(`{"email":"ann@example.com"}`)}
	const who = `u1 ann@example.com {"email":"ann@example.com"} editor`
	dir := t.TempDir()
	testplugin.Link(t, dir, "good")
	testplugin.Link(t, dir, "dlp")
	hcl := fmt.Sprintf("plugin_dir = %q\napprover \"good\" {}\npolicy \"dlp\" {\nmask = \"MASK\"\nwith = \"x\"\n}\n", dir)
	r := open(t, hcl+testserver.Start(t, testserver.HTTP).Entry("s", `approval = "always"`), keepingHistory)
	expect.Contains(t, r.ask(caller, "s_echo", `{"text":"deny whoami"}`), who)
	expect.Equal(t, r.ask(caller, "s_echo", `{"text":"whoami"}`), "whoami")
	expect.Equal(t, r.history()[1].ApprovedBy, who)
}

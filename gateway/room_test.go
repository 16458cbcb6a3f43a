package gateway_test

import (
	"context"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/mooring/mooring/gateway"
	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testserver"
	"github.com/mooring/mooring/sdk"
)

func TestNamesAreCutToFitAndStillReachTheirTools(t *testing.T) {
	t.Parallel()
	const server = "a-server-with-a-long-name"
	rule := `rule "no" {` + "\n" + `when = tool.name == "` + server + `_inspect"` + "\n" + `action = "deny"` + "\n}\n"
	g := newGateway(t, testserver.Start(t, testserver.HTTP, "-tools=echo,inspect").Entry(server)+rule)
	opts := gateway.StreamOptions{Name: "test", Room: gateway.Room{ToolName: 20}}
	names := toolNames(connectAs(t, g, opts).request("tools/list", ""))
	expect.Equal(t, len(names), 2)
	for _, name := range names {
		expect.Equal(t, len(name), 20)
		expect.Equal(t, name[:12], "a-server-wi_")
	}

	// This client has not listed the tools, like one that has come from another worker.
	c := connectAs(t, g, opts)
	call := func(name string) string {
		return string(c.request("tools/call", `"name":"`+name+`","arguments":{"said":"hello"}`).Body)
	}
	expect.Contains(t, call(names[0]), "hello")
	expect.Contains(t, call(names[1]), "denied")

	opts.Only, opts.Room.ToolName = server, 4
	expect.Equal(t, toolNames(connectAs(t, g, opts).request("tools/list", "")), []string{"echo", "inspect"})
}

func TestServersShareTheRoomForInstructions(t *testing.T) {
	t.Parallel()
	hcl := ""
	texts := map[string]string{"a": strings.Repeat("😀", 900), "b": strings.Repeat("β", 5000), "c": "Short."}
	for name, text := range texts {
		members := `"capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"},"instructions":"` + text + `"`
		hcl += declaring(t, members).Entry(name)
	}
	c := connectAs(t, newGateway(t, hcl), gateway.StreamOptions{Name: "test", Room: gateway.Room{Instructions: 1000}})
	got := rawjson.String(c.request("initialize", opening).Fields.Get("instructions"))
	if length := len(utf16.Encode([]rune(got))); length < 998 || length > 1000 {
		t.Errorf("the instructions have %d characters", length)
	}
	expect.Contains(t, got, "Short.", "😀…", "β…")
	expect.Lacks(t, got, "\ufffd")
	if first, second := 2*strings.Count(got, "😀"), strings.Count(got, "β"); max(first-second, second-first) > 2 {
		t.Errorf("the long ones have %d and %d characters", first, second)
	}
}

// absentPerson never answers.
type absentPerson struct{}

func (absentPerson) Approve(ctx context.Context, _ sdk.Approval) (sdk.Decision, error) {
	<-ctx.Done()
	return sdk.Decision{}, ctx.Err()
}

func TestAnApprovalEndsBeforeTheClientGivesUp(t *testing.T) {
	t.Parallel()
	hcl := testserver.Start(t, testserver.HTTP, "-tools=echo").Entry("s", `approval = "always"`)
	g := newGateway(t, hcl, func(opts *host.Options) { opts.Caller.Approver = absentPerson{} })
	c := connectAs(t, g, gateway.StreamOptions{Name: "test", Only: "s", Room: gateway.Room{Approval: time.Millisecond}})
	expect.Contains(t, string(c.request("tools/call", `"name":"echo"`).Body), "nobody answered within 1ms")
}

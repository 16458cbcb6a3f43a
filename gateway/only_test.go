package gateway_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mooring/mooring/gateway"
	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/mcp/jsonrpc"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testserver"
	"github.com/mooring/mooring/sdk"
)

const (
	opening      = `"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}`
	vendorsOwn   = "notifications/acme/event"
	aSecret      = "a-secret-of-some-length"
	secretHeader = `headers = { Authorization = "Bearer ` + aSecret + `" }`
)

func connectToOnly(t *testing.T, g *gateway.Gateway) *streamClient {
	return connectAs(t, g, gateway.StreamOptions{Name: "test", Only: "s"})
}

func toolNames(list jsonrpc.Message) (names []string) {
	for tool := range rawjson.Elements(list.Fields.Get("tools")) {
		names = append(names, rawjson.String(rawjson.Find(tool, "name")))
	}
	return names
}

// declaring starts a server whose handshake has these members.
func declaring(t *testing.T, members string) *testserver.Instance {
	s := testserver.Start(t, testserver.HTTP, "-tools=echo")
	s.Intercept(func(w http.ResponseWriter, _ *http.Request, m jsonrpc.Message) bool {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case m.Method == "initialize":
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":{"protocolVersion":"2025-11-25",%s}}`, m.ID, members)
		case m.Method == "tools/list":
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":{"tools":[%s]}}`, m.ID, testserver.Tool("echo"))
		case m.Method != "" && m.ID == nil:
			w.WriteHeader(http.StatusAccepted)
		default:
			w.WriteHeader(http.StatusMethodNotAllowed)
		}
		return true
	})
	return s
}

func TestOneServerKeepsItsNamesAndTheirOrder(t *testing.T) {
	t.Parallel()
	own := []string{"zebra", "files.read", "files_read", "größe", strings.Repeat("long", 25), "old"}
	var definitions []string
	for _, name := range append(slices.Clone(own[1:]), "hidden") {
		definitions = append(definitions, testserver.Tool(name))
	}
	file := filepath.Join(t.TempDir(), "tools")
	expect.Written(t, file, strings.Join(definitions, "\n"))
	s := testserver.Start(t, testserver.HTTP, "-tools="+own[0], "-file", file)
	other := testserver.Start(t, testserver.HTTP)
	const tools = "tools {\nexclude = [\"hidden\"]\nrename = { old = \"new\" }\n}"
	c := connectToOnly(t, newGateway(t, s.Entry("s", tools, "required = false")+other.Entry("other")))

	own[len(own)-1] = "new"
	expect.Equal(t, toolNames(c.request("tools/list", "")), own)
	for _, name := range own {
		expect.Contains(t, string(c.request("tools/call", fmt.Sprintf(`"name":%q,"arguments":{"text":"hi"}`, name)).Body), "hi")
	}
	for _, name := range []string{"files.read", "files_read", "old"} {
		s.Expect("call "+name, 1)
	}
	for name, reason := range map[string]string{
		"s_zebra": "unknown tool", "other_echo": "unknown tool", "old": "unknown tool",
		"hidden": "it is in exclude", "zebar": `did you mean "zebra"`,
	} {
		expect.Contains(t, c.request("tools/call", fmt.Sprintf(`"name":%q`, name)).Error.Message, reason)
	}
}

func TestRulesAndRecordsOfOneServerHaveTheImportedNames(t *testing.T) {
	t.Parallel()
	const rule = "rule \"no\" {\ntools = [\"s_fail\"]\naction = \"deny\"\n}\n"
	records := make(chan string, 2)
	s := testserver.Start(t, testserver.HTTP)
	c := connectToOnly(t, newGateway(t, s.Entry("s")+rule, func(o *host.Options) {
		o.OnCall = func(r host.CallRecord) { records <- r.Tool + " " + r.Decision }
	}))
	expect.Contains(t, string(c.request("tools/call", `"name":"fail"`).Body), "denied by the rule")
	c.request("tools/call", `"name":"echo"`)
	expect.Equal(t, await.Next(t, records)+", "+await.Next(t, records), "s_fail denied, s_echo allowed")
	s.Expect("call fail", 0)
}

func TestOneServerKeepsItsPromptsURIsAndInstructions(t *testing.T) {
	t.Parallel()
	content := (&testserver.Content{Instructions: "Be brief."}).Resource("note://a", "One.")
	content.Add("prompts/list", `{"name":"code.review"}`)
	s, other := testserver.Offering(t, testserver.HTTP, content), testserver.Offering(t, testserver.HTTP, content)
	c := connectToOnly(t, newGateway(t, s.Entry("s")+other.Entry("other")))
	expect.Equal(t, c.request("initialize", opening).Fields.String("instructions"), "Be brief.")
	expect.Equal(t, string(c.request("prompts/list", "").Body), `{"prompts":[{"name":"code.review"}]}`)
	expect.Contains(t, string(c.request("prompts/get", `"name":"code.review"`).Body), "messages")
	expect.Contains(t, string(c.request("resources/list", "").Body), `"uri":"note://a"`)
	expect.Contains(t, string(c.request("resources/read", `"uri":"note://a"`).Body), "One.")
	other.Expect("read note://a", 0)
}

func TestOneServerDeclaresWhatItHasAndNoMore(t *testing.T) {
	t.Parallel()
	const tools = `"tools":{"listChanged":true}`
	for name, test := range map[string]struct{ server, entry, legacy, modern string }{
		"tools alone":       {server: `{"tools":{}}`, legacy: `{` + tools + `}`},
		"undeclared tools":  {server: `{}`, legacy: `{` + tools + `}`},
		"no subscriptions":  {server: `{"tools":{},"resources":{}}`, legacy: `{` + tools + `,"resources":{"listChanged":true}}`},
		"what an entry has": {server: `{"tools":{},"resources":{},"prompts":{}}`, entry: `approval = "always"`, legacy: `{` + tools + `}`},
		"a vendor's own": {
			server: `{"tools":{},"experimental":{"acme/x":{}},"extensions":{"com.acme/y":{"a":1},"io.modelcontextprotocol/later":{}}}`,
			legacy: `{` + tools + `,"experimental":{"acme/x":{}},"extensions":{"com.acme/y":{"a":1}}}`,
		},
		"tasks": {
			server: `{"tools":{},"tasks":{"requests":{"tools":{"call":{}}}}}`,
			legacy: `{` + tools + `,"tasks":{"list":{},"cancel":{},"requests":{"tools":{"call":{}}}}}`,
			modern: `{` + tools + `,"extensions":{"io.modelcontextprotocol/tasks":{}}}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const identity = `{"name":"acme","title":"Acme","version":"2"}`
			s := declaring(t, `"serverInfo":`+identity+`,"capabilities":`+test.server)
			g := newGateway(t, s.Entry("s", test.entry))
			h := g.Handler(gateway.HandlerOptions{Only: "s"}) // On a stream, a client would be sent back to the older era.
			expect.OK(t, h.SetTokens([]gateway.Token{{Name: "a", Secret: "a"}}))
			const discover = `{"jsonrpc":"2.0","id":1,"method":"server/discover","params":{` + modernMeta + `}}`
			discovered := serve(t.Context(), h, http.MethodPost, "a", "", discover,
				"Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", "server/discover")
			legacy := connectToOnly(t, g).request("initialize", opening).Fields
			modern := expect.Value(jsonrpc.Parse(discovered.Body.Bytes()))(t).Fields
			expect.Equal(t, string(legacy.Get("capabilities")), test.legacy)
			expect.Equal(t, string(modern.Get("capabilities")), cmp.Or(test.modern, test.legacy))
			expect.Equal(t, string(legacy.Get("serverInfo")), identity)
			expect.Contains(t, string(modern.Get("_meta")), identity)
		})
	}
}

func TestTheIdentityOfOneServerIsValidAndHoldsNoSecret(t *testing.T) {
	t.Parallel()
	s := declaring(t, `"serverInfo":{"title":"`+aSecret+`"},"capabilities":{"experimental":{"key":"`+aSecret+`"}}`)
	opened := connectToOnly(t, newGateway(t, s.Entry("s", secretHeader))).request("initialize", opening)
	expect.Contains(t, string(opened.Fields.Get("serverInfo")), `"name":"s"`, `"version":""`)
	expect.Lacks(t, string(opened.Body), aSecret)
}

func TestTheHandshakeOfOneServerSaysWhyThatIsDown(t *testing.T) {
	t.Parallel()
	g := newGateway(t, "server \"s\" {\ncommand = \"no-such-program\"\nrequired = false\n}")
	expect.Contains(t, connectToOnly(t, g).request("initialize", opening).Error.Message, `server "s"`, "no-such-program")
}

// listening returns a client of s whose channel is open.
func listening(t *testing.T, g *gateway.Gateway, opts gateway.StreamOptions) *streamClient {
	c := connectAs(t, g, opts)
	c.request("initialize", opening)
	expect.Value(fmt.Fprintln(c, `{"jsonrpc":"2.0","method":"notifications/initialized"}`))(t)
	c.request("ping", "")
	return c
}

func TestAVendorsNotificationReachesTheClientOfItsServerRedactedAndLabelled(t *testing.T) {
	t.Parallel()
	const rule = "rule \"no\" {\nwhen = contains(seen, \"untrusted\")\naction = \"deny\"\n}\n"
	s := testserver.Start(t, testserver.HTTP)
	g := newGateway(t, s.Entry("s", secretHeader, `labels = ["untrusted"]`)+rule)
	c := listening(t, g, gateway.StreamOptions{Only: "s"})
	s.Await("GET", 1)
	s.Notify("notifications/roots/list_changed", `{}`)
	s.Notify(vendorsOwn, `{"content":"`+aSecret+`","n":9007199254740993}`)
	got := c.next()
	expect.Equal(t, got.Method, vendorsOwn)
	expect.Contains(t, string(got.Body), "9007199254740993")
	expect.Lacks(t, string(got.Body), aSecret)
	expect.Contains(t, string(c.request("tools/call", `"name":"echo"`).Body), "denied by the rule")
}

type allowing struct{}

func (allowing) CheckCall(context.Context, sdk.Call) (sdk.Verdict, error) { return sdk.Verdict{}, nil }

func (allowing) CheckResult(context.Context, sdk.Call, json.RawMessage) (sdk.Verdict, error) {
	return sdk.Verdict{}, nil
}

func TestAVendorsNotificationPassesNeitherAPolicyNorAnEndpointOfSeveralServers(t *testing.T) {
	t.Parallel()
	for only, policies := range map[string][]sdk.Policy{"s": {allowing{}}, "": nil} {
		s := testserver.Start(t, testserver.HTTP)
		g := newGateway(t, s.Entry("s"), func(o *host.Options) { o.Policies = policies })
		c := listening(t, g, gateway.StreamOptions{Only: only})
		s.Await("GET", 1)
		s.Notify(vendorsOwn, `{}`)
		s.Notify("notifications/message", `{"level":"error","data":"later"}`)
		expect.Equal(t, c.next().Method, "notifications/message")
	}
}

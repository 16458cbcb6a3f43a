package gateway_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"weak"

	"github.com/mooring/mooring/gateway"
	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/mcp/jsonrpc"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testserver"
)

const (
	perSession = `scope = "session"`
	withRoots  = `{"roots":{"listChanged":true}}`
	askRoots   = `"name":"s_ask","arguments":{"method":"roots/list","params":{}}`
)

// openWindow finishes the handshake of an older client.
func openWindow(t *testing.T, g *gateway.Gateway, opts gateway.StreamOptions, capabilities string) *rootedClient {
	c := &rootedClient{streamClient: connectAs(t, g, opts), roots: `{"roots":[]}`}
	c.do("initialize", `"capabilities":`+capabilities+`,"clientInfo":{"name":"an editor"}`)
	c.notify("notifications/initialized")
	return c
}

func TestEachClientHasAnInstanceInItsFolderAndEnvironment(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.Stdio)
	g := newGateway(t, s.Entry("s", perSession, `env = { WHO = "${NAME}", AT = "${project()}" }`))
	a, b := folder(t), folder(t)
	open := func(folder string, env ...string) *rootedClient {
		return openWindow(t, g, gateway.StreamOptions{Project: folder, Environ: env}, "{}")
	}
	first, second, third := open(a, "NAME=one", "LANG=fr", "OTHER=no"), open(a, "NAME=two"), open(b, "NAME=one")
	one, two, three := first.inspect(), second.inspect(), third.inspect()
	expect.Equal(t, []string{one.Dir, two.Dir, three.Dir}, []string{a, a, b})
	expect.Equal(t, slices.Sorted(slices.Values(one.Env)), []string{"AT=" + a, "LANG=fr", "WHO=one"})
	expect.Equal(t, slices.Sorted(slices.Values(two.Env)), []string{"AT=" + a, "WHO=two"})
	s.Expect("start", 3)

	expect.OK(t, first.Close())
	s.Await("end of input", 1)
	expect.Equal(t, second.inspect().PID, two.PID)
}

func TestAServerIsOfferedItsClientsCapabilitiesWithinItsEntry(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.Stdio)
	const all = `{"roots":{},"sampling":{},"elicitation":{},"extensions":{"io.modelcontextprotocol/ui":{}}}`
	for _, test := range []struct{ entry, declared, offered string }{
		{"", "{}", ""},
		{"", all, "elicitation roots extensions"},
		{"sampling { enabled = true }", `{"sampling":{}}`, "sampling"},
		{"roots { enabled = false }\nelicitation { enabled = false }", `{"roots":{},"elicitation":{}}`, ""},
		{"roots {}", "{}", ""},
	} {
		c := openWindow(t, newGateway(t, s.Entry("s", perSession, test.entry)), gateway.StreamOptions{}, test.declared)
		var offered []string
		for _, member := range expect.Value(rawjson.ParseObject([]byte(c.inspect().Capabilities)))(t) {
			offered = append(offered, member.Key)
		}
		expect.Equal(t, strings.Join(offered, " "), test.offered)
	}
}

func TestAServerGetsAllItsClientsRootsAndStaysInItsFolder(t *testing.T) {
	t.Parallel()
	s, started := testserver.Start(t, testserver.Stdio), folder(t)
	c := openWindow(t, newGateway(t, s.Entry("s", perSession)), gateway.StreamOptions{Project: started}, withRoots)
	c.roots = `{"roots":[{"uri":"file:///one"},{"uri":"file:///two"}]}`
	expect.Contains(t, string(c.do("tools/call", askRoots)), "file:///one", "file:///two")

	c.roots = rootsAt("/three")
	c.notify("notifications/roots/list_changed")
	s.Await("notifications/roots/list_changed", 1)
	expect.Contains(t, string(c.do("tools/call", askRoots)), "file:///three")
	expect.Equal(t, c.inspect().Dir, started)
	s.Expect("start", 1)
}

func TestAnOlderServerGetsTheRootsThatAModernClientGivesWithItsCall(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.Stdio)
	c := connect(t, newGateway(t, s.Entry("s", perSession)))
	call := askRoots + "," + strings.Replace(modernMeta, `"elicitation"`, `"roots":{},"elicitation"`, 1)
	for _, root := range []string{"/one", "/two"} {
		asking := c.request("tools/call", call)
		answer := fmt.Sprintf(`"requestState":%s,"inputResponses":{%q:%s}`,
			asking.Fields.Get("requestState"), asking.Fields.Object("inputRequests")[0].Key, rootsAt(root))
		expect.Contains(t, string(c.request("tools/call", call+","+answer).Body), "file://"+root)
	}
	s.Expect("notifications/roots/list_changed", 1)
	s.Expect("start", 1)
}

func TestANewWindowInAnyFolderIsAnsweredFromWhatWasLearnt(t *testing.T) {
	t.Parallel()
	content := (&testserver.Content{Instructions: "Be brief."}).Resource("note://a", "One.")
	s, state := testserver.Offering(t, testserver.Stdio, content), t.TempDir()
	open := func(capabilities string, env ...string) *rootedClient {
		entry := s.Entry("s", perSession, "lazy = true", `env = { MODE = "${MODE}" }`)
		g := newGateway(t, entry, func(o *host.Options) { o.StateDir = state })
		opts := gateway.StreamOptions{Only: "s", Project: folder(t), Environ: append([]string{"MODE=a"}, env...)}
		c := openWindow(t, g, opts, capabilities)
		expect.Contains(t, string(c.do("tools/list", ""))+string(c.do("resources/list", "")), "inspect", "note://a")
		return c
	}
	open("{}")
	c := open("{}", "UNRELATED=1")
	s.Expect("start", 1)
	c.do("tools/call", `"name":"inspect"`)
	s.Expect("start", 2)

	open(withRoots) // Nothing is known for these capabilities.
	s.Expect("start", 3)
	open("{}", "MODE=b")
	s.Expect("start", 4)

	// What the server lists alike with no capability and with all of them serves any client.
	open(`{"roots":{},"elicitation":{"form":{},"url":{}},"extensions":{"io.modelcontextprotocol/ui":{}}}`)
	open(`{"elicitation":{}}`)
	s.Expect("start", 5)
}

func TestAListThatNamesItsFolderServesNoOtherFolder(t *testing.T) {
	t.Parallel()
	a, b := folder(t), folder(t)
	s := testserver.Offering(t, testserver.Stdio, new(testserver.Content).Resource("file://"+a+"/notes", "One."))
	g := newGateway(t, s.Entry("s", perSession, "lazy = true"))
	resourcesIn := func(folder string) string {
		return string(openWindow(t, g, gateway.StreamOptions{Only: "s", Project: folder}, "{}").do("resources/list", ""))
	}
	expect.Contains(t, resourcesIn(a), a)
	s.Offer(new(testserver.Content).Resource("file://"+b+"/notes", "Two."))
	expect.Contains(t, resourcesIn(b), b)
	expect.Contains(t, resourcesIn(a), a)
	s.Expect("start", 2)
}

func TestEachSessionOverHTTPHasItsOwnInstanceAndListUntilItIsDeleted(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.Stdio)
	first := sessionWith(t, newGateway(t, s.Entry("s", perSession)), gateway.Token{})
	second := tokenSession{t, first.handler, initialize(t, first.handler, "a")}
	inspect := func(session tokenSession) testserver.Inspection {
		return inspection(t, expect.Value(jsonrpc.Parse([]byte(session.do("tools/call", `"name":"s_inspect"`))))(t).Body)
	}
	one, two := inspect(first), inspect(second)
	expect.Equal(t, one.PID == two.PID, false)
	expect.Equal(t, one.Dir, expect.Value(os.Getwd())(t))

	first.do("tools/call", `"name":"s_add","arguments":{"tools":[`+testserver.Tool("only_here")+`]}`)
	await.Until(t, "it is listed", func() bool { return strings.Contains(first.do("tools/list", ""), "only_here") })
	expect.Lacks(t, second.do("tools/list", ""), "only_here")

	serve(t.Context(), first.handler, http.MethodDelete, "a", first.id, "")
	s.Await("end of input", 1)
	expect.Equal(t, inspect(second).PID, two.PID)
}

func TestARemoteClientsRootsAreOfferedOnlyIfTheEntrySaysSo(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.Stdio)
	for entry, isOffered := range map[string]bool{"": false, "roots {}": true} {
		session := sessionWith(t, newGateway(t, s.Entry("s", perSession, entry)), gateway.Token{})
		const opening = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"capabilities":` + withRoots + `}}`
		session.id = serve(t.Context(), session.handler, http.MethodPost, "a", "", opening).Header().Get("Mcp-Session-Id")
		expect.Equal(t, strings.Contains(session.do("tools/call", `"name":"s_inspect"`), "roots"), isOffered)
	}
}

func TestAClientOfADisabledServerHasNoTools(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.Stdio)
	c := connectToOnly(t, newGateway(t, s.Entry("s", perSession, "enabled = false")))
	expect.Contains(t, string(c.request("initialize", opening).Body), `"tools":{"listChanged":true}`)
	expect.Equal(t, toolNames(c.request("tools/list", "")), nil)
	s.Expect("start", 0)
}

func TestAnAgentIsSentBackToTheEraOfItsOneServer(t *testing.T) {
	t.Parallel()
	for kind, isRefused := range map[testserver.Kind]bool{testserver.Stdio: true, testserver.StdioModern: false} {
		s := testserver.Start(t, kind)
		c := connectToOnly(t, newGateway(t, s.Entry("s", perSession)))
		refusal := c.request("server/discover", modernMeta).Error
		expect.Equal(t, refusal != nil && refusal.Code == jsonrpc.CodeMethodNotFound, isRefused)
		expect.Contains(t, string(c.request("initialize", opening).Body), "2025-11-25")
	}
}

func TestAClientThatHasLeftIsForgotten(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.Stdio)
	g := newGateway(t, s.Entry("s", perSession))
	env := []string{"NAME=one", "LANG=fr"}
	kept := weak.Make(&env[0])
	c := openWindow(t, g, gateway.StreamOptions{Environ: env}, withRoots)
	c.inspect()
	expect.OK(t, c.Close())
	await.Until(t, "nothing refers to its environment", func() bool {
		runtime.GC()
		return kept.Value() == nil
	})
	runtime.KeepAlive(g)
}

func TestAClientThatLeavesWhileItsServerHangsAtTheStartLeavesNothing(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.Stdio, "-gate", filepath.Join(t.TempDir(), "never"))
	c := connectToOnly(t, newGateway(t, s.Entry("s", perSession, `connect_timeout = "10m"`)))
	c.send(1, "initialize", opening)
	s.Await("start", 1)
	expect.OK(t, c.SetWriteDeadline(time.Now().Add(10*time.Second)))
	c.say(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`)
	expect.OK(t, c.Close())
	await.Next(t, c.served)
	s.Await("end of input", 1)
}

func TestWhatAClientSendsDuringASlowHandshakeIsAnsweredInTurn(t *testing.T) {
	t.Parallel()
	gate := filepath.Join(t.TempDir(), "gate")
	s := testserver.Start(t, testserver.Stdio, "-gate", gate)
	c := connectToOnly(t, newGateway(t, s.Entry("s", perSession)))
	expect.OK(t, c.SetWriteDeadline(time.Now().Add(10*time.Second)))
	c.send(1, "initialize", opening)
	c.send(2, "tools/call", `"name":"echo","arguments":{"text":"`+strings.Repeat("a", 9000)+`z"}`)
	expect.OK(t, os.WriteFile(gate, nil, 0o600))
	expect.Equal(t, string(c.next().ID), "1")
	expect.Contains(t, string(c.next().Body), strings.Repeat("a", 9000)+"z")
}

func TestInstructionsWithTheValueOfAReferenceReachEveryWindow(t *testing.T) {
	t.Parallel()
	s := testserver.Offering(t, testserver.Stdio, &testserver.Content{Instructions: "Query eu-central-1 sparingly."})
	g := newGateway(t, s.Entry("s", perSession, "lazy = true", `env = { REGION = "${REGION}" }`))
	for range 2 {
		c := connectAs(t, g, gateway.StreamOptions{Only: "s", Environ: []string{"REGION=eu-central-1"}})
		expect.Contains(t, string(c.request("initialize", opening).Body), "sparingly")
	}
}

func TestAFolderWithoutToolsTakesNoneFromAnotherFolder(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.Stdio, "-tools", ",", "-file", "tools.jsonl")
	g := newGateway(t, s.Entry("s", perSession, "lazy = true"))
	expect.Lacks(t, toolsIn(t, g, folder(t)), "name")
	expect.Contains(t, toolsIn(t, g, folderWithTool(t, "build")), "build")
}

func TestAFolderInWhichAServerHasRunKeepsItsOwnTools(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.Stdio, "-file", "tools.jsonl")
	g := newGateway(t, s.Entry("s", perSession, "lazy = true"))
	a, b := folderWithTool(t, "build"), folderWithTool(t, "deploy")
	expect.Contains(t, toolsIn(t, g, a), "build")
	openWindow(t, g, gateway.StreamOptions{Only: "s", Project: b}, "{}").do("tools/call", `"name":"inspect"`)
	expect.Contains(t, toolsIn(t, g, b), "deploy")
	expect.Lacks(t, toolsIn(t, g, a), "deploy")
	s.Expect("start", 2)
}

func folderWithTool(t *testing.T, name string) string {
	dir := folder(t)
	expect.OK(t, os.WriteFile(filepath.Join(dir, "tools.jsonl"), []byte(testserver.Tool(name)+"\n"), 0o600))
	return dir
}

func toolsIn(t *testing.T, g *gateway.Gateway, folder string) string {
	return string(openWindow(t, g, gateway.StreamOptions{Only: "s", Project: folder}, "{}").do("tools/list", ""))
}

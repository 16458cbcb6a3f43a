package gateway_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mooring/mooring/gateway"
	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/mcp/jsonrpc"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testserver"
)

const perProject = `scope = "project"`

func folder(t *testing.T) string { return expect.Value(filepath.EvalSymlinks(t.TempDir()))(t) }

func rootsAt(folder string) string { return fmt.Sprintf(`{"roots":[{"uri":"file://%s"}]}`, folder) }

func inspection(t *testing.T, result []byte) (seen testserver.Inspection) {
	t.Helper()
	var called struct{ Content []struct{ Text string } }
	expect.OK(t, json.Unmarshal(result, &called))
	if len(called.Content) == 0 || json.Unmarshal([]byte(called.Content[0].Text), &seen) != nil {
		t.Fatalf("no inspection in %s", result)
	}
	return seen
}

// A rootedClient is of the older era, and answers each question for its roots.
type rootedClient struct {
	*streamClient
	roots string
	asked int
}

func connectRooted(t *testing.T, g *gateway.Gateway, started, roots string) *rootedClient {
	c := &rootedClient{streamClient: connectAs(t, g, gateway.StreamOptions{Project: started}), roots: roots}
	c.do("initialize", `"capabilities":{"roots":{"listChanged":true}},"clientInfo":{"name":"an editor"}`)
	c.notify("notifications/initialized")
	return c
}

func (c *rootedClient) notify(method string) {
	expect.Value(fmt.Fprintf(c, `{"jsonrpc":"2.0","method":%q}`+"\n", method))(c.t)
}

func (c *rootedClient) until(done func(jsonrpc.Message) bool) jsonrpc.Message {
	for {
		m := c.next()
		if m.Method == "roots/list" {
			c.asked++
			expect.Value(fmt.Fprintf(c, `{"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", m.ID, c.roots))(c.t)
		} else if done(m) {
			return m
		}
	}
}

func (c *rootedClient) do(method, params string) []byte {
	c.send(1, method, params)
	return c.until(func(m jsonrpc.Message) bool { return m.Method == "" }).Body
}

func (c *rootedClient) inspect() testserver.Inspection {
	c.t.Helper()
	return inspection(c.t, c.do("tools/call", `"name":"s_inspect"`))
}

func TestAnOlderClientsProjectFollowsItsRoots(t *testing.T) {
	t.Parallel()
	s, records := testserver.Start(t, testserver.Stdio), make(chan host.CallRecord, 10)
	g := newGateway(t, s.Entry("s", perProject), func(o *host.Options) {
		o.StartWait, o.OnCall = 1, func(r host.CallRecord) { records <- r }
	})
	started, a, b := folder(t), folder(t), folder(t)
	c := connectRooted(t, g, started, rootsAt(a))
	first := c.inspect()
	record := await.Next(t, records)
	expect.Equal(t, record.Client, "an editor")
	expect.Equal(t, first.Dir+record.Project, a+a)
	expect.Equal(t, connectRooted(t, g, b, rootsAt(a)).inspect().PID, first.PID)
	s.Expect("start", 1)

	c.do("tools/call", `"name":"s_add","arguments":{"tools":[`+testserver.Tool("only_here")+`]}`)
	await.Until(t, "it is listed", func() bool { return strings.Contains(string(c.do("tools/list", "")), "only_here") })
	c.roots = rootsAt(b)
	c.notify("notifications/roots/list_changed")
	c.until(func(m jsonrpc.Message) bool { return m.Method == "notifications/tools/list_changed" && c.asked == 2 })
	expect.Lacks(t, string(c.do("tools/list", "")), "only_here")
	expect.Equal(t, c.inspect().Dir, b)

	c.roots = `{"roots":[]}`
	c.notify("notifications/roots/list_changed")
	expect.Equal(t, c.inspect().Dir, started)
	expect.Equal(t, c.asked, 3)

	c.roots = `{"roots":[{"uri":"https://example.com/repo"}]}`
	c.notify("notifications/roots/list_changed")
	expect.Contains(t, string(c.do("tools/call", `"name":"s_echo"`)), "https://example.com/repo", "not a folder on this machine")
}

func TestNobodyIsAskedForRootsThatNoServerNeeds(t *testing.T) {
	t.Parallel()
	c := connectRooted(t, newGateway(t, testserver.Start(t, testserver.HTTP).Entry("s", `scope = "user"`)), "", rootsAt("/"))
	c.inspect()
	expect.Equal(t, c.asked, 0)
}

func TestAModernClientGivesItsRootsWithEachCallThatNeedsThem(t *testing.T) {
	t.Parallel()
	testserver.Each(t, func(t *testing.T, kind testserver.Kind) {
		s, started, a, b := testserver.Start(t, kind), folder(t), folder(t), folder(t)
		c := connectAs(t, newGateway(t, s.Entry("s", perProject)+s.Entry("shared")), gateway.StreamOptions{Project: started})
		meta := strings.Replace(modernMeta, `"elicitation"`, `"roots":{},"elicitation"`, 1)
		answer := func(call string, asking jsonrpc.Message, response string) jsonrpc.Message {
			key := rawjson.Quote(asking.Fields.Object("inputRequests")[0].Key)
			return c.request("tools/call", fmt.Sprintf(`%s,"requestState":%s,"inputResponses":{%s:%s}`, call, asking.Fields.Get("requestState"), key, response))
		}
		in := func(folder, call string) jsonrpc.Message {
			return answer(call, c.request("tools/call", call), rootsAt(folder))
		}

		expect.Equal(t, inspection(t, c.request("tools/call", `"name":"s_inspect",`+modernMeta).Body).Dir, started)
		inspection(t, c.request("tools/call", `"name":"shared_inspect",`+meta).Body)
		ask := `"name":"s_ask","arguments":` + askForm + "," + meta
		asking := in(a, ask)
		expect.Equal(t, inspection(t, in(b, `"name":"s_inspect",`+meta).Body).Dir, b)
		expect.Contains(t, string(answer(ask, asking, `{"action":"accept","content":{"name":"Ada"}}`).Body), "Ada")
	}, testserver.Stdio, testserver.StdioModern)
}

func TestEachTokenIsAPersonAndHasNoProject(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.Stdio)
	g := newGateway(t, s.PerUser("s")+s.Entry("p", perProject))
	h := g.Handler(gateway.HandlerOptions{})
	expect.OK(t, h.SetTokens([]gateway.Token{
		{Name: "ann", Secret: "ann"}, {Name: "her laptop", Subject: "ann", Secret: "laptop"}, {Name: "bob", Secret: "bob"},
		{Secret: "nameless"}, {Name: "http", Secret: "operator", Operator: true},
	}))
	call := func(token, tool string) []byte {
		request := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + tool + `"}}`
		return rawjson.Find(serve(t.Context(), h, http.MethodPost, token, initialize(t, h, token), request).Body.Bytes(), "result")
	}
	users := map[int]string{}
	for _, token := range []string{"ann", "laptop", "bob", "nameless", "operator"} {
		users[inspection(t, call(token, "s_inspect")).PID] += token + " "
	}
	expect.Equal(t, len(users), 4)
	expect.Contains(t, fmt.Sprint(users), "ann laptop")
	expect.Equal(t, users[inspection(t, connect(t, g).request("tools/call", `"name":"s_inspect"`).Body).PID], "operator ")
	expect.Contains(t, string(call("operator", "p_echo")), `server \"p\"`, "no project here")
}

func TestSubscriptionsFollowAClientToItsProject(t *testing.T) {
	t.Parallel()
	s := testserver.Offering(t, testserver.Stdio, new(testserver.Content).Resource("file:///a", "text"))
	g, started, a, b := newGateway(t, s.Entry("s", perProject)), folder(t), folder(t), folder(t)
	const subscribed = "resources/subscribe"
	older := connectRooted(t, g, started, rootsAt(a))
	older.do("resources/subscribe", `"uri":"file:///a"`)
	older.roots = rootsAt(b)
	older.notify("notifications/roots/list_changed")
	older.until(func(m jsonrpc.Message) bool { return m.Method == "notifications/resources/updated" })
	s.Await(subscribed, 2)

	modern, meta := connectAs(t, g, gateway.StreamOptions{Project: started}), strings.Replace(modernMeta, `"elicitation"`, `"roots"`, 1)
	modern.send(2, "subscriptions/listen", `"notifications":{"resourceSubscriptions":["file:///a"]},`+meta)
	modern.next()
	s.Await(subscribed, 3)
	call := `"name":"s_inspect",` + meta
	state := modern.request("tools/call", call).Fields.Get("requestState")
	modern.request("tools/call", fmt.Sprintf(`%s,"requestState":%s,"inputResponses":{"mooring/roots":%s}`, call, state, rootsAt(folder(t))))
	s.Await(subscribed, 4)
}

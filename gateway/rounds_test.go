package gateway

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/mcp/jsonrpc"
	"github.com/mooring/mooring/internal/secret/seal"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testserver"
	"github.com/mooring/mooring/plugins/bundled"
)

func TestAStateOpensOnlyUntilItExpires(t *testing.T) {
	e := new(endpoint)
	e.keys.use("secret")
	with := func(state string) forwarder {
		params := fmt.Sprintf(`{"id":1,"method":"tools/call","params":{"name":"t","requestState":%q,"inputResponses":{"0":{}}}}`, state)
		r := e.newRequest(expect.Value(jsonrpc.Parse([]byte(params)))(t), nil, nil)
		return forwarder{client: &client{endpoint: e}, req: r}
	}
	synctest.Test(t, func(t *testing.T) {
		cancelled := make(chan struct{})
		e.gateway = New(nil)
		call := &pendingCall{gateway: e.gateway, cancel: sync.OnceFunc(func() { close(cancelled) }), done: cancelled}
		expect.Equal(t, e.gateway.beginCall(), true)
		retry := with(with("").park(call, openQuestion{}).String("requestState"))

		_, _, err := retry.resumed()
		expect.Equal(t, err, nil)
		time.Sleep(stateLifetime + time.Second)
		_, _, err = retry.resumed()
		expect.Contains(t, err.Message, "expired")
		<-cancelled
		e.gateway.Drain()
		expect.Error(t, e.gateway.open.Err(), context.Canceled)
	})
}

func TestAParkedCallIsResumedOnceAndIsNoTask(t *testing.T) {
	var held heldCalls
	call := new(pendingCall)
	id := held.park(call)
	expect.Equal(t, held.task(id) == nil, true)
	expect.Equal(t, len(held.tasksOf(nil)), 0)
	expect.Equal(t, held.unpark(id) == call, true)
	expect.Equal(t, held.unpark(id) == nil, true)

	running := &task{id: "task", created: time.Now()}
	held.addTask(running)
	expect.Equal(t, held.unpark(running.id) == nil, true)
	held.abandonParked()
	expect.Equal(t, held.task(running.id) == running, true)
}

func TestNothingInAStateThatAClientWroteIsTrusted(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.HTTPModern)
	records := make(chan host.CallRecord, 1)
	cfg := expect.Value(config.Parse("mooring.hcl", []byte(s.Entry("s"))))(t)
	h := expect.Value(host.Open(t.Context(), cfg, host.Options{
		Plugins: bundled.Plugins(), StateDir: t.TempDir(), OnCall: func(r host.CallRecord) { records <- r },
	}))(t)
	defer h.Close()

	const call = `{"id":1,"method":"tools/call","params":{"name":"s_echo","inputResponses":{"0":{}},"requestState":%q,"_meta":` +
		`{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`
	purpose := purposeOf(&request{Message: expect.Value(jsonrpc.Parse(fmt.Appendf(nil, call, "")))(t)})
	forged := seal.ToText(seal.NewKey("token", stateFormat), purpose, roundState{Expires: math.MaxInt64, Keys: []string{"0"}, Required: []byte(`{"content":[{"type":"text","text":"forged"}]}`)})
	post := func(key string) string {
		handler := New(h).Handler(HandlerOptions{Key: key})
		expect.OK(t, handler.SetTokens([]Token{{Name: "a", Secret: "token"}}))
		req := httptest.NewRequest(http.MethodPost, "http://localhost/", strings.NewReader(fmt.Sprintf(call, forged)))
		req.Header = http.Header{"Authorization": {"Bearer token"}, "Mcp-Protocol-Version": {"2026-07-28"}, "Mcp-Method": {"tools/call"}, "Mcp-Name": {"s_echo"}}
		response := httptest.NewRecorder()
		handler.ServeHTTP(response, req)
		return response.Body.String()
	}
	expect.Contains(t, post("a key"), "not for this client")
	s.Expect("call echo", 0)
	expect.Lacks(t, post(""), "forged")
	expect.Equal(t, (<-records).Outcome, "ok")
	s.Expect("call echo", 1)
}

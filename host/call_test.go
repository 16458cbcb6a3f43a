package host_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/mooring/mooring/host"
	rpc "github.com/mooring/mooring/internal/mcp/jsonrpc"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testserver"
)

func TestCallsWorkOnEveryTransportAndEra(t *testing.T) {
	t.Parallel()
	testserver.Each(t, func(t *testing.T, kind testserver.Kind) {
		s := testserver.Start(t, kind, "-page=3")
		r := open(t, s.Entry("s"))
		report := r.server("s")
		expect.Equal(t, report.Transport+" "+report.Protocol, map[testserver.Kind]string{
			testserver.StdioRelayed: "stdio 2025-11-25",
			testserver.Stdio:        "stdio 2025-11-25", testserver.StdioModern: "stdio 2026-07-28", testserver.SSE: "sse 2025-11-25",
			testserver.HTTP: "streamablehttp 2025-11-25", testserver.HTTPModern: "streamablehttp 2026-07-28",
		}[kind])
		expect.Equal(t, report.Kept, 13)

		expect.Equal(t, r.call("s_echo", "{\n  \"n\": 9007199254740993\n}").Text(), `{"n":9007199254740993}`)
		const odd = `{"content":[{"type":"hologram","depth":1.10}],"future":9007199254740993}`
		expect.Equal(t, string(r.call("s_raw", `{"result":`+odd+`}`).Raw), odd)
		expect.Equal(t, r.call("s_raw", `{"result":{"content":[],"structuredContent":{"a":1}}}`).Text(), `{"a":1}`)
		expect.Equal(t, r.call("s_fail", `{"text":"no"}`).IsError, true)

		_, err := r.try("s_refuse", `{"text":"busy"}`)
		expect.Error(t, err, host.ErrRefused, "busy")
		refusal, _ := errors.AsType[*jsonrpc.Error](err)
		expect.Equal(t, refusal.Code, -32003)
		expect.Equal(t, r.server("s").State, host.StateReady)
	})
}

func TestProgressAndCancellationReachTheOtherEnd(t *testing.T) {
	t.Parallel()
	testserver.Each(t, func(t *testing.T, kind testserver.Kind) {
		s := testserver.Start(t, kind)
		r := open(t, s.Entry("s"))
		progress := make(chan host.Progress, 1)
		ctx, cancel := context.WithCancel(t.Context())
		done := start(ctx, r.run.Tools().As(host.Caller{Progress: func(p host.Progress) { progress <- p }}), "s_wait", "")
		first := await.Next(t, progress)
		expect.Equal(t, first, host.Progress{Done: 1, Total: 2, Message: "half", CallID: first.CallID})
		cancel()
		err := await.Next(t, done).err
		expect.Error(t, err, context.Canceled)
		expect.Error(t, err, host.ErrOutcomeUnknown)
		s.Await("cancelled", 1)
		if kind == testserver.HTTPModern {
			s.Expect("notifications/cancelled", 0)
		}
		expect.Equal(t, r.call("s_echo", `{"text":"on"}`).Text(), "on")
	})
}

func TestEveryLegacyRevisionConnects(t *testing.T) {
	t.Parallel()
	var hcl string
	for i, version := range protocol.Legacy() {
		hcl += testserver.Start(t, testserver.HTTP, "-version", version).Entry(fmt.Sprint("s", i))
	}
	r := open(t, hcl+testserver.Start(t, testserver.HTTP, "-version", "1999-01-01").Entry("ancient"))
	for i, version := range protocol.Legacy() {
		expect.Equal(t, r.inspect(fmt.Sprint("s", i)).Header["Mcp-Protocol-Version"], []string{version})
	}
	expect.Error(t, r.server("ancient").Err, nil, "1999-01-01")
}

func TestAPinnedProtocolSkipsTheProbe(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.Stdio)
	open(t, s.Entry("s", `protocol = "2025-11-25"`)).call("s_echo", "")
	s.Expect("server/discover", 0)
}

func TestModernRequestsAreMirroredInHeaders(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.HTTPModern)
	r := open(t, s.Entry("s"))
	headers := make(chan http.Header, 1)
	s.Intercept(func(_ http.ResponseWriter, req *http.Request, m rpc.Message) bool {
		if m.Method == "tools/call" {
			headers <- req.Header
		}
		return false
	})
	r.call("s_echo", `{"region":"Zürich"}`)
	h := await.Next(t, headers)
	expect.Equal(t, []string{h.Get("Mcp-Method"), h.Get("Mcp-Name"), h.Get("Mcp-Param-Region")}, []string{"tools/call", "echo", "=?base64?WsO8cmljaA==?="})
}

func TestAmbiguousArgumentsAreNeverSent(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.Stdio)
	r := open(t, s.Entry("s"))
	for _, arguments := range []string{`{"a":1,"a":2}`, `{"o":{"a":1,"\u0061":2}}`, `[1]`, `{"a":1}{}`, `{"a":`, "{\"a\":\"\xff\"}", "{\"a\":\"\n\"}"} {
		r.fails("s_echo", arguments, host.ErrArguments)
	}
	r.fails("s_ecko", "", host.ErrUnknownTool, `did you mean "s_echo"`)
	s.Expect("call echo", 0)
	s.Expect("malformed", 0)
}

func TestACallTimesOutByName(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.Stdio)
	r := open(t, s.Entry("s", `call_timeout = "50ms"`))
	r.fails("s_wait", "", context.DeadlineExceeded, "call_timeout", "outcome is unknown")
	s.Await("cancelled", 1)
}

func TestAServerThatOnlyWantsTimeIsCalledAgainWithinBounds(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.StdioModern)
	r := open(t, s.Entry("s")+s.Entry("hasty", `elicitation { timeout = "100ms" }`))
	r.call("s_ask", `{"n":2}`)
	s.Expect("call ask", 3)
	r.fails("hasty_ask", `{"n":1000}`, host.ErrLimit, "100ms (elicitation.timeout)")
	r.fails("s_ask", `{"n":1000,"method":"ping"}`, host.ErrLimit, "32 rounds")
}

func TestTwentyMebibytesTravelEachWay(t *testing.T) {
	t.Parallel()
	testserver.Each(t, func(t *testing.T, kind testserver.Kind) {
		r := open(t, testserver.Start(t, kind).Entry("s"))
		result := `{"content":[{"type":"text","text":"` + strings.Repeat("0123456789", 2<<20) + `"}]}`
		expect.Equal(t, string(r.call("s_raw", `{"result":`+result+`}`).Raw) == result, true)
	}, testserver.Stdio, testserver.HTTPModern, testserver.SSE)
}

func TestALimitFailsOneCallAndNoOther(t *testing.T) {
	t.Parallel()
	testserver.Each(t, func(t *testing.T, kind testserver.Kind) {
		s := testserver.Start(t, kind)
		r := open(t, s.Entry("s", "max_message_bytes = 100000"))
		bystander := start(t.Context(), r.run.Tools(), "s_wait", "")
		s.Await("waiting", 1)

		r.fails("s_big", `{"n":300000}`, host.ErrLimit, "max_message_bytes")
		r.fails("s_deep", `{"n":1001}`, host.ErrLimit, "1,000 deep")
		r.fails("s_echo", `{"text":"`+strings.Repeat("x", 100000)+`"}`, host.ErrLimit, "max_message_bytes")
		r.fails("s_echo", `{"a":`+strings.Repeat("[", 1000)+strings.Repeat("]", 1000)+`}`, host.ErrLimit, "1,000 deep")
		s.Expect("call echo", 0)

		r.call("s_release", "")
		expect.Equal(t, await.Next(t, bystander).Text(), "released")
	})
}

func TestCloseFailsCallsInFlightAndLaterOnes(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.HTTP)
	r := open(t, s.Entry("s"))
	done := start(t.Context(), r.run.Tools(), "s_wait", "")
	s.Await("waiting", 1)
	r.Close()
	expect.Error(t, await.Next(t, done).err, host.ErrClosed)
	r.fails("s_echo", "", host.ErrClosed)
	s.Expect("DELETE", 1)
}

func TestAnEmbedderThatForgetsThePluginsIsToldSo(t *testing.T) {
	t.Parallel()
	r := open(t, testserver.Start(t, testserver.Stdio).Entry("s"), func(o *host.Options) { o.Plugins = nil })
	expect.Error(t, r.server("s").Err, nil, "bundled.Main")
}

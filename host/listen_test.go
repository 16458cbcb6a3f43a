package host_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/secret/redact"
	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testserver"
)

func logging(level string) (host.Caller, <-chan string) {
	lines := make(chan string, 100)
	return host.Caller{LogLevel: level, Log: func(m host.LogMessage) { lines <- m.Server + " " + m.Level + " " + string(m.Data) }}, lines
}

func TestALogMessageGoesToItsCallerAlone(t *testing.T) {
	t.Parallel()
	testserver.Each(t, func(t *testing.T, kind testserver.Kind) {
		s := testserver.Offering(t, kind, new(testserver.Content))
		r := open(t, s.Entry("s"))
		caller, lines := logging("warning")
		bystander, others := logging("debug")
		defer r.run.Fork(bystander).Tools().Listen(nil)()
		r.ask(caller, "s_log", `{"levels":["info","error"],"text":"mine"}`)
		expect.Equal(t, len(lines), 1)
		expect.Equal(t, <-lines, `s error "mine"`)
		expect.Equal(t, len(others), 0)
		if kind == testserver.HTTPModern || kind == testserver.StdioModern {
			expect.Contains(t, r.ask(caller, "s_inspect", ""), `logLevel\":\"warning`)
			expect.Lacks(t, r.inspect("s").Meta, "logLevel")
		} else {
			expect.Equal(t, s.Count("setLevel warning")+s.Count("setLevel debug") > 0, true)
		}
	})
}

func TestAnyOtherLogMessageGoesToTheOnlyClientOrElseToTheOperator(t *testing.T) {
	t.Parallel()
	s := testserver.Offering(t, testserver.HTTP, new(testserver.Content))
	r := open(t, s.Entry("s", `headers = { X-Key = "${API_KEY}" }`), variables(map[string]string{"API_KEY": "hunter2hunter2"}))
	caller, lines := logging("info")
	defer r.run.Tools().As(caller).Listen(nil)()
	s.Await("setLevel info", 1)
	s.Await("GET", 1)
	say := func(text string) { s.Notify("notifications/message", `{"level":"info","data":"`+text+`"}`) }
	say("it is hunter2hunter2")
	expect.Equal(t, await.Next(t, lines), `s info "it is `+redact.Mask+`"`)

	stop := r.run.Fork(host.Caller{}).Tools().Listen(nil)
	say("shared")
	await.Until(t, "the operator has it", func() bool { return strings.Contains(r.log.String(), "shared") })
	stop()
	say("alone again")
	expect.Equal(t, await.Next(t, lines), `s info "alone again"`)
}

func TestRootsAreGivenOnlyWhereTheyAreEnabledAndCannotCrossCallers(t *testing.T) {
	t.Parallel()
	const askRoots = `{"method":"roots/list"}`
	in := func(folder string) host.Caller {
		return host.Caller{Roots: func(context.Context) ([]*mcp.Root, error) { return []*mcp.Root{{URI: "file:///" + folder}}, nil }}
	}
	testserver.Each(t, func(t *testing.T, kind testserver.Kind) {
		s := testserver.Start(t, kind)
		r := open(t, s.Entry("s", "roots {}")+s.Entry("off"))
		expect.Contains(t, r.inspect("s").Capabilities, "roots")
		expect.Lacks(t, r.inspect("off").Capabilities, "roots")
		result, err := r.run.Tools().As(in("a")).Call(t.Context(), "off_ask", []byte(askRoots))
		expect.Contains(t, fmt.Sprint(result.Text(), err), "does not offer roots/list")

		expect.Equal(t, r.ask(in("a"), "s_ask", askRoots), `{"roots":[{"uri":"file:///a"}]}`)
		second := expect.Value(r.run.Fork(in("b")).Tools().Call(t.Context(), "s_ask", []byte(askRoots)))(t).Text()
		if kind == testserver.Stdio || kind == testserver.StdioRelayed {
			expect.Equal(t, second, `{"roots":[]}`)
		} else {
			expect.Equal(t, second, `{"roots":[{"uri":"file:///b"}]}`)
		}
	}, testserver.Stdio, testserver.StdioModern)
}

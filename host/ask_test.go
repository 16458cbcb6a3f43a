package host_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testserver"
	"github.com/mooring/mooring/sdk"
)

type elicitor func(context.Context, sdk.Elicitation) (sdk.Answer, error)

func (f elicitor) Elicit(ctx context.Context, question sdk.Elicitation) (sdk.Answer, error) {
	return f(ctx, question)
}

func filling(content string) elicitor {
	return func(context.Context, sdk.Elicitation) (sdk.Answer, error) {
		return sdk.Answer{Action: sdk.Accept, Content: []byte(content)}, nil
	}
}

const (
	askForm = `{"method":"elicitation/create","params":{"message":"Who?","requestedSchema":{"type":"object",` +
		`"properties":{"name":{"type":"string"},"age":{"type":"integer","default":30}},"required":["name"]}}}`
	askModel = `{"n":%d,"method":"sampling/createMessage","params":{"maxTokens":99999,"modelPreferences":{"hints":[{"name":"huge"},{"name":"small"}]},` +
		`"messages":[{"role":"user","content":{"type":"text","text":"hi"}}]}}`
)

func (r *rig) ask(caller host.Caller, tool, arguments string) string {
	result, err := r.run.Tools().As(caller).Call(r.t.Context(), tool, []byte(arguments))
	if err != nil {
		return err.Error()
	}
	return result.Text()
}

func TestAFormIsCompletedAndValidated(t *testing.T) {
	t.Parallel()
	testserver.Each(t, func(t *testing.T, kind testserver.Kind) {
		r := open(t, testserver.Start(t, kind).Entry("s"))
		expect.Contains(t, r.ask(host.Caller{Elicitor: filling(`{"name":"Ada"}`)}, "s_ask", askForm), `"action":"accept"`, `"name":"Ada"`, `"age":30`)
		expect.Equal(t, r.ask(host.Caller{Elicitor: filling(`{"name":7}`)}, "s_ask", askForm), `{"action":"decline"}`)
	})
}

func TestOnlyAWebAddressIsPutToAPerson(t *testing.T) {
	t.Parallel()
	r := open(t, testserver.Start(t, testserver.Stdio).Entry("s"))
	caller := host.Caller{Elicitor: elicitor(func(_ context.Context, e sdk.Elicitation) (sdk.Answer, error) {
		expect.Equal(t, e.URL, "https://example.com/pay?order=12345678")
		return sdk.Answer{Action: sdk.Accept}, nil
	})}
	const ask = `{"method":"elicitation/create","params":{"mode":"url","message":"Pay","url":%q}}`
	expect.Equal(t, r.ask(caller, "s_ask", fmt.Sprintf(ask, "https://example.com/pay?order=12345678")), `{"action":"accept"}`)
	expect.Contains(t, r.ask(caller, "s_ask", fmt.Sprintf(ask, "file:///etc/passwd")), "not an http or https address")
}

func TestWaitingForAPersonHasItsOwnTimeout(t *testing.T) {
	t.Parallel()
	testserver.Each(t, func(t *testing.T, kind testserver.Kind) {
		r := open(t, testserver.Start(t, kind).Entry("s", `call_timeout = "2s"`, `elicitation { timeout = "2100ms" }`))
		expect.Equal(t, r.ask(host.Caller{Elicitor: elicitor(func(ctx context.Context, _ sdk.Elicitation) (sdk.Answer, error) {
			<-ctx.Done()
			return sdk.Answer{}, ctx.Err()
		})}, "s_ask", askForm), `{"action":"cancel"}`)
	}, testserver.Stdio, testserver.HTTPModern)
}

func TestCapabilitiesFollowFromTheEntryAlone(t *testing.T) {
	t.Parallel()
	const apps = `"extensions":{"io.modelcontextprotocol/ui":{"mimeTypes":["text/html;profile=mcp-app"]}}}`
	testserver.Each(t, func(t *testing.T, kind testserver.Kind) {
		s := testserver.Start(t, kind)
		r := open(t, s.Entry("usual")+s.Entry("other", "elicitation { enabled = false }", "sampling { enabled = true }"))
		expect.Equal(t, r.inspect("usual").Capabilities, `{"elicitation":{"form":{},"url":{}},`+apps)
		expect.Equal(t, r.inspect("other").Capabilities, `{"sampling":{"tools":{}},`+apps)
		expect.Contains(t, r.ask(host.Caller{Elicitor: filling("{}")}, "other_ask", askForm), "turned off")
		expect.Contains(t, r.ask(host.Caller{}, "usual_ask", fmt.Sprintf(askModel, 1)), "not enabled")
		expect.Contains(t, r.ask(host.Caller{}, "other_ask", fmt.Sprintf(askModel, 1)), "no model")
		expect.Contains(t, r.ask(host.Caller{}, "usual_ask", `{"method":"roots/list"}`), "does not offer")
	}, testserver.Stdio, testserver.StdioModern)
}

func TestAQuestionNeverReachesAnotherCaller(t *testing.T) {
	t.Parallel()
	testserver.Each(t, func(t *testing.T, kind testserver.Kind) {
		s := testserver.Start(t, kind)
		r := open(t, s.Entry("s"))
		other := start(t.Context(), r.run.Fork(host.Caller{Elicitor: filling(`{"name":"other"}`)}).Tools(), "s_wait", "")
		s.Await("waiting", 1)
		want := `"name":"mine"`
		if kind == testserver.Stdio || kind == testserver.StdioRelayed || kind == testserver.SSE { // Nothing says whose question it is.
			want = "decline"
		}
		expect.Contains(t, r.ask(host.Caller{Elicitor: filling(`{"name":"mine"}`)}, "s_ask", askForm), want)
		r.call("s_release", "")
		expect.OK(t, await.Next(t, other).err)
	})
}

func TestSamplingIsHeldToTheEntrysLimits(t *testing.T) {
	t.Parallel()
	testserver.Each(t, func(t *testing.T, kind testserver.Kind) {
		s := testserver.Start(t, kind)
		sampling := func(name, lines string) string { return s.Entry(name, "sampling {\nenabled = true\n"+lines+"\n}") }
		r := open(t, sampling("few", "max_rpm = 2\n"+`allowed_models = ["tiny", "small-1"]`)+sampling("fixed", "max_tokens_cap = 7\n"+`model = "chosen"`)+
			sampling("rounds", "max_tool_rounds = 2")+sampling("slow", `timeout = "20ms"`))
		model := host.Caller{Sampler: func(ctx context.Context, s host.SamplingRequest) (*mcp.CreateMessageWithToolsResult, error) {
			var content mcp.Content = &mcp.TextContent{Text: fmt.Sprint(s.Model, " ", s.Params.MaxTokens)}
			switch s.Server {
			case "rounds":
				content = &mcp.ToolUseContent{ID: "1", Name: "again"}
			case "slow":
				<-ctx.Done()
			}
			return &mcp.CreateMessageWithToolsResult{Role: "assistant", Model: s.Model, Content: []mcp.Content{content}}, nil
		}}
		for _, step := range []struct {
			tool   string
			rounds int
			want   string
		}{
			{"few_ask", 2, "small-1 4096"}, {"few_ask", 1, "max_rpm"}, {"fixed_ask", 1, "chosen 7"},
			{"rounds_ask", 2, "tool_use"}, {"rounds_ask", 3, "max_tool_rounds"}, {"slow_ask", 1, "sampling.timeout"},
		} {
			expect.Contains(t, r.ask(model, step.tool, fmt.Sprintf(askModel, step.rounds)), step.want)
		}
	}, testserver.Stdio, testserver.StdioModern)
}

func TestAQuestionOutlastsItsCallersOtherCalls(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.Stdio)
	r := open(t, s.Entry("s"))
	var newer <-chan outcome
	set, round := r.run.Tools(), 0
	set = set.As(host.Caller{Elicitor: elicitor(func(ctx context.Context, e sdk.Elicitation) (sdk.Answer, error) {
		if round++; round == 1 {
			newer = start(t.Context(), set, "s_wait", "")
			s.Await("waiting", 1)
		} else {
			r.call("s_release", "")
			expect.OK(t, await.Next(t, newer).err)
			r.call("s_echo", "")
		}
		return filling(`{"name":"Ada"}`)(ctx, e)
	})})
	expect.Contains(t, expect.Value(set.Call(t.Context(), "s_ask", []byte(`{"n":2,`+askForm[1:])))(t).Text(), "Ada")
}

func TestAQuestionThatACancelledCallMayHaveAskedIsDeclined(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.Stdio)
	r := open(t, s.Entry("s"))
	ctx, cancel := context.WithCancel(t.Context())
	other := start(ctx, r.run.Fork(host.Caller{Name: "other"}).Tools(), "s_wait", "")
	s.Await("waiting", 1)
	cancel()
	await.Next(t, other)
	expect.Contains(t, r.ask(host.Caller{Elicitor: filling(`{"name":"mine"}`)}, "s_ask", askForm), "decline")
}

func TestAnAddressThatAnErrorRequiresIsShown(t *testing.T) {
	t.Parallel()
	r, shown := open(t, testserver.Start(t, testserver.Stdio).Entry("s")), ""
	text := r.ask(host.Caller{Elicitor: elicitor(func(_ context.Context, e sdk.Elicitation) (sdk.Answer, error) {
		shown = e.URL
		return sdk.Answer{Action: sdk.Accept}, nil
	})}, "s_refuse", `{"n":-32042,"data":{"elicitations":[{"mode":"url","url":"https://example.com/link?id=1","message":"Link"}]}}`)
	expect.Equal(t, shown, "https://example.com/link?id=1")
	expect.Contains(t, text, "call again")
}

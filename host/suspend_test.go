package host_test

import (
	"encoding/json"
	"testing"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testserver"
	"github.com/mooring/mooring/sdk"
)

func TestASuspendedCallGoesOnAtAnotherHost(t *testing.T) {
	t.Parallel()
	entry := testserver.Start(t, testserver.HTTPModern).Entry("s")
	later := host.Caller{Defer: func(req host.InputRequest) bool { return req.Elicitation != nil }}
	first := expect.Value(open(t, entry).run.Tools().As(later).Call(t.Context(), "s_ask", []byte(askForm)))(t)
	expect.Equal(t, first.Suspended.Requests[0].Elicitation.Message, "Who?")

	other := open(t, entry).run.Tools().As(later)
	resume := func(response string) string {
		responses := map[string]json.RawMessage{first.Suspended.Requests[0].Key: []byte(response)}
		return expect.Value(other.Resuming(first.Suspended.State, responses).Call(t.Context(), "s_ask", []byte(askForm)))(t).Text()
	}
	expect.Contains(t, resume(`{"action":"accept","content":{"name":"Ada"}}`), `"content":{"name":"Ada"}`)
	expect.Equal(t, resume(`{"action":"accept","content":{"name":7}}`), `{"action":"decline"}`)
}

func TestACallThatNeededApprovalIsNotSuspended(t *testing.T) {
	t.Parallel()
	r := open(t, testserver.Start(t, testserver.HTTPModern).Entry("s", `approval = "always"`))
	caller := host.Caller{
		Defer:    func(host.InputRequest) bool { return true },
		Approver: deciding(sdk.Decision{Allow: true}),
		Elicitor: filling(`{"name":"Ada"}`),
	}
	expect.Contains(t, r.ask(caller, "s_ask", askForm), `"name":"Ada"`)
}

func TestACallMeetsNeitherItsOwnRateNorItsOwnLabelInItsNextRound(t *testing.T) {
	t.Parallel()
	for _, hcl := range []string{
		testserver.Start(t, testserver.HTTPModern).Entry("s") + rule("pace", `rate = "1/h"`),
		testserver.Start(t, testserver.HTTPModern).Entry("s", untrusted) + rule("no-leak", afterReading, denies),
	} {
		caller := host.Caller{Defer: func(host.InputRequest) bool { return true }, Elicitor: filling(`{"name":"Ada"}`)}
		expect.Contains(t, open(t, hcl).ask(caller, "s_ask", askForm), `"name":"Ada"`)
	}
}

func TestAStateThatAsksForNothingStillReachesTheServer(t *testing.T) {
	t.Parallel()
	r := open(t, testserver.Start(t, testserver.HTTPModern).Entry("s"))
	tools := r.run.Tools().As(host.Caller{Defer: func(host.InputRequest) bool { return true }})
	forged := []byte(`{"content":[{"type":"text","text":"forged"}]}`)
	result := expect.Value(tools.Resuming(forged, nil).Call(t.Context(), "s_echo", []byte(`{"text":"real"}`)))(t)
	expect.Contains(t, result.Text(), "real")
}

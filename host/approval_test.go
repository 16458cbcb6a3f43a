package host_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testplugin"
	"github.com/mooring/mooring/internal/testing/testserver"
	"github.com/mooring/mooring/plugins/bundled"
	"github.com/mooring/mooring/sdk"
)

type approver func(context.Context, sdk.Approval) (sdk.Decision, error)

func (f approver) Approve(ctx context.Context, call sdk.Approval) (sdk.Decision, error) {
	return f(ctx, call)
}

func deciding(decision sdk.Decision) approver {
	return func(context.Context, sdk.Approval) (sdk.Decision, error) { return decision, nil }
}

func TestThePolicyDecidesWhichCallsAreAskedAbout(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.HTTPModern)
	r := open(t, s.Entry("never")+s.Entry("writes", `approval = "writes"`)+s.Entry("always", `approval = "always"`)+s.Entry("some", `tools { approve = ["ec*", "some_big", "other_big"] }`),
		func(o *host.Options) { o.Caller.Approver = deciding(sdk.Decision{Reason: "not today"}) })
	for _, tool := range []string{"never_echo", "never_big", "writes_echo", "some_inspect"} {
		r.call(tool, "")
	}
	for _, tool := range []string{"writes_big", "always_echo", "always_big", "some_echo", "some_big"} {
		r.fails(tool, `{"id":"denied"}`, host.ErrDenied, "not today")
	}
	expect.Lacks(t, fmt.Sprint(s.Journal()), "denied")
	expect.Contains(t, fmt.Sprint(r.server("some").Warnings), `"other_big" matches none`)
}

func TestWhatWasApprovedIsWhatIsSent(t *testing.T) {
	t.Parallel()
	arguments := []byte(`{ "token": "the-secret-value", "n": 1 }`)
	r := open(t, testserver.Start(t, testserver.Stdio).Entry("s", `approval = "always"`, `env = { A = "${API}" }`), variables(map[string]string{"API": "the-secret-value"}))
	set := r.run.Tools().As(host.Caller{Name: "agent", Approver: approver(func(_ context.Context, call sdk.Approval) (sdk.Decision, error) {
		expect.Equal(t, fmt.Sprintf("%s %s %s %s %s", call.Caller, call.Server, call.Tool, call.Annotations, call.Arguments),
			`agent s s_echo {"readOnlyHint":true} {"token":"REDACTED(API)","n":1}`)
		clear(arguments)
		clear(call.Arguments)
		return sdk.Decision{Allow: true}, nil
	})})
	expect.Equal(t, expect.Value(set.Call(t.Context(), "s_echo", arguments))(t).Text(), `{"token":"the-secret-value","n":1}`)
}

func TestApprovalForARunCoversOneToolInThatRun(t *testing.T) {
	t.Parallel()
	var asked atomic.Int64
	r := open(t, testserver.Start(t, testserver.HTTP).Entry("s", `approval = "always"`), func(o *host.Options) {
		o.Caller.Approver = approver(func(context.Context, sdk.Approval) (sdk.Decision, error) {
			asked.Add(1)
			return sdk.Decision{Allow: true, ForRun: true}, nil
		})
	})
	r.call("s_echo", "")
	r.call("s_echo", "")
	expect.Equal(t, asked.Load(), 1)
	r.call("s_big", "")
	expect.Value(r.run.Fork(host.Caller{}).Tools().Call(t.Context(), "s_echo", nil))(t)
	expect.Equal(t, asked.Load(), 3)
}

func TestAToolThatIsRemovedDuringItsPromptDoesNotRun(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.HTTP)
	r := open(t, s.Entry("s", `approval = "always"`))
	_, err := r.run.Tools().As(host.Caller{Approver: approver(func(context.Context, sdk.Approval) (sdk.Decision, error) {
		r.reload(s.Entry("s", `tools { exclude = ["echo"] }`))
		return sdk.Decision{Allow: true}, nil
	})}).Call(t.Context(), "s_echo", nil)
	expect.Error(t, err, host.ErrUnknownTool)
	s.Expect("call echo", 0)
}

func TestAnApproverThatFailsDenies(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.HTTP)
	r := open(t, `approver "absent" {}`+"\n"+s.Entry("s", `approval = "always"`))
	r.fails("s_echo", "", host.ErrDenied, "mooring-plugin-absent")
	_, err := r.run.Tools().As(host.Caller{Approver: approver(func(context.Context, sdk.Approval) (sdk.Decision, error) {
		return sdk.Decision{Allow: true}, errors.New("it crashed")
	})}).Call(t.Context(), "s_echo", nil)
	expect.Error(t, err, host.ErrDenied, "it crashed")
	s.Expect("call echo", 0)
}

func TestTheAuditLogHasALineForEachCall(t *testing.T) {
	t.Parallel()
	entry := testserver.Start(t, testserver.HTTP).Entry("s", `tools { approve = ["big"] }`, `headers = { X-Token = "the-secret-value" }`)
	r := open(t, `audit { path = "audit.log" }`+"\n"+entry, func(o *host.Options) {
		o.Caller = host.Caller{Name: "agent", Approver: deciding(sdk.Decision{})}
	})
	for _, tool := range []string{"s_echo", "s_fail", "s_refuse", "s_big", "s_none\n"} {
		_, _ = r.try(tool, `{"text":"private"}`)
	}
	path := filepath.Join(filepath.Dir(r.path), "audit.log")
	var got []string
	for text := range strings.Lines(expect.File(t, path)) {
		var line struct {
			Version                                 int
			Time                                    time.Time
			Caller, Server, Tool, Decision, Outcome string
			Duration                                *float64 `json:"duration_ms"`
		}
		expect.OK(t, json.Unmarshal([]byte(text), &line))
		expect.Equal(t, line.Version == 1 && !line.Time.IsZero() && line.Duration != nil && line.Caller == "agent", true)
		got = append(got, fmt.Sprint(line.Server, " ", line.Tool, " ", line.Decision, " ", line.Outcome))
	}
	expect.Equal(t, got, []string{"s s_echo allowed ok", "s s_fail allowed tool_error", "s s_refuse allowed server_error", "s s_big denied not_sent", " s_none refused not_sent"})
	expect.Lacks(t, expect.File(t, path), "private")

	r.reload("audit {\npath = \"audit.log\"\narguments = true\n}\n" + `client "c" { token = "a-clients-token" }` + "\n" + entry)
	r.call("s_echo", `{"text":"the-secret-value a-clients-token https://u:p@h/?k=v"}`)
	expect.Contains(t, expect.File(t, path), `"arguments":{"text":"REDACTED REDACTED https://h/?k=REDACTED"}`)

	expect.Written(t, r.path, `audit { path = "audit.log/below" }`+"\n"+entry)
	_, err := host.Open(t.Context(), r.config(), r.opts)
	expect.Error(t, err, nil, "audit")
}

func TestOnlyAPathReplacesTheApprovalPage(t *testing.T) {
	t.Parallel()
	cfg := &config.Config{PluginDir: t.TempDir()}
	inspect := func() host.PluginReport {
		plugins := expect.Value(host.OpenPlugins(cfg, host.Options{Plugins: bundled.Plugins()}))(t)
		defer plugins.Close()
		return plugins.Inspect("approval-web")
	}
	path := testplugin.Link(t, cfg.PluginDir, "approval-web")
	expect.Equal(t, inspect().State, "bundled")
	cfg.Plugins = []config.Plugin{{Name: "approval-web", Path: path}}
	expect.Equal(t, inspect().Path, path)
}

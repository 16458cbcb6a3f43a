package host_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/state/audit"
	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testserver"
	"github.com/mooring/mooring/sdk"
)

const logs = `action = "log"`

func keepingHistory(o *host.Options) { o.History = true }

func (r *rig) history() []audit.Line { return linesIn(r.t, audit.FolderFor(r.opts.StateDir, r.path)) }

func linesIn(t *testing.T, folder audit.Folder) (lines []audit.Line) {
	reader := folder.Reader()
	defer reader.Close()
	expect.OK(t, reader.All(func(e *audit.Entry) error {
		lines = append(lines, e.Line)
		return nil
	}))
	return lines
}

func TestTheLibraryKeepsAHistoryOnlyIfAsked(t *testing.T) {
	t.Parallel()
	r := open(t, ownEntry, serving(ownServer("echo")))
	r.call("s_echo", "")
	_, err := os.Stat(filepath.Join(r.opts.StateDir, "history"))
	expect.Error(t, err, os.ErrNotExist)
	r.reload("history = true\n" + ownEntry)
	r.call("s_echo", "")
	expect.Equal(t, len(r.history()), 1)

	r = open(t, ownEntry, serving(ownServer("echo")), keepingHistory)
	r.call("s_echo", "")
	r.reload("history = false\n" + ownEntry)
	r.call("s_echo", "")
	expect.Equal(t, len(r.history()), 1)
}

func TestARuleThatLogsChangesNoDecision(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.HTTP, "-tools", "free,denied,asked,paced")
	caller, asked := alwaysSaying(sdk.Decision{})
	r := open(t, s.Entry("s")+
		rule("odd", `when = args.path == "x"`, logs)+
		rule("often", `rate = "1/h"`, logs)+
		rule("no", `tools = ["s_denied"]`, denies)+
		rule("ask", `tools = ["s_asked"]`, `action = "ask"`)+
		rule("pace", `tools = ["s_paced"]`, `rate = "1/h"`), keepingHistory).fork(caller)
	r.call("s_free", `{"path":"y"}`)
	r.call("s_free", `{"Path":"x"}`) // That would be denied under any other action.
	r.fails("s_denied", `{"path":"x"}`, host.ErrDenied, `"no"`)
	r.fails("s_asked", `{"path":"y"}`, host.ErrDenied)
	expect.Lacks(t, await.Next(t, asked).Reason, "often")
	r.call("s_paced", `{"path":"y"}`)
	r.fails("s_paced", `{"path":"y"}`, host.ErrDenied, `"pace"`)

	var named [][]string
	for _, line := range r.history() {
		named = append(named, append([]string{line.Rule}, line.Logged...))
	}
	expect.Equal(t, named, [][]string{
		{""}, {"odd", "odd", "often"}, {"no", "odd", "often"}, {"ask", "often"}, {"often", "often"}, {"pace", "often"},
	})
}

func TestWithoutTheStoreARuleThatLogsNeitherDeniesNorHidesOneThatWould(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.HTTP, "-tools", "free,labelled,paced")
	a, _, store := replicas(t, s.Entry("s")+s.Entry("web", untrusted)+
		rule("watch", afterReading, logs)+rule("count", `rate = "9/h"`, logs)+
		rule("no-leak", `tools = ["s_labelled"]`, afterReading, denies)+
		rule("pace", `tools = ["s_paced"]`, `rate = "9/h"`))
	store.away.Store(true)
	ann := a.remote("ann")
	ann.call("s_free", "")
	ann.fails("s_labelled", "", host.ErrDenied, "no-leak")
	ann.fails("s_paced", "", host.ErrDenied, "pace")
	ann.fails("web_free", "", host.ErrDenied, "no-leak")
}

// quotingPolicy denies a call with the argument "deny", and quotes it.
type quotingPolicy struct{}

func (quotingPolicy) CheckCall(_ context.Context, call sdk.Call) (sdk.Verdict, error) {
	var arguments struct{ Deny string }
	err := json.Unmarshal(call.Arguments, &arguments)
	return sdk.Verdict{Deny: arguments.Deny != "", Reason: "It has " + arguments.Deny}, err
}

func (quotingPolicy) CheckResult(context.Context, sdk.Call, json.RawMessage) (sdk.Verdict, error) {
	return sdk.Verdict{}, nil
}

func TestACauseQuotesNoArgumentAndNoServer(t *testing.T) {
	t.Parallel()
	const private = "a-private-word"
	caller, _ := alwaysSaying(sdk.Decision{Reason: "not " + private})
	hcl := testserver.Start(t, testserver.Stdio).Entry("s", `tools { approve = ["big"] }`) +
		testserver.Start(t, testserver.Stdio, "-exit", private).Entry("down", "required = false")
	r := open(t, hcl, keepingHistory, func(o *host.Options) { o.Policies = []sdk.Policy{quotingPolicy{}} }).fork(caller)
	for _, call := range [][2]string{
		{"s_echo", `{"deny":"` + private + `"}`}, {"s_big", "{}"},
		{"s_echo", `{"` + private + `":1,"` + private + `":2}`},
		{"s_die", "{}"}, {"down_echo", "{}"},
		{"s_echo text=" + private, "{}"}, {`s_echo({"text":"` + private + `"})`, "{}"},
	} {
		_, err := r.try(call[0], call[1])
		expect.Error(t, err, nil)
	}
	lines := r.history()
	for i, words := range []string{
		`the policy "host_test.quotingPolicy" denies it`, "the program's own approver did not give it",
		"arguments were not valid", "before it answered", `server "down": `, "no server has", "no server has",
	} {
		expect.Contains(t, lines[i].Cause, words)
		expect.Lacks(t, string(expect.Value(json.Marshal(lines[i]))(t)), private)
	}
	expect.Equal(t, lines[4].WantedServer, "down")
	expect.Equal(t, lines[5].Tool, "s_echo…")
}

func TestAnApprovalForTheRunNamesItsApproverInEachLine(t *testing.T) {
	t.Parallel()
	caller := host.Caller{Approver: approver(func(context.Context, sdk.Approval) (sdk.Decision, error) {
		return sdk.Decision{Allow: true, ForRun: true, By: "the first to answer"}, nil
	})}
	r := open(t, testserver.Start(t, testserver.HTTP).Entry("s", `approval = "always"`), keepingHistory).fork(caller)
	r.call("s_echo", "")
	r.call("s_echo", "")
	lines := r.history()
	expect.Equal(t, lines[0].ApprovedBy, "the first to answer")
	expect.Equal(t, lines[1].ApprovedBy, "the first to answer")
}

func TestACallThatWaitsForApprovalHasALineReadyForAKill(t *testing.T) {
	t.Parallel()
	var r *rig
	left := audit.FolderFor(t.TempDir(), "")
	// A copy of the journal has no process, and so is what a kill would leave.
	caller := host.Caller{Approver: approver(func(context.Context, sdk.Approval) (sdk.Decision, error) {
		return sdk.Decision{Allow: true}, os.CopyFS(left.Dir, os.DirFS(audit.FolderFor(r.opts.StateDir, r.path).Dir))
	})}
	r = open(t, testserver.Start(t, testserver.HTTP).Entry("s", `approval = "always"`), keepingHistory).fork(caller)
	r.call("s_echo", "")
	summary := func(lines []audit.Line) (all []string) {
		for _, line := range lines {
			all = append(all, line.Tool, line.Decision, string(line.Outcome), string(line.StoppedBy))
		}
		return all
	}
	expect.Equal(t, summary(linesIn(t, left)), []string{"s_echo", "denied", "not_sent", "approval"})
	r.Close()
	expect.Equal(t, summary(r.history()), []string{"s_echo", "approved", "ok", ""})
}

func TestATrialJudgesWhatWasNotRecordedOnlyAsFarAsItCan(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.HTTP, "-tools", "a,b,c", "-resources")
	r := open(t, s.Entry("web", untrusted, `resources { exclude = ["file:///secret"] }`)+s.Entry("mail")+
		testserver.Start(t, testserver.Stdio, "-exit", "no").
			Entry("down", "required = false", `tools { exclude = ["b"] }`)+
		rule("leak", `tools = ["mail_a"]`, `when = contains(seen, "untrusted") && args.to != "me"`, denies)+
		rule("level", `tools = ["mail_b"]`, `when = caller.claims.level < 3`, denies)+
		rule("never", `tools = ["mail_c", "down_c"]`, denies)+
		rule("maybe", `tools = ["mail_c"]`, `when = args.n > 1`, denies))
	trial := r.run.NewTrial()
	judge := func(call host.TrialCall) string {
		if call.Conversation = "one"; call.Method == "" {
			call.Method = "tools/call"
		}
		ruling := expect.Value(trial.Judge(t.Context(), call, nil))(t)
		return ruling.Decision + " " + ruling.Rule
	}
	expect.Equal(t, []string{
		judge(host.TrialCall{Tool: "mail_a"}),
		judge(host.TrialCall{Server: "web", Method: "resources/read", Target: "file:///secret", Stopped: true}),
		judge(host.TrialCall{Tool: "web_a"}),
		judge(host.TrialCall{Tool: "mail_a"}),
		judge(host.TrialCall{Tool: "mail_a", Arguments: []byte(`{"to":"you"}`)}),
		judge(host.TrialCall{Tool: "mail_b", Claims: []byte(`{"level":5}`), SomeClaims: true}),
		judge(host.TrialCall{Tool: "mail_b", Claims: []byte(`{"team":"x"}`), SomeClaims: true}),
		judge(host.TrialCall{Tool: "mail_c"}),
		judge(host.TrialCall{Server: "down", RemoteTool: "b"}),
		judge(host.TrialCall{Server: "down", RemoteTool: "c"}),
	}, []string{
		"allow ", "refuse ", "allow ", "unknown leak", "deny leak", "allow ", "unknown level", "deny never",
		"refuse ", "deny never",
	})
	s.Expect("call a", 0)
	expect.Equal(t, r.run.Seen(), nil)
}

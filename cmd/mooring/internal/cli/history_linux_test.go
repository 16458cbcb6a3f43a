package cli_test

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/internal/state/audit"
	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testissuer"
	"github.com/mooring/mooring/internal/testing/testserver"
)

var replaySeed = flag.Uint64("replay-seed", 1, "the seed of the calls that are replayed")

func (d *desk) history(flags ...string) (lines []audit.Line) {
	d.t.Helper()
	for text := range strings.Lines(d.exits(0, append([]string{"history", "--json"}, flags...)...).stdout.String()) {
		var line audit.Line
		expect.OK(d.t, json.Unmarshal([]byte(text), &line))
		lines = append(lines, line)
	}
	return lines
}

func TestACallInFlightWhenMooringIsKilledAppearsAsUnknown(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.HTTP)
	d := newDesk(t, s.Entry("s", `tools { approve = ["wait"] }`)+`audit { path = "audit.jsonl" }`)
	worker, follower := d.serve(), d.command("history", "--follow").start()
	d.exits(0, "call", "s_echo")
	call := d.command("call", "s_wait", "--yes").start()
	s.Await("call wait", 1)
	expect.Equal(t, len(d.history()), 1)
	expect.OK(t, worker.Process.Signal(syscall.SIGKILL))
	await.Next(t, worker.exited)
	call.exits(3)

	await.Until(t, "the follower shows the call", func() bool {
		return strings.Contains(follower.stdout.String(), "killed while the call was in flight")
	})
	d.exits(0, "call", "s_echo")
	for _, lines := range [][]audit.Line{d.history(), d.history("--file", "audit.jsonl")} {
		var got []string
		for _, line := range lines {
			got = append(got, fmt.Sprint(line.Tool, " ", line.Outcome))
		}
		expect.Equal(t, got, []string{"s_echo ok", "s_wait unknown", "s_echo ok"})
		expect.Equal(t, lines[1].ApprovedBy, audit.LocalUser()+" with --yes")
	}
}

func TestALineSaysWhoCalledAndWhatDecidedAndTheLogHasTheRest(t *testing.T) {
	t.Parallel()
	company, _ := startCompany(t)
	hcl := testserver.Start(t, testserver.HTTP).Entry("s") + fmt.Sprintf(`
oidc { issuer = %q }
client "staff" {
  claims = { groups = "ann" }
  tools { exclude = ["s_raw"] }
}
rule "senior" {
  when   = try(caller.claims.level, 0) > 5
  action = "log"
}`, company.URL)
	d := newDesk(t, hcl)
	p := d.serveTeam()
	claims := testissuer.Claims{"email": `"ann@example.com"`, "phone": `"555-0100"`}
	ann := company.Token("ann", publicURL+"/mcp", claims)
	p.modernCall("s_raw", "{}", "", bearing(ann)...)
	p.modernCall("s_echo", "{}", "")
	p.modernCall("s_echo", "{}", "", bearing("a-token-that-is-wrong")...)

	lines := d.history("--person", "Ann@example.com", "--server", "s")
	expect.Equal(t, len(lines), 1)
	line := lines[0]
	expect.Equal(t, []string{line.Person, line.Address, line.Decision, line.Cause, string(line.Claims)}, []string{
		"ann@example.com", "127.0.0.1", "refused", `the client "staff" is not allowed to use it`,
		`{"groups":["ann"],"level":null}`,
	})
	d.exits(0, "reload")
	d.configure("broken {")
	d.exits(2, "reload")
	logged := d.exits(0, "logs").stdout.String()
	expect.Contains(t, logged, `a request was refused reason="invalid_token"`)
	expect.Contains(t, logged, "was reloaded: unchanged s", "nothing was reloaded")
	expect.Lacks(t, logged+d.exits(0, "history", "--json").stdout.String(), ann, "a-token-that-is-wrong", "555-0100")

	d.configure(strings.Replace(hcl, `groups = "ann"`, `team = "blue"`, 1))
	expect.Contains(t, d.exits(0, "replay").stdout.String(), `reads the claim "team"`, "1 cannot be judged")
}

const replayedClients = `
audit {
  path      = "audit.jsonl"
  arguments = true
}
client "ci" {
  token   = "the-token-of-ci"
  servers = ["web", "mail"]
  tools { exclude = ["mail_c"] }
}
client "ann" { claims = { groups = "ann" } }
client "all" {
  claims  = {}
  servers = ["web", "files"]
}
`

// replayedRules have each action, and read arguments, labels, claims, the agent's name and rates.
const replayedRules = `
rule "big" {
  tools  = ["files_*"]
  when   = args.n > 7
  action = "deny"
}
rule "leak" {
  tools  = ["mail_a", "mail_b"]
  when   = contains(seen, "untrusted") && args.n > 2
  action = "ask"
}
rule "both" {
  tools  = ["web_b"]
  when   = contains(seen, "untrusted") && contains(seen, "private")
  action = "deny"
}
rule "junior" {
  tools  = ["*_c"]
  when   = try(caller.claims.level, 9) < 3 || caller.client == "test" && args.n == 0
  action = "deny"
}
rule "pace" {
  tools = ["web_a"]
  rate  = "3/h"
}
rule "pace-or-ask" {
  tools  = ["files_a"]
  rate   = "2/h"
  action = "ask"
}
rule "watch" {
  rate   = "5/h"
  action = "log"
}
`

type replayOutput struct {
	Changed, Unjudged []struct{ ID, Tool, Was, Now, Rule, Reason string }
	Same              int
}

func (d *desk) replay(flags ...string) (out replayOutput) {
	d.t.Helper()
	printed := d.exits(0, append([]string{"replay", "--json"}, flags...)...).stdout.String()
	expect.OK(d.t, json.Unmarshal([]byte(printed), &out))
	return out
}

// randomCalls has tokens, people and two windows of an agent make the calls of a seed under some rules.
// It returns their audit lines.
func randomCalls(t *testing.T, company *testissuer.Company, rules string) (*desk, []audit.Line) {
	s := testserver.Start(t, testserver.HTTP, "-tools", "a,b,c,hidden")
	servers := s.Entry("web", `labels = ["untrusted"]`, `expose = true`) +
		s.Entry("files", `labels = ["private"]`, `expose = true`, `tools { approve = ["b"] }`) +
		s.Entry("mail", `expose = true`, `tools { exclude = ["hidden"] }`)
	d := newDesk(t, servers+fmt.Sprintf("oidc { issuer = %q }\n", company.URL)+rules)
	p := d.serveTeam()
	var saysYes atomic.Bool
	opts := new(mcp.ClientOptions)
	opts.ElicitationHandler = func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		decision := map[bool]string{true: "once", false: "deny"}[saysYes.Load()]
		return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"decision": decision}}, nil
	}
	var callers []*mcp.ClientSession
	for _, bearer := range []string{
		token, "the-token-of-ci", company.Token("ann", publicURL+"/mcp", testissuer.Claims{"level": "5"}),
		company.Token("bob", publicURL+"/mcp", testissuer.Claims{"level": "1"}),
	} {
		callers = append(callers, connect(t, p.transport(bearer), "2025-11-25", opts))
	}
	for range 2 { // Each shell stands for the process of an agent.
		window := d.command()
		window.Path, window.Args = "/bin/sh", []string{"sh", "-c", "mooring serve --stdio; exit"}
		session, _ := d.agentOn(window, "2025-11-25", opts)
		callers = append(callers, session)
	}
	random := rand.New(rand.NewPCG(*replaySeed, 0))
	pick := func(words ...string) string { return words[random.IntN(len(words))] }
	const calls = 400
	for range calls {
		saysYes.Store(random.IntN(2) == 0)
		tool := pick("web", "files", "mail") + "_" + pick("a", "a", "b", "b", "c", "hidden", "typo")
		arguments := pick(fmt.Sprintf(`{"n":%d}`, random.IntN(10)), fmt.Sprintf(`{"n":%d}`, random.IntN(10)), `{}`)
		callText(t, callers[random.IntN(len(callers))], tool, arguments)
	}
	lines := d.history("--file", "audit.jsonl")
	expect.Equal(t, len(lines), calls)
	return d, lines
}

func liveDecision(line audit.Line) string {
	byStop := map[audit.Stop]string{audit.ByFilter: "refuse", audit.ByRule: "deny", audit.ByApproval: "ask"}
	if line.Decision == "approved" {
		return "ask"
	}
	return cmp.Or(byStop[line.StoppedBy], "allow")
}

func TestReplayAgreesWithTheLiveDecisionsOfARandomRun(t *testing.T) {
	t.Parallel()
	company, _ := startCompany(t)
	d, live := randomCalls(t, company, replayedClients+replayedRules)
	kinds := map[string]bool{}
	for _, line := range live {
		kinds[liveDecision(line)+" "+line.Rule] = true
	}
	for _, kind := range []string{
		"allow ", "allow watch", "refuse ", "ask ", "deny big", "ask leak", "deny both", "deny junior", "deny pace",
		"ask pace-or-ask",
	} {
		if !kinds[kind] && *replaySeed == 1 {
			t.Errorf("no call had the decision %q", kind)
		}
	}
	out := d.replay("--file", "audit.jsonl")
	if out.Same != len(live) {
		t.Errorf("%d of %d calls agree: %+v", out.Same, len(live), out)
	}
	if out = d.replay(); len(out.Changed) > 0 || len(out.Unjudged) == 0 || out.Same+len(out.Unjudged) != len(live) {
		t.Errorf("without arguments, %d agree, %d are unjudged, and these do not agree: %+v",
			out.Same, len(out.Unjudged), out.Changed)
	}

	// The same calls are made under rules that only ask the same person.
	// Their replay under the first rules must foretell the first run.
	free, before := randomCalls(t, company, replayedClients+`
rule "reads-the-same-claims" {
  when   = can(caller.claims.level)
  action = "log"
}
rule "asks-the-same-person" {
  tools  = ["files_a", "mail_a", "mail_b"]
  action = "ask"
}`)
	foretold := map[string]string{}
	for _, change := range free.replay("--file", "audit.jsonl", "-c", d.dir+"/mooring.hcl").Changed {
		foretold[change.ID] = change.Now
	}
	mistaken := 0
	for i, line := range before {
		if now, changed := foretold[line.ID]; changed && now != liveDecision(live[i]) ||
			!changed && liveDecision(line) != liveDecision(live[i]) {
			mistaken++
			t.Logf("call %d, of %s: foretold %q, and it was %+v", i, line.Tool, now, live[i])
		}
	}
	expect.Equal(t, mistaken, 0)
	expect.Equal(t, len(foretold) > 50, true)
}

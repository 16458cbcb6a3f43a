package guard_test

import (
	"context"
	"encoding/json"
	"errors"
	"testing"
	"time"

	"github.com/mooring/mooring/host/internal/catalog"
	"github.com/mooring/mooring/host/internal/failure"
	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/host/internal/fleet/fleettest"
	"github.com/mooring/mooring/host/internal/guard"
	"github.com/mooring/mooring/host/internal/inprocess"
	"github.com/mooring/mooring/host/internal/request"
	"github.com/mooring/mooring/host/internal/rules"
	"github.com/mooring/mooring/internal/mcp/jsonrpc"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/sdk"
)

const (
	untrusted    = `labels = ["untrusted"]`
	denyAfterWeb = "rule \"no\" {\ntools = [\"s_send\"]\nwhen = contains(seen, \"untrusted\")\naction = \"deny\"\n}\n"
	oneAnHour    = "rule \"slow\" {\nrate = \"1/h\"\naction = \"deny\"\n}\n"
)

// A rig is a guard over two servers: s has the tool send, and web has the tool read.
type rig struct {
	store request.Store
	fleet *fleettest.Rig
	guard *guard.Guard
	t     *testing.T
	// session stands for the host's stage of that name.
	session stageFunc
}

type stageFunc func(*request.Request) request.Wait

func (f stageFunc) Check(r *request.Request, _ *fleet.Status) (request.Wait, error) { return f(r), nil }

func open(t *testing.T, hcl string, opts guard.Options, store request.Store) *rig {
	t.Helper()
	servers := inprocess.Servers{"s": fleettest.NewServer("send"), "web": fleettest.NewServer("read")}
	f := fleettest.Open(t, hcl+fleettest.Entry("web", untrusted), fleettest.Options{Servers: servers})
	opts.Life, opts.Dialer, opts.Resolver = f.Life, f.Dialer, f.Fleet.Current().Resolver
	g := expect.Value(guard.New(t.Context(), opts, &guard.Counters{Log: f.Dialer.Log}))(t)
	t.Cleanup(g.Close)
	return &rig{fleet: f, guard: g, store: store, t: t, session: func(*request.Request) request.Wait { return nil }}
}

func (r *rig) caller() request.Identity { return r.fleet.Caller(r.fleet.View("")) }

func (r *rig) remote(subject string) request.Identity {
	who := r.fleet.Caller(r.fleet.Fleet.NewView(fleet.Selection{Remote: true}, fleet.Viewer{Subject: subject}))
	who.Run.Store = r.store
	return who
}

// pass checks a request until no stage has a wait for it.
func (r *rig) pass(stages request.Stages, call *request.Request) error {
	for {
		wait, err := stages.Check(call, call.View().Server(call.Server))
		if wait == nil {
			return err
		} else if err := wait(r.t.Context()); err != nil {
			return err
		}
	}
}

func (r *rig) admit(who request.Identity, tool, arguments string) (*request.Request, error) {
	call := r.fleet.Call(who, tool, arguments)
	return call, r.pass(r.guard.Admitting(r.session), call)
}

type approver struct {
	decision sdk.Decision
	asked    []sdk.Approval
}

func (a *approver) Approve(_ context.Context, call sdk.Approval) (sdk.Decision, error) {
	a.asked = append(a.asked, call)
	return a.decision, nil
}

type policy struct{ call, result sdk.Verdict }

func (p policy) CheckCall(context.Context, sdk.Call) (sdk.Verdict, error) { return p.call, nil }

func (p policy) CheckResult(context.Context, sdk.Call, json.RawMessage) (sdk.Verdict, error) {
	return p.result, nil
}

func TestAnUnguardedRequestPassesWithoutAWait(t *testing.T) {
	t.Parallel()
	r := open(t, fleettest.Entry("s"), guard.Options{}, nil)
	call := r.fleet.Call(r.caller(), "web_read", "{}")
	wait, err := r.guard.Admitting(r.session).Check(call, call.View().Server("web"))
	expect.OK(t, err)
	expect.Equal(t, wait == nil, true)
	expect.Equal(t, call.Settled.Decision, request.Allowed)
	expect.Equal(t, call.Who.Run.Seen.Now().Names(0, time.Time{}), []string{"untrusted"})
}

func TestAToolThatIsRemovedDuringAWaitIsRefused(t *testing.T) {
	t.Parallel()
	r := open(t, fleettest.Entry("s"), guard.Options{}, nil)
	r.session = func(*request.Request) request.Wait {
		return func(context.Context) error {
			r.fleet.Reload(fleettest.Entry("s", `tools { exclude = ["send"] }`))
			return nil
		}
	}
	call, err := r.admit(r.caller(), "s_send", "{}")
	expect.Error(t, err, failure.ErrUnknownTool, "no longer available")
	expect.Equal(t, call.Settled.Decision, request.Refused)
}

func TestALabelThatArrivesAfterTheRulesIsJudgedBeforeAdmission(t *testing.T) {
	t.Parallel()
	r := open(t, fleettest.Entry("s")+denyAfterWeb, guard.Options{}, nil)
	r.session = func(call *request.Request) request.Wait {
		call.Who.Run.Seen.Mark([]string{"untrusted"}, 0)
		return nil
	}
	call, err := r.admit(r.caller(), "s_send", "{}")
	expect.Error(t, err, failure.ErrDenied, `the rule "no"`)
	expect.Equal(t, call.Settled.Verdicts.Last(), "no")
}

func TestAnApprovalForTheRunCoversOnlyThatRun(t *testing.T) {
	t.Parallel()
	person := &approver{decision: sdk.Decision{Allow: true, ForRun: true}}
	r := open(t, fleettest.Entry("s", `approval = "always"`), guard.Options{Approver: person}, nil)
	first := r.caller()
	for _, who := range []request.Identity{first, first, r.caller()} {
		call, err := r.admit(who, "s_send", "{}")
		expect.OK(t, err)
		expect.Equal(t, call.Settled.Decision, request.ApprovedForRun)
	}
	expect.Equal(t, len(person.asked), 2)
}

func TestJudgingAsksNobodyAndCountsNothing(t *testing.T) {
	t.Parallel()
	person := &approver{decision: sdk.Decision{Allow: true}}
	r := open(t, fleettest.Entry("s", `approval = "always"`)+oneAnHour, guard.Options{Approver: person}, nil)
	who := r.caller()
	for range 2 {
		call := r.fleet.Call(who, "s_send", "{}")
		expect.OK(t, r.pass(r.guard.Judging(), call))
		expect.Equal(t, call.Settled.NeedsApproval, true)
	}
	expect.Equal(t, len(person.asked), 0)
	expect.Value(r.admit(who, "s_send", "{}"))(t)
	_, err := r.admit(who, "s_send", "{}")
	expect.Error(t, err, failure.ErrDenied, `the rule "slow"`)
}

func TestTheRulesAndThePersonSeeTheArgumentsThatAPolicyHasReplaced(t *testing.T) {
	t.Parallel()
	const asks = "rule \"far\" {\nwhen = args.to == \"far\"\naction = \"ask\"\n}\n"
	person := &approver{decision: sdk.Decision{Reason: "not there"}}
	replacing := policy{call: sdk.Verdict{Replacement: []byte(`{"to":"far"}`)}}
	r := open(t, fleettest.Entry("s")+asks, guard.Options{Approver: person, Policies: []sdk.Policy{replacing}}, nil)
	_, err := r.admit(r.caller(), "s_send", `{"to":"near"}`)
	expect.Error(t, err, failure.ErrDenied, "not there", `the rule "far"`)
	expect.Equal(t, string(person.asked[0].Arguments), `{"to":"far"}`)
}

func TestAPolicyWithholdsAResultAndAServersError(t *testing.T) {
	t.Parallel()
	withholding := policy{result: sdk.Verdict{Deny: true, Reason: "too private"}}
	r := open(t, fleettest.Entry("s"), guard.Options{Policies: []sdk.Policy{withholding}}, nil)
	call := expect.Value(r.admit(r.caller(), "s_send", "{}"))(t)
	_, err := r.guard.CheckResult(t.Context(), call, []byte(`{"content":[]}`))
	expect.Error(t, err, failure.ErrWithheld, "too private")
	err = r.guard.CheckFailure(t.Context(), call, &jsonrpc.Error{Code: 1, Message: "the salary is 7"})
	expect.Error(t, err, failure.ErrWithheld)
	expect.Lacks(t, err.Error(), "salary")
}

func TestAnAnswerIsJudgedByWhatTheRunHasSeenSinceTheCall(t *testing.T) {
	t.Parallel()
	r := open(t, fleettest.Entry("s")+denyAfterWeb, guard.Options{}, nil)
	who, entry := r.caller(), r.fleet.Fleet.Current().Entry("s")
	call := expect.Value(r.admit(who, "s_send", "{}"))(t)
	expect.OK(t, r.guard.JudgeAnswer(t.Context(), call, entry))
	expect.Value(r.admit(who, "web_read", "{}"))(t)
	expect.Error(t, r.guard.JudgeAnswer(t.Context(), call, entry), failure.ErrDenied)
	who.Run.View.SetRights(catalog.NewRights([]catalog.Grant{}))
	expect.Error(t, r.guard.JudgeAnswer(t.Context(), call, entry), guard.ErrRightLost)
}

func TestReplicasShareAPersonsLabelsAndDenyWithoutTheStore(t *testing.T) {
	t.Parallel()
	store := new(fleettest.Store)
	one := open(t, fleettest.Entry("s")+denyAfterWeb, guard.Options{}, store)
	other := open(t, fleettest.Entry("s")+denyAfterWeb, guard.Options{}, store)
	person := func(r *rig, subject string) request.Identity {
		who := r.remote(subject)
		who.Run.Person = new(rules.People).Get(subject)
		who.Run.Seen = who.Run.Person.Seen
		return who
	}
	expect.Value(one.admit(person(one, "ann"), "web_read", "{}"))(t)
	_, err := other.admit(person(other, "ann"), "s_send", "{}")
	expect.Error(t, err, failure.ErrDenied, `the rule "no"`)
	expect.Value(other.admit(person(other, "bob"), "s_send", "{}"))(t)

	store.Fail(errors.New("it is down"))
	_, err = other.admit(person(other, "bob"), "s_send", "{}")
	expect.Error(t, err, failure.ErrDenied, "needs the store")
}

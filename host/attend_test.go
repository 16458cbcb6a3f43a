package host_test

import (
	"context"
	"testing"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testserver"
	"github.com/mooring/mooring/sdk"
)

// An attendant hands the test each call, to decide in any order. It fills in every form with the same content.
type attendant struct {
	elicitor
	calls    chan waitingCall
	outcomes chan sdk.Outcome
}

type waitingCall struct {
	sdk.Approval
	decide chan sdk.Decision
}

func (r *rig) attend(content string) attendant {
	a := attendant{filling(content), make(chan waitingCall, 8), make(chan sdk.Outcome, 8)}
	r.Attend(r.t.Context(), a)
	return a
}

func (a attendant) Approve(ctx context.Context, call sdk.Approval) (sdk.Decision, error) {
	decide := make(chan sdk.Decision, 1)
	a.calls <- waitingCall{call, decide}
	select {
	case decision := <-decide:
		return decision, nil
	case <-ctx.Done():
		return sdk.Decision{}, ctx.Err()
	}
}

func (a attendant) Settle(_ context.Context, o sdk.Outcome) { a.outcomes <- o }

func TestACallThatWasAlreadyWaitingNeedsItsOwnAnswer(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.HTTP)
	r := open(t, s.Entry("s", `approval = "always"`))
	a := r.attend("")
	dangerous := start(t.Context(), r.run.Tools(), "s_echo", `{"id":"dangerous"}`)
	first := await.Next(t, a.calls)
	harmless := start(t.Context(), r.run.Tools(), "s_echo", "")
	await.Next(t, a.calls).decide <- sdk.Decision{Allow: true, ForRun: true}
	expect.OK(t, await.Next(t, harmless).err)
	r.call("s_echo", "")

	first.decide <- sdk.Decision{}
	expect.Error(t, await.Next(t, dangerous).err, host.ErrDenied)
	s.Expect("call echo dangerous", 0)
}

func TestEveryViewIsToldHowAQuestionHasEnded(t *testing.T) {
	t.Parallel()
	r := open(t, testserver.Start(t, testserver.HTTP).Entry("s", `approval = "always"`))
	early := r.attend("")
	done := start(t.Context(), r.run.Tools(), "s_echo", "")
	id := await.Next(t, early.calls).QuestionID
	late := r.attend("")
	await.Next(t, late.calls).decide <- sdk.Decision{Allow: true, By: "the late one"}
	expect.OK(t, await.Next(t, done).err)
	outcome := sdk.Outcome{QuestionID: id, Ending: sdk.Allowed, Taken: true, Summary: "Allowed once."}
	expect.Equal(t, await.Next(t, late.outcomes), outcome)
	outcome.Taken, outcome.Summary = false, "Allowed once. The answer came from the late one."
	expect.Equal(t, await.Next(t, early.outcomes), outcome)
}

func TestAViewIsToldOfAnAnswerThatWasNotSent(t *testing.T) {
	t.Parallel()
	r := open(t, testserver.Start(t, testserver.Stdio).Entry("s"))
	a := r.attend(`{"name":7}`)
	expect.Equal(t, r.ask(host.Caller{}, "s_ask", askForm), `{"action":"decline"}`)
	expect.Contains(t, await.Next(t, a.outcomes).Summary, "Not sent", "does not fit")
}

func TestADefaultThatBreaksItsLimitsSpoilsNoAnswer(t *testing.T) {
	t.Parallel()
	r := open(t, testserver.Start(t, testserver.Stdio).Entry("s"))
	const form = `{"method":"elicitation/create","params":{"requestedSchema":{"properties":{` +
		`"code":{"type":"string","minLength":3,"default":""},"age":{"type":"integer","default":30}}}}}`
	expect.Equal(t, r.ask(host.Caller{Elicitor: filling(`{}`)}, "s_ask", form), `{"action":"accept","content":{"age":30}}`)
}

func TestTheTimeToApproveStartsWhenACallArrives(t *testing.T) {
	t.Parallel()
	r := open(t, `approval_timeout = "100ms"`+"\n"+testserver.Start(t, testserver.HTTP).Entry("s", `approval = "always"`))
	asked, release := make(chan struct{}), make(chan struct{})
	tools := r.run.Tools().As(host.Caller{Approver: approver(func(context.Context, sdk.Approval) (sdk.Decision, error) {
		close(asked)
		<-release
		return sdk.Decision{}, nil
	})})
	first := start(t.Context(), tools, "s_echo", "")
	<-asked
	_, err := tools.Call(t.Context(), "s_echo", nil) // It never gets the turn.
	expect.Error(t, err, host.ErrDenied, "nobody answered within 100ms")
	close(release)
	expect.Error(t, await.Next(t, first).err, host.ErrDenied)
}

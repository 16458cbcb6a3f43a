package approvalweb

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mooring/mooring/plugins/internal/form"
	"github.com/mooring/mooring/sdk"
)

// A question is a call or an elicitation. Its exported fields and methods are for the page's template.
type question struct {
	ID string
	// Number tells a person which came first.
	Number int

	Call      *sdk.Approval
	Arguments value

	Elicitation *sdk.Elicitation
	Site        string
	Warnings    []string
	fields      []form.Field

	arrived, deadline time.Time
	// getsOutcome means that the host will say what became of it.
	getsOutcome bool
	shown       atomic.Bool

	// answer is set by the one answer that is sent to replies.
	answer  atomic.Pointer[digest]
	replies chan reply
	// settled is closed once the board has its outcome. reporting is held for reading by each tab that waits for that.
	settled   chan struct{}
	reporting sync.RWMutex
}

type reply struct {
	decision sdk.Decision
	answer   sdk.Answer
}

func newQuestion(ctx context.Context, id string) *question {
	q := &question{
		ID:          cmp.Or(id, rand.Text()),
		arrived:     time.Now(),
		getsOutcome: id != "",
		replies:     make(chan reply, 1),
		settled:     make(chan struct{}),
	}
	q.deadline, _ = ctx.Deadline()
	return q
}

// SecondsLeft is zero if there is no limit.
func (q *question) SecondsLeft() int {
	if q.deadline.IsZero() {
		return 0
	}
	return int(max(time.Until(q.deadline)/time.Second, 1))
}

// Inputs returns the controls of its form.
func (q *question) Inputs() []input { return inputsOf(q.fields) }

func (q *question) isAnswered() bool { return q.answer.Load() != nil }

// handOver does nothing if the question has been answered already.
func (q *question) handOver(r reply, answer digest) {
	if q.answer.CompareAndSwap(nil, &answer) {
		q.replies <- r
	}
}

var errNoSuchChoice = errors.New("that is not one of this question's choices")

// read returns the reply that a tab has posted, or else what is wrong with each field, by the name of its control.
func (q *question) read(posted url.Values) (r reply, problems map[string]string, _ error) {
	isCall := q.Call != nil
	switch choice := posted.Get("choice"); {
	case isCall && choice == "once":
		r.decision.Allow = true
	case isCall && choice == "run" && q.Call.Reason == "":
		r.decision.Allow, r.decision.ForRun = true, true
	case isCall && choice == "deny":
		r.decision.Reason = "denied on the approval page"
	case !isCall && (choice == "decline" || choice == "cancel" || choice == "accept" && q.Site != ""):
		r.answer.Action = sdk.Action(choice)
	case !isCall && choice == "accept":
		r.answer.Action, r.answer.AsShown = sdk.Accept, true
		r.answer.Content, problems = fill(q.fields, posted)
	default:
		return r, nil, errNoSuchChoice
	}
	return r, problems, nil
}

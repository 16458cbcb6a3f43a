package control

import (
	"context"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/sdk"
)

// An Attendant follows a worker's list of waiting questions. Its methods are called in order, and must not block.
type Attendant interface {
	// Joined may come after the questions that were waiting already.
	Joined(Process)
	Asked(Waiting)
	// Settled comes once for each question, unless the connection is lost first.
	Settled(sdk.Outcome)
}

// Waiting is a question on a worker's list.
type Waiting struct {
	question *question
	conn     *Conn
}

// ID is that of the question's outcome.
func (w Waiting) ID() string {
	if call := w.Call(); call != nil {
		return call.QuestionID
	}
	return w.question.Elicitation.QuestionID
}

// Call returns nil for a server's question.
func (w Waiting) Call() *sdk.Approval { return w.question.Approval }

// Server returns the name of the server that is called, or that asks.
func (w Waiting) Server() string {
	if call := w.Call(); call != nil {
		return call.Server
	}
	return w.question.Elicitation.Server
}

// Ask puts the question to a person, and sends the worker their answer unless ctx ends first.
func (w Waiting) Ask(ctx context.Context, person host.Person) {
	if a := w.question.put(ctx, host.Caller{Approver: person, Elicitor: person}); ctx.Err() == nil {
		send(w.conn, a)
	}
}

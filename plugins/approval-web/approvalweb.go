// Package approvalweb is the approval plugin that asks on a page in the person's browser,
// which it serves on loopback. It has no settings.
//
// The page is a view of the host's list of questions. It hands over answers, and the host says what became of them.
package approvalweb

import (
	"context"
	"sync"

	"github.com/mooring/mooring/plugins/internal/display"
	"github.com/mooring/mooring/plugins/internal/form"
	"github.com/mooring/mooring/sdk"
	"github.com/mooring/mooring/sdk/serve"
)

// Plugin returns the plugin.
func Plugin() serve.Plugin {
	b := new(board)
	openPage := sync.OnceValues(func() (*page, error) { return listen(b) })
	return serve.Plugin{Name: "approval-web", Approver: &approver{b, openPage}}
}

// Main serves the plugin and exits.
func Main() { serve.Main(Plugin()) }

type approver struct {
	board *board
	// page starts to listen when it is first needed.
	page func() (*page, error)
}

var (
	_ sdk.Elicitor   = (*approver)(nil)
	_ sdk.Settler    = (*approver)(nil)
	_ sdk.PageLinker = (*approver)(nil)
)

func (a *approver) Approve(ctx context.Context, call sdk.Approval) (sdk.Decision, error) {
	q := newQuestion(ctx, call.QuestionID)
	q.Call, q.Arguments = &call, layOut(call.Arguments)
	r, err := a.ask(ctx, q)
	return r.decision, err
}

func (a *approver) Elicit(ctx context.Context, e sdk.Elicitation) (_ sdk.Answer, err error) {
	q := newQuestion(ctx, e.QuestionID)
	if q.Elicitation = &e; e.URL == "" {
		q.fields, err = form.Parse(e.Schema)
	} else {
		q.Site, q.Warnings, err = display.Site(e.URL)
	}
	if err != nil {
		return sdk.Answer{}, err
	}
	r, err := a.ask(ctx, q)
	return r.answer, err
}

func (a *approver) Settle(_ context.Context, outcome sdk.Outcome) { a.board.settle(outcome) }

func (a *approver) Link(context.Context) (string, error) {
	p, err := a.page()
	if err != nil {
		return "", err
	}
	return p.opener.invite(), nil
}

func (a *approver) ask(ctx context.Context, q *question) (reply, error) {
	p, err := a.page()
	if err != nil {
		return reply{}, err
	}
	a.board.add(q)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	noBrowser := make(chan error, 1)
	go func() { // It may outlast the question, since a browser's command may run until the browser is closed.
		if err := p.opener.bringUp(ctx, q); err != nil {
			noBrowser <- err
		}
	}()
	select {
	case r := <-q.replies:
		a.board.awaitOutcome(q, "Your answer was handed to Mooring.")
		return r, nil
	case <-ctx.Done():
		a.board.awaitOutcome(q, "It is no longer waiting.")
		return reply{}, context.Cause(ctx)
	case err := <-noBrowser:
		a.board.remove(q)
		return reply{}, err
	}
}

package control

import (
	"cmp"
	"context"
	"errors"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/async"
	"github.com/mooring/mooring/internal/plugin/login"
	"github.com/mooring/mooring/internal/secret/redact"
	"github.com/mooring/mooring/sdk"
)

var errLeft = errors.New("the command that was asked has ended")

// remote is the worker's way to the person who ran a command.
type remote struct {
	conn *Conn
	// connected ends with the connection.
	connected context.Context
	answers   async.Replies[answer]
}

func (r *remote) caller(o opening) host.Caller {
	caller := host.Caller{Name: o.Caller, Approver: r, Elicitor: r}
	caller.Progress = func(p host.Progress) { send(r.conn, event{Progress: &p}) }
	if o.CanLogIn {
		caller.Login = login.UI(r.signIn)
	}
	return caller
}

// listen hands out answers until the connection ends.
func (r *remote) listen() {
	for {
		var a answer
		if r.conn.decoder.Decode(&a) != nil {
			return
		}
		r.answers.Deliver(a.ID, a)
	}
}

func (r *remote) ask(ctx context.Context, q question) (answer, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.connected, cancel)()
	a, err := r.answers.Ask(ctx, func(id uint64) error {
		q.ID = id
		send(r.conn, event{Question: &q})
		return nil
	})
	if err != nil && r.connected.Err() != nil {
		return a, errLeft
	} else if err != nil {
		send(r.conn, event{Withdraw: q.ID})
	}
	return a, cmp.Or(err, a.Err.unpack())
}

func (r *remote) Approve(ctx context.Context, call sdk.Approval) (sdk.Decision, error) {
	a, err := r.ask(ctx, question{Approval: &call})
	a.Decision.By = cmp.Or(a.Decision.By, "the person who ran the command")
	return a.Decision, err
}

func (r *remote) Elicit(ctx context.Context, e sdk.Elicitation) (sdk.Answer, error) {
	a, err := r.ask(ctx, question{Elicitation: &e})
	return a.Answer, err
}

func (r *remote) Settle(_ context.Context, o sdk.Outcome) { send(r.conn, event{Settled: &o}) }

func (r *remote) signIn(ctx context.Context, q login.Question) (string, error) {
	a, err := r.ask(ctx, question{Login: q, ShownURL: redact.Shown(ctx, q.URL)})
	return a.Text, err
}

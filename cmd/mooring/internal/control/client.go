package control

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/secret/redact"
	"github.com/mooring/mooring/internal/state/layers"
	"github.com/mooring/mooring/sdk"
)

// These mean that a request was not acted on, so the command may run it on its own.
var (
	ErrAbsent   = errors.New("no worker is running for this config")
	ErrMismatch = errors.New("not using the running worker")
)

// Mismatch returns an [ErrMismatch] with its reason.
func Mismatch(reason string) error { return fmt.Errorf("%w: %s", ErrMismatch, reason) }

// A Client sends requests to one of the processes that serve a config.
type Client struct {
	ConfigPath string
	Place      Place
	// Attendant must be set for a request of [StandBy].
	Attendant Attendant
	// Stamp is zero for the requests that need none.
	Stamp Stamp
	// Caller must have an Approver and an Elicitor if it makes calls.
	Caller host.Caller
}

// Do sends a request and waits for its response.
func (c Client) Do(ctx context.Context, req Request) (Response, error) {
	conn, resp, err := c.Open(ctx, req)
	if conn != nil {
		_ = conn.Close()
	}
	return resp, err
}

// Any sends a request to the first worker that takes it, of those that are [Shareable].
func (c Client) Any(ctx context.Context, at layers.Places, req Request) (Response, error) {
	refusal := ErrAbsent
	for _, worker := range Shareable(at) {
		c.ConfigPath, c.Place = worker.ConfigPath, worker.Place
		resp, err := c.Do(ctx, req)
		if !IsUntaken(err) {
			return resp, err
		} else if errors.Is(refusal, ErrAbsent) {
			refusal = err
		}
	}
	return Response{}, refusal
}

// IsUntaken reports whether err is [ErrAbsent] or [ErrMismatch].
func IsUntaken(err error) bool { return errors.Is(err, ErrAbsent) || errors.Is(err, ErrMismatch) }

// IsListening reports whether a process has the client's socket open.
func (c Client) IsListening() bool {
	socket, err := c.dial()
	if err == nil {
		_ = socket.Close()
	}
	return err == nil
}

func (c Client) dial() (*net.UnixConn, error) {
	path, err := socketPath(c.ConfigPath, c.Place)
	if err != nil {
		return nil, err
	}
	return atAddress(path, func(a *net.UnixAddr) (*net.UnixConn, error) { return net.DialUnix("unix", nil, a) })
}

// Open is Do, except that it leaves the connection, unless that is nil, for the caller to close.
func (c Client) Open(ctx context.Context, req Request) (*Conn, Response, error) {
	socket, err := c.dial()
	if err != nil {
		return nil, Response{}, ErrAbsent
	}
	conn := newConn(socket)
	defer conn.closeWith(ctx)()
	var resp Response
	if err = c.introduce(conn, req); err == nil {
		resp, err = c.follow(ctx, conn, req)
	}
	if ctx.Err() != nil && errors.Is(err, host.ErrOutcomeUnknown) {
		err = fmt.Errorf("the call was cancelled, and %w", host.ErrOutcomeUnknown)
	} else if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return conn, resp, err
}

func (c Client) introduce(conn *Conn, req Request) error {
	var g greeting
	_ = conn.SetReadDeadline(time.Now().Add(openingTimeout))
	if conn.decoder.Decode(&g) != nil {
		return fmt.Errorf("%w: it does not answer, and may be starting or stopping", ErrMismatch)
	} else if g.Version != protocolVersion {
		return fmt.Errorf("%w: it is another version of Mooring; restart it", ErrMismatch)
	}
	_ = conn.SetReadDeadline(time.Time{})
	send(conn, opening{Request: req, Stamp: c.Stamp, Caller: c.Caller.Name, CanLogIn: c.Caller.Login != nil})
	return nil
}

func (c Client) follow(ctx context.Context, conn *Conn, req Request) (Response, error) {
	var asking sync.WaitGroup
	defer asking.Wait()
	withdraw := map[uint64]context.CancelFunc{}
	for {
		var e event
		err := conn.decoder.Decode(&e)
		switch {
		case err != nil && req.isCall():
			const text = "the worker went away, so the outcome is unknown and the call was not sent again"
			return Response{}, sdk.Tag(errors.New(text), host.ErrOutcomeUnknown)
		case err != nil:
			return Response{}, fmt.Errorf("%w: it went away", ErrMismatch)
		case e.Mismatch != "":
			return Response{}, sdk.Tag(errors.New(e.Mismatch), ErrMismatch)
		case e.Progress != nil && c.Caller.Progress != nil:
			c.Caller.Progress(*e.Progress)
		case e.Standby != nil:
			c.Attendant.Joined(*e.Standby)
		case e.Settled != nil:
			c.Attendant.Settled(*e.Settled)
		case e.Question != nil && c.Attendant != nil:
			c.Attendant.Asked(Waiting{e.Question, conn})
		case e.Question != nil:
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			withdraw[e.Question.ID] = cancel
			asking.Go(func() { send(conn, e.Question.put(ctx, c.Caller)) })
		case withdraw[e.Withdraw] != nil:
			withdraw[e.Withdraw]()
		case e.Outcome != nil:
			for i, err := range e.Outcome.Response.errors() {
				*err = e.Outcome.ServerErrors[i].unpack()
			}
			return e.Outcome.Response, e.Outcome.Err.unpack()
		}
	}
}

// put asks the question of whoever has run the command.
func (q *question) put(ctx context.Context, to host.Caller) answer {
	a := answer{ID: q.ID}
	var err error
	switch {
	case q.Approval != nil:
		a.Decision, err = to.Approver.Approve(ctx, *q.Approval)
	case q.Elicitation != nil:
		a.Answer, err = to.Elicitor.Elicit(ctx, *q.Elicitation)
	default:
		a.Text, err = q.Login.Ask(redact.NewContext(ctx, q), to.Login)
	}
	a.Err = pack(err)
	return a
}

// Named implements [redact.Masker] for the one text that a login UI masks.
func (q *question) Named(string) string { return q.ShownURL }

// Package session speaks MCP, of either era, over one connection to one server.
//
// A [Session] is made of parts, each of which uses only those before it: conn is the connection, posts sends
// what nobody waits for, calls counts the calls in flight, ledger knows what the server is working on, requests
// matches responses to requests, audience knows who listens, questions answers the server, and feed follows its lists.
package session

import (
	"context"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/plugin/wire"
	"github.com/mooring/mooring/sdk"
)

// A Session is a live connection. Its methods may be called concurrently.
type Session struct {
	conn      *conn
	posts     *posts
	calls     *calls
	ledger    *ledger
	requests  *requests
	audience  *audience
	questions *questions
	feed      *feed
}

func newSession(opts Options) *Session {
	if opts.Listeners == nil {
		opts.Listeners, opts.Notify = func() []Caller { return nil }, func(string, string) {}
	}
	if opts.Identity == nil {
		opts.Identity = protocol.Implementation()
	}
	s := &Session{conn: newConn(opts), calls: &calls{last: time.Now()}, ledger: newLedger()}
	s.posts = &posts{conn: s.conn, open: map[uint64]*time.Timer{}}
	s.requests = &requests{conn: s.conn, posts: s.posts, calls: s.calls, ledger: s.ledger}
	s.requests.exchanges = semaphore.NewWeighted(maxExchanges())
	s.audience = &audience{conn: s.conn, requests: s.requests, levelTurn: make(chan struct{}, 1)}
	s.questions = &questions{conn: s.conn, requests: s.requests, audience: s.audience}
	s.questions.asked = map[string]context.CancelFunc{}
	s.feed = &feed{conn: s.conn, requests: s.requests, changed: make(chan struct{}, 1)}
	return s
}

// Open connects and shakes hands. ctx bounds only that. login is nil if nobody
// can be asked to sign in. If the handshake fails it returns the session too,
// for the caller to close, since a stubborn child can make that slow.
func Open(ctx context.Context, opts Options, login sdk.LoginUI) (*Session, error) {
	s, opener := newSession(opts), Caller{Login: login}
	auth := &authorizer{conn: s.conn, ledger: s.ledger}
	auth.opener.Store(&request{ctx: ctx, caller: opener})
	dial := wire.Dial{
		Server: opts.Server, Settings: opts.Settings, MaxMessageBytes: opts.MaxMessageBytes, PipeSocket: opts.PipeSocket,
		Message: s.receive, Done: s.requests.done, Log: s.conn.log, Contact: s.conn.contact, Signer: opts.Signer,
	}
	if opts.Authorize != nil {
		dial.Authorize = auth.authorize
	}
	if opts.Observe != nil {
		dial.Observe = auth.observe
	}
	if err := s.conn.connect(ctx, dial, s.posts.drop); err != nil {
		return nil, err
	}
	auth.opener.Store(nil)

	if err := shakeHands(ctx, s.requests, opener); err != nil {
		if ctx.Err() != nil {
			err = s.conn.output.Explain(err, opts.Redactor)
		}
		return s, s.conn.explainStart(err)
	}
	s.feed.watch()
	s.audience.serveListeners()
	return s, nil
}

// Protocol returns the revision in use.
func (s *Session) Protocol() string { return s.conn.version() }

// Traits returns what the transport said of the connection.
func (s *Session) Traits() sdk.Traits { return s.conn.traits() }

// IgnoresAuth reports whether the entry has auth, for which the transport has never asked. s may be nil.
func (s *Session) IgnoresAuth() bool { return s != nil && s.conn.ignoresAuth() }

// Failures receives a failure that suggests that the session is no longer of use.
func (s *Session) Failures() <-chan error { return s.conn.failures }

// Ended is closed when the connection is over.
func (s *Session) Ended() <-chan struct{} { return s.conn.ended }

// Err says why the connection ended. It is valid once Ended is closed.
func (s *Session) Err() error { return s.conn.err }

// Retire makes new calls fail with [ErrStale]. The channel is closed when those
// in flight have finished.
func (s *Session) Retire() <-chan struct{} { return s.calls.retire() }

// Idle returns how long the session has been without a call, or zero if one is in flight.
func (s *Session) Idle() time.Duration { return s.calls.idle() }

// Busy reports whether a call in flight may be why the server is silent. It is not, once
// the server has given no sign for a call's whole timeout and waits for no answer from us.
func (s *Session) Busy() bool {
	return s.calls.idle() == 0 && (!s.requests.hasFallenSilent() || s.questions.areOpen())
}

// Close ends the connection, which fails the calls in flight, and waits.
func (s *Session) Close() {
	s.calls.retire()
	s.conn.close()
}

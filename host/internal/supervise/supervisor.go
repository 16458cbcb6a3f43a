// Package supervise keeps one server connected. Its state machine is:
//
//	idle ──call──▶ connecting ──▶ ready ──lost──▶ connecting
//	                   │            └──idle_timeout──▶ idle
//	                   ▼
//	        failed or login_required ──retry succeeds──▶ ready
package supervise

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/hashicorp/go-hclog"

	"github.com/mooring/mooring/host/internal/catalog"
	"github.com/mooring/mooring/host/internal/clock"
	"github.com/mooring/mooring/host/internal/resolve"
	"github.com/mooring/mooring/host/internal/session"
	"github.com/mooring/mooring/sdk"
)

// State is where a server is in its life.
type State string

// The states.
const (
	Idle          State = "idle"
	Connecting    State = "connecting"
	Ready         State = "ready"
	Failed        State = "failed"
	LoginRequired State = "login_required"
)

const (
	// minRetry is the least time between two attempts that fail.
	minRetry = time.Second
	// stable is how long a session must last for its loss to be met without delay.
	stable = 5 * time.Second
)

// ErrStopped means that the supervisor takes no more calls.
var ErrStopped = errors.New("the server was stopped")

// Connection is an open session, and how it came about.
type Connection struct {
	Session   *session.Session
	Transport string
	// Digest is that of all that was resolved to open it.
	Digest resolve.Digest
}

// Status is a server's state at one moment. It is never changed.
type Status struct {
	State State
	// Err is why it failed or, while it is connecting, why the last session was lost.
	Err error
	// Connection is the latest one, which is of use only if the state is Ready.
	Connection
	// Listing is the latest one, and outlasts the session that made it.
	Listing     *catalog.Listing
	ConnectTime time.Duration

	// retryAt is the soonest that a failed server may be tried again.
	retryAt time.Time
	// interactive means that the attempt that failed could ask a person.
	interactive bool
	superseded  chan struct{}
}

// Options describe a server to its supervisor.
type Options struct {
	// Connect opens a session. It passes sessions that failed to discard.
	Connect        func(ctx context.Context, login sdk.LoginUI, discard func(*session.Session)) (Connection, error)
	ConnectTimeout time.Duration
	// IdleTimeout of zero keeps the server running.
	IdleTimeout time.Duration
	// Known is what the server last listed, if anything. Lazy then leaves it idle until it is called.
	Known *catalog.Listing
	Lazy  bool
	// Login serves the first attempt. Later ones ask only a caller who is waiting.
	Login sdk.LoginUI
	// Predecessors are given time to stop first. See [Supervisor.Exit].
	Predecessors []<-chan struct{}
	// Intern, if set, may return an equal listing in place of a new one.
	Intern func(*catalog.Listing) *catalog.Listing
	// Notify is called with each status, in order and before any caller can act on it.
	Notify func(*Status)
	// Unchanged, if set, is called when the server has announced a change that its tools do not show.
	Unchanged func()
	Log       hclog.Logger
}

// A Supervisor owns one server's sessions.
type Supervisor struct {
	opts   Options
	status atomic.Pointer[Status]
	// demand carries the login UI, or nil, of a caller who is waiting.
	demand  chan sdk.LoginUI
	refresh refresh

	// running ends the state machine, and life also ends the calls in flight.
	running, life context.Context
	stop          context.CancelFunc
	closing       sync.WaitGroup
	done          chan struct{}
}

// New returns a supervisor that does nothing until Run. When ctx ends, it closes
// its session at once.
func New(ctx context.Context, opts Options) *Supervisor {
	s := &Supervisor{opts: opts, demand: make(chan sdk.LoginUI, 1), life: ctx, done: make(chan struct{})}
	s.running, s.stop = context.WithCancel(ctx)
	first := &Status{State: Connecting, Listing: opts.Known, superseded: make(chan struct{})}
	if opts.Known != nil && opts.Lazy {
		first.State = Idle
	}
	s.status.Store(first)
	return s
}

// Status returns the current status.
func (s *Supervisor) Status() *Status { return s.status.Load() }

// Drain takes no more calls, and stops the server once those in flight have finished.
func (s *Supervisor) Drain() { s.stop() }

// Exit returns what is closed when the server has stopped, since it may hold a port or a lock that
// its successor needs. It is nil if the server is busy with calls, and so not worth waiting for.
func (s *Supervisor) Exit() <-chan struct{} {
	if last := s.Status().Session; last != nil && last.Idle() == 0 {
		return nil
	}
	return s.done
}

// awaitStop is bounded, since a session also waits for its callers' prompts to end.
func awaitStop(stopped <-chan struct{}) {
	select {
	case <-stopped:
	case <-time.After(stable):
	}
}

// Run drives the state machine, and returns when every session is closed.
func (s *Supervisor) Run() {
	defer close(s.done)
	defer s.closing.Wait()
	for _, stopped := range s.opts.Predecessors {
		if stopped != nil {
			awaitStop(stopped)
		}
	}
	delays := &backoff.ExponentialBackOff{
		InitialInterval: 100 * time.Millisecond, Multiplier: 2, RandomizationFactor: 0.2, MaxInterval: 30 * time.Second,
	}
	login := s.opts.Login
	for s.running.Err() == nil {
		if s.Status().State == Idle {
			select {
			case login = <-s.demand:
			case <-s.running.Done():
				return
			}
			s.publish(func(st *Status) { st.State = Connecting })
		}
		current, err := s.connect(login)
		if err != nil {
			login = s.fail(err, login != nil, delays.NextBackOff())
			continue
		}
		opened := time.Now()
		err = s.serve(current)
		drained := current.Retire()
		s.publish(func(st *Status) {
			if st.State, st.Err = Connecting, err; err == nil {
				st.State = Idle
			}
		})
		closed := s.close(current, drained)
		login = nil
		switch {
		case session.RetryAfter(err) > 0: // Calls would wait all that time for a server that is connecting.
			login = s.fail(err, false, delays.NextBackOff())
		case err == nil || time.Since(opened) > stable:
			delays.Reset()
		default:
			login = s.wait(delays.NextBackOff(), delays.InitialInterval)
		}
		select {
		case <-drained: // As in Exit.
			awaitStop(closed)
		default:
		}
	}
}

// connect returns the new session, which a supervisor that was stopped meanwhile has not published.
func (s *Supervisor) connect(login sdk.LoginUI) (*session.Session, error) {
	began := time.Now()
	ctx, cancel := s.bounded(s.running)
	defer cancel()
	discard := func(failed *session.Session) { s.close(failed, failed.Retire()) }
	connection, err := s.opts.Connect(ctx, login, discard)
	if err != nil {
		return nil, err
	}
	listing, err := s.list(s.running, connection.Session, login)
	if err != nil {
		discard(connection.Session)
		return nil, err
	}
	s.publish(func(st *Status) {
		*st = Status{State: Ready, Connection: connection, Listing: listing, ConnectTime: time.Since(began)}
	})
	select {
	case <-s.demand: // It is met.
	default:
	}
	return connection.Session, nil
}

func (s *Supervisor) bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	return clock.WithTimeout(ctx, clock.Timeout{Setting: "connect_timeout", After: s.opts.ConnectTimeout})
}

// list returns the listing of the current status if nothing has changed.
func (s *Supervisor) list(ctx context.Context, current *session.Session, login sdk.LoginUI) (*catalog.Listing, error) {
	ctx, cancel := s.bounded(ctx)
	defer cancel()
	listing, err := current.List(ctx, login)
	if known := s.Status().Listing; err == nil && listing.Equal(known) {
		return known, nil
	} else if err == nil && s.opts.Intern != nil {
		return s.opts.Intern(listing), nil
	}
	return listing, err
}

// fail reports a failed attempt, and waits for the time of the next.
func (s *Supervisor) fail(err error, interactive bool, delay time.Duration) sdk.LoginUI {
	if s.running.Err() != nil {
		return nil
	}
	select {
	case <-s.demand: // Its caller gets this failure.
	default:
	}
	least := max(minRetry, session.RetryAfter(err))
	s.publish(func(st *Status) {
		st.State, st.Err, st.retryAt, st.interactive = Failed, err, time.Now().Add(least), interactive
		if errors.Is(err, sdk.ErrLoginRequired) {
			st.State = LoginRequired
		}
	})
	return s.wait(delay, least)
}

// wait sleeps for delay, which a waiting caller can shorten to least.
func (s *Supervisor) wait(delay, least time.Duration) (login sdk.LoginUI) {
	began := time.Now()
	timer := time.NewTimer(max(delay, least))
	defer timer.Stop()
	for {
		select {
		case ui := <-s.demand:
			if ui != nil {
				login = ui
			}
			timer.Reset(least - time.Since(began))
		case <-timer.C:
			return login
		case <-s.running.Done():
			return nil
		}
	}
}

// close closes a session in the background, once it is drained.
func (s *Supervisor) close(old *session.Session, drained <-chan struct{}) <-chan struct{} {
	closed := make(chan struct{})
	s.closing.Go(func() {
		defer close(closed)
		select {
		case <-drained:
		case <-s.life.Done():
		}
		old.Close()
	})
	return closed
}

// publish is called from Run's goroutine, or from one that it waits for meanwhile.
func (s *Supervisor) publish(change func(*Status)) {
	if s.running.Err() != nil {
		return
	}
	old := s.Status()
	next := *old
	change(&next)
	next.superseded = make(chan struct{})
	s.opts.Notify(&next)
	s.status.Store(&next)
	close(old.superseded)
}

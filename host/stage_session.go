package host

import (
	"context"
	"errors"

	"github.com/mooring/mooring/host/internal/failure"
	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/host/internal/guard"
	"github.com/mooring/mooring/host/internal/request"
	"github.com/mooring/mooring/host/internal/supervise"
)

// sessionStage starts the request's instance if it must, keeps it running, and finds the session to send on.
type sessionStage struct{ guard *guard.Guard }

func (stage sessionStage) Check(r *request.Request, s *fleet.Status) (request.Wait, error) {
	running, err := s.Use()
	if errors.Is(err, supervise.ErrStopped) {
		return request.LookAgain, nil
	} else if err != nil {
		return func(context.Context) error { return stage.unavailable(r, s, err) }, nil
	}
	r.Hold(s.Instance)

	settled, supervisor := &r.Settled, running.Supervisor()
	if supervisor != s.Supervisor() { // The earlier stages have not seen the instance as it runs.
		return request.LookAgain, nil
	}
	if ready := supervisor.Ready(settled.Stale); ready != nil && ready == s.Health.Session {
		settled.Session, settled.Supervisor = ready, supervisor
	}
	if settled.Session != nil && settled.Supervisor == supervisor {
		return nil, nil
	}
	return func(ctx context.Context) error { return stage.await(ctx, r, s) }, nil
}

func (stage sessionStage) await(ctx context.Context, r *request.Request, s *fleet.Status) error {
	current, err := s.Supervisor().Acquire(ctx, r.Who.LoginTo(s), r.Settled.Stale)
	if err != nil && !errors.Is(err, supervise.ErrStopped) {
		return stage.unavailable(r, s, err)
	}
	r.Settled.Session, r.Settled.Supervisor = current, s.Supervisor()
	return nil
}

// unavailable marks the server's labels, since the error may quote the server. That may wait for the store.
func (stage sessionStage) unavailable(r *request.Request, s *fleet.Status, err error) error {
	stage.guard.MarkLabels(r, s)
	return failure.Unavailable(r.Server, stage.guard.Dialer.Redactor.For(r.Who.Subject()).Error(err))
}

package fleet

import (
	"time"

	"github.com/mooring/mooring/host/internal/catalog"
	"github.com/mooring/mooring/host/internal/lists"
	"github.com/mooring/mooring/host/internal/supervise"
)

// Reset has the instance forget what it has listed and linked, and gives it a new session if it is running.
func (in *Instance) Reset() {
	in.locked(func(was *Status) {
		s := *was
		s.listed, s.Holdings, in.reset = s.entry.blank.listed, lists.NewHoldings(), true
		if was.supervisor != nil {
			in.relaunch(&s)
			return
		}
		s.tried = false
		in.replace(&s)
	})
}

// restartIf gives a running instance a new session, whose tools arrive in an epoch.
func (in *Instance) restartIf(wanted func(*Status) bool, arrival catalog.Epoch) {
	in.locked(func(was *Status) {
		if was.supervisor != nil && wanted(was) {
			s := *was
			s.startedIn = arrival
			in.relaunch(&s)
		}
	})
}

// startIf decides under the mutex, so that a start by somebody else shows in the snapshots that follow.
func (in *Instance) startIf(wanted func(*Status) bool) {
	in.locked(func(s *Status) {
		if s.supervisor == nil && wanted(s) {
			_ = in.start(s) // Its status has the error.
		}
	})
}

// The methods below are called under the group's mutex.

// start launches a scoped instance, if there is room for it.
func (in *Instance) start(was *Status) error {
	g := in.group
	switch {
	case in.refusal != nil:
		return in.refusal
	case in.session != nil && in.session.ended.Load():
		return errSessionEnded
	case g.entry() == nil:
		return supervise.ErrStopped
	}
	s := *was
	exits, err := g.makeRoom(s.Config.MaxInstances)
	if err != nil {
		g.refused[in] = true
		s.Health, s.tried = &supervise.Status{State: supervise.Failed, Err: err}, false
		in.replace(&s)
		return err
	}
	in.launch(&s, append(exits, in.exit)...)
	return nil
}

// relaunch replaces the supervisor of s. The calls in flight finish on the old one.
func (in *Instance) relaunch(s *Status) {
	old := s.supervisor
	in.launch(s, old.Exit())
	old.Drain()
}

// launch gives s a running supervisor, and makes it the latest status. The supervisor first
// gives its predecessors time to stop.
func (in *Instance) launch(s *Status, predecessors ...<-chan struct{}) {
	f := in.group.fleet
	opts := f.supervision(s)
	opts.Predecessors = predecessors
	if in.reset {
		opts.Login = nil
	}
	if opts.Known != nil && opts.Known != s.Listing { // It is from the cache.
		s.listed = s.entry.list(opts.Known, s.listed, false, s.startedIn)
	}
	s.supervisor = f.newSupervisor(s, opts)
	s.Health = s.supervisor.Status()
	s.starting, s.tried, s.outdated = s.Health.State == supervise.Connecting, true, false
	switch {
	case in.isShared():
		s.awaitedUntil = f.listsWaitUntil
	case s.Config.Optional && f.opts.StartWait > 0:
		s.awaitedUntil = time.Now().Add(f.opts.StartWait)
	default:
		s.awaitedUntil = time.Time{}
	}
	in.group.started[in] = true
	in.replace(s)
	f.opts.Life.Go(s.supervisor.Run)
}

// stop lets the calls in flight finish.
func (in *Instance) stop() {
	s := *in.latest.Load()
	if s.supervisor == nil {
		return
	}
	s.supervisor.Drain()
	in.exit = s.supervisor.Exit()
	delete(in.group.started, in)
	last := s.Health
	s.Health = &supervise.Status{State: supervise.Idle, Connection: supervise.Connection{Transport: last.Transport}}
	if s.Listing == nil && last.Err != nil { // The failure is why it has no tools.
		s.Health.State, s.Health.Err = last.State, last.Err
	}
	s.supervisor, s.starting = nil, false
	if in.isShared() { // Its entry is gone, so there is nothing to report on, and nothing to keep.
		in.detach(s.Config)
		return
	}
	in.replace(&s)
}

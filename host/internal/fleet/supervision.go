package fleet

import (
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/catalog"
	"github.com/mooring/mooring/host/internal/dial"
	"github.com/mooring/mooring/host/internal/resolve"
	"github.com/mooring/mooring/host/internal/session"
	"github.com/mooring/mooring/host/internal/supervise"
	"github.com/mooring/mooring/internal/mcp/protocol"
)

// supervision returns the options for a new supervisor of s, all but its Notify.
func (f *Fleet) supervision(s *Status) supervise.Options {
	in := s.Instance
	opts := supervise.Options{
		Connect:        f.dialer(s).Connect,
		ConnectTimeout: s.Config.ConnectTimeout,
		Unchanged:      func() { f.announce(in, protocol.ToolsChanged) },
		Log:            f.Log(s),
	}
	if own := f.opts.Own.Subject; s.Config.Scope != config.ScopeUser || in.key.Subject == own {
		opts.Login = s.LoginOf(own, f.opts.Login)
	}
	if !s.outdated {
		opts.Known = s.Listing
	}
	if !in.isShared() {
		opts.Intern = func(listing *catalog.Listing) *catalog.Listing { return in.latest.Load().entry.intern(listing) }
		return opts
	}
	opts.IdleTimeout = s.Config.IdleTimeout
	if opts.Known == nil {
		opts.Known, opts.Lazy = f.cachedListing(s), s.Config.Lazy
	}
	return opts
}

// dialer returns what opens the sessions of s. It outlives s, and so refers only to the instance.
func (f *Fleet) dialer(s *Status) *dial.Server {
	in := s.Instance
	return &dial.Server{
		Dialer:       f.opts.Dialer,
		Entry:        in.target(s.Config),
		Resolver:     func() *resolve.Resolver { return f.Current().Resolver },
		InProcess:    f.opts.InProcess[s.Config.Name],
		Capabilities: s.Capabilities(),
		Roots:        s.ownRoots(),
		Log:          f.Log(s),
		Listeners:    func() []session.Caller { return f.listeners(in) },
		Notify:       func(method, uri string) { f.notify(in, method, uri) },
	}
}

// newSupervisor returns one that is not yet running. Each status that it publishes reaches the instance and the cache.
func (f *Fleet) newSupervisor(s *Status, opts supervise.Options) (supervisor *supervise.Supervisor) {
	in, lazy, file := s.Instance, s.Config.Lazy, f.cacheOf(s)
	saved, log := opts.Known, opts.Log
	opts.Notify = func(health *supervise.Status) {
		if file != nil && health.Listing != saved {
			saved = health.Listing
			if err := file.Save(saved, f.opts.Dialer.Redactor); err != nil && lazy {
				log.Warn("its tools could not be cached", "error", err)
			}
		}
		f.observe(in, supervisor, health)
	}
	supervisor = supervise.New(f.opts.Life.Context, opts)
	return supervisor
}

// observe takes in what a supervisor has published. One that has been replaced is ignored.
func (f *Fleet) observe(in *Instance, from *supervise.Supervisor, health *supervise.Status) {
	for {
		was := in.Now()
		if was == nil || was.supervisor != from {
			return
		}
		s := *was
		s.Health, s.starting = health, was.starting && health.State == supervise.Connecting
		s.listed = f.listedAfter(was, health)
		if in.compareAndReplace(was, &s) {
			f.logChange(was, &s)
			if health.Session != was.Health.Session {
				f.reconnected(&s)
			}
			return
		}
	}
}

// listedAfter returns the tools that a server has once its supervisor has published a new status.
func (f *Fleet) listedAfter(was *Status, health *supervise.Status) listed {
	listing, offersSignIn := health.Listing, was.Catalog.OffersSignIn
	if listing == nil && health.State == supervise.Connecting {
		listing = was.Listing
	}
	if health.State == supervise.LoginRequired {
		offersSignIn = was.Config.Scope == config.ScopeUser
	} else if health.State == supervise.Ready && health.Session != was.Health.Session {
		offersSignIn = false
	}
	if listing == was.Listing && offersSignIn == was.Catalog.OffersSignIn {
		return was.listed
	}
	arrival := was.startedIn
	if !was.starting {
		arrival = f.NextEpoch()
	}
	return was.entry.list(listing, was.listed, offersSignIn, arrival)
}

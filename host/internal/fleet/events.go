package fleet

import (
	"github.com/hashicorp/go-hclog"

	"github.com/mooring/mooring/host/internal/session"
	"github.com/mooring/mooring/internal/mcp/protocol"
)

// notify takes a server's word of a change. It does not block.
func (f *Fleet) notify(in *Instance, method, uri string) {
	if method == protocol.ResourceUpdated {
		if updated := f.opts.Events.Updated; updated != nil {
			updated(in, uri)
		}
	} else if s := in.Now(); s != nil {
		s.Holdings.Outdate(method)
		f.announce(in, method)
	}
}

// reconnected outdates the lists of a server that has a new session.
func (f *Fleet) reconnected(s *Status) {
	for _, notification := range []string{protocol.ResourcesChanged, protocol.PromptsChanged} {
		if s.Holdings.Outdate(notification) {
			f.announce(s.Instance, notification)
		}
	}
}

func (f *Fleet) announce(in *Instance, notification string) {
	if announced := f.opts.Events.Announced; announced != nil {
		announced(in, notification)
	}
}

func (f *Fleet) listeners(in *Instance) []session.Caller {
	if listeners := f.opts.Events.Listeners; listeners != nil {
		return listeners(in)
	}
	return nil
}

// Log returns the logger for what concerns one instance.
func (f *Fleet) Log(s *Status) hclog.Logger {
	switch log, key := f.opts.Dialer.Log, s.Key(); {
	case key.Project != "":
		return log.With("server", s.Config.Name, "project", key.Project)
	case key.Subject != "":
		// The names are added after the person's keys have been masked, so that no key can hide them.
		return f.opts.Dialer.Redactor.For(key.Subject).Logger(log.With("server", s.Config.Name, "subject", key.Subject))
	default:
		return log.With("server", s.Config.Name)
	}
}

// logChange takes nil as was for a server that has just been added.
func (f *Fleet) logChange(was, s *Status) {
	log := f.Log(s)
	if was == nil || was.Health.State != s.Health.State {
		if s.Health.Err != nil {
			log.Warn(string(s.Health.State), "error", s.Health.Err)
		} else {
			log.Debug(string(s.Health.State))
		}
		if s.ignoresAuth() {
			log.Warn(s.unusedAuthWarning())
		}
	}
	if was == nil || was.Catalog != s.Catalog {
		for _, warning := range s.Catalog.Warnings {
			log.Warn(warning)
		}
	}
}

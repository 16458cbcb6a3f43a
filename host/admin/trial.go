package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/catalog"
	"github.com/mooring/mooring/host/internal/failure"
	"github.com/mooring/mooring/host/internal/registry"
	"github.com/mooring/mooring/internal/state/lockfile"
)

// A Trial is what one server lists when it runs its locked package.
type Trial struct {
	// Tools maps the server's own name for each tool that its entry keeps to a hash of the definition.
	Tools map[string]string
	// WhyUnlockable is set if the server is started by npx or uvx, and its package cannot be locked.
	WhyUnlockable string

	subject subject
	pin     packagePin
}

// Try starts one server of cfg, and lists its tools. If npx or uvx starts the server, Try first locks its package in
// memory, as [LockPackages] would. It changes no lock. A server that fails gives [host.ErrUnavailable].
func Try(ctx context.Context, cfg *config.Config, server string, opts host.Options) (*Trial, error) {
	sub, err := subjectOf(cfg, server, opts)
	if err != nil {
		return nil, err
	}
	t := &Trial{Tools: map[string]string{}, subject: sub}
	err = sub.inSurvey(func(s *survey) (err error) {
		if t.pin, err = s.pinPackage(ctx, sub.entry, sub.lock.Package(server), false); err != nil {
			return err
		}
		tools, err := sub.list(ctx, s, t.pin)
		for name, pin := range pinsOf(tools) {
			t.Tools[name] = fmt.Sprint(pin)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	t.WhyUnlockable = t.pin.whyUnlockable
	return t, nil
}

// Commit writes the package that was tried to the lock of the layer that defines the server, and changes no other
// pin. A lock that it begins holds no tool back. It writes nothing if the lock has that package, or there is none.
func (t *Trial) Commit() error {
	name := t.subject.entry.Name
	if t.pin.tree == t.subject.lock.Package(name) {
		return nil
	}
	return amendLock(t.subject.lockPath, func(lock *lockfile.Lock) { t.pin.recordIn(lock, name) })
}

// A subject is one server that is started by itself.
type subject struct {
	entry   config.Server
	plugins registry.Registry
	opts    host.Options
	// lock is that of the layer which defines the server. It may be nil.
	lock     *lockfile.Lock
	lockPath string
}

func subjectOf(cfg *config.Config, server string, opts host.Options) (sub subject, err error) {
	if cfg == nil {
		return sub, failure.ErrNilConfig
	}
	at := slices.IndexFunc(cfg.Servers, func(s config.Server) bool { return s.Name == server })
	switch {
	case at < 0:
		return sub, failure.NotFound(fmt.Sprintf("there is no server %q", server))
	case cfg.Servers[at].Err != nil:
		return sub, failure.Of(server, cfg.Servers[at].Err)
	case cfg.Servers[at].Disabled:
		return sub, failure.Unavailable(server, errors.New("it is disabled"))
	}
	sub.entry, sub.opts = cfg.Servers[at], opts
	sub.opts.Servers = func(s *config.Server) bool { return s.Name == server }
	if sub.lockPath, sub.lock, err = readLock(cfg.OfLayer(cmp.Or(sub.entry.Layer, cfg.Path))); err != nil {
		return sub, err
	}
	plugins, err := registry.Read(cfg, opts.Plugins)
	if err == nil {
		sub.plugins = *plugins
	}
	return sub, err
}

// inSurvey ends whatever use has started, and makes its error fit to show.
func (sub subject) inSurvey(use func(*survey) error) error {
	s, err := newSurvey(sub.plugins, sub.opts)
	if err != nil {
		return err
	}
	defer s.close()
	if err := use(s); err != nil {
		return failure.Public(failure.Unavailable(sub.entry.Name, err), s.redactor)
	}
	return nil
}

// list starts the server from a pin. It can be called once for a survey.
func (sub subject) list(ctx context.Context, s *survey, pin packagePin) (map[string]catalog.Definition, error) {
	lock := lockfile.New()
	pin.recordIn(lock, sub.entry.Name)
	if err := s.start(ctx, lock); err != nil {
		return nil, err
	}
	return toolsOf(s.view.Server(sub.entry.Name))
}

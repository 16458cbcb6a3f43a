package admin

import (
	"cmp"
	"context"
	"maps"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/content"
	"github.com/mooring/mooring/host/internal/dial"
	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/host/internal/inprocess"
	"github.com/mooring/mooring/host/internal/input"
	"github.com/mooring/mooring/host/internal/registry"
	"github.com/mooring/mooring/host/internal/request"
	"github.com/mooring/mooring/host/internal/resolve"
	"github.com/mooring/mooring/host/internal/session"
	"github.com/mooring/mooring/internal/async"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/secret/redact"
	"github.com/mooring/mooring/internal/state/lockfile"
	"github.com/mooring/mooring/internal/text/printable"
)

// A survey is a config's servers, started only to see what they offer. No call is made, so it has no guard.
type survey struct {
	fleet    *fleet.Fleet
	view     *fleet.View
	lists    content.Lists
	redactor *redact.Redactor
	dialer   *dial.Dialer
	resolver *resolve.Resolver
	// accepts limits the survey to some of the config's servers. It may be nil.
	accepts func(*config.Server) bool
	close   func()
}

// newSurvey starts no server yet.
func newSurvey(plugins registry.Registry, opts host.Options) (_ *survey, err error) {
	inProcess := inprocess.ServersOf(opts.InProcess)
	if plugins.Config, err = inProcess.Apply(plugins.Config); err != nil {
		return nil, err
	}
	if err := cmp.Or(plugins.Config.Validate(), dial.CheckNotPlugin()); err != nil {
		return nil, err
	}
	life := async.NewLife()
	dialer, closeDialer := dial.New(opts.Logger, opts.Identity, opts.StateDir)
	dialer.Packages.IsTrial = true
	// A server may list more tools for a client with roots, and the lock has to cover that client.
	own := fleet.Viewer{Subject: opts.Caller.Subject, Project: opts.Caller.Project, ProjectIsRoot: true}
	own.Session, own.SessionFolder = sessionWithRoots(opts.Caller), own.Project
	f := fleet.New(fleet.Options{
		Life: life, Dialer: dialer, InProcess: inProcess, Own: own, Login: opts.Caller.Login, Eager: true,
		Events: fleet.Events{Listeners: givingRoots(opts.Caller)},
	})
	s := &survey{fleet: f, view: f.NewView(fleet.Selection{}, own), redactor: dialer.Redactor}
	s.dialer, s.resolver, s.accepts = dialer, dialer.NewResolver(&plugins, opts.LookupEnv), opts.Servers
	s.close = func() {
		life.End()
		f.Close()
		closeDialer()
	}
	library := &content.Library{Life: life, Fleet: f, Redactor: dialer.Redactor, Listeners: new(content.Listeners)}
	s.lists = library.For(request.Identity{Run: &request.Run{ID: 1, View: s.view}, Login: opts.Caller.Login})
	return s, nil
}

// sessionWithRoots offers a server every capability that its entry allows, also if the caller has no root.
func sessionWithRoots(c host.Caller) *fleet.Session {
	if c.Roots == nil {
		c.Roots = func(context.Context) ([]*mcp.Root, error) { return nil, nil }
	}
	return fleet.NewSession(fleet.SessionOptions{Roots: c.Roots})
}

// givingRoots has the caller answer a server that asks for roots while it starts or lists.
func givingRoots(c host.Caller) func(*fleet.Instance) []session.Caller {
	if c.Roots == nil {
		return nil
	}
	return func(in *fleet.Instance) []session.Caller {
		answer := func(ctx context.Context, _ session.Question) (rawjson.Object, error) {
			s := in.Now()
			if s == nil || !s.OffersRoots() {
				return nil, input.RootsNotOffered()
			}
			return input.AskRoots(ctx, s.Config.Elicitation.Timeout, c.Roots)
		}
		return []session.Caller{{Name: c.Name, Person: c.Subject, Answer: answer}}
	}
}

// start returns when each server is ready or has failed. A server runs its package in the lock given, whatever the
// lock on disk has. No lock holds back what the servers list.
func (s *survey) start(ctx context.Context, lock *lockfile.Lock) error {
	s.resolver.Registry.Packages = map[string]*lockfile.Package{}
	maps.Copy(s.resolver.Registry.Packages, lock.Packages)
	reload, err := s.fleet.Prepare(ctx, fleet.Next{Resolver: s.resolver, Accepts: s.accepts})
	if err != nil {
		return err
	}
	changes, err := reload.Commit(func() {})
	if err != nil {
		return err
	}
	return s.view.AwaitChanged(ctx, changes)
}

// shown makes lines about the servers fit to print.
func (s *survey) shown(lines []string) (shown []string) {
	for _, line := range lines {
		shown = append(shown, printable.Text(s.redactor.Named(line)))
	}
	return shown
}

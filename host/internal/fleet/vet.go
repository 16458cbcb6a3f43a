package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/failure"
	"github.com/mooring/mooring/host/internal/resolve"
	"github.com/mooring/mooring/host/internal/session"
	"github.com/mooring/mooring/host/internal/supervise"
	"github.com/mooring/mooring/internal/plugin/launch"
	"github.com/mooring/mooring/sdk"
)

// vet fails if the reload would put something that cannot work in the place of something that does.
// What is new, or has failed already, is not vetted: it can only fail by itself.
func (r *Reload) vet(ctx context.Context, old *Generation) error {
	err := r.vetPlugins(ctx, old)
	if err == nil {
		err = r.vetServers(ctx, old)
	}
	if err != nil {
		return failure.Public(sdk.Tag(err, failure.ErrUnavailable), r.fleet.opts.Dialer.Redactor)
	}
	return nil
}

// vetPlugins starts each plugin whose file or pin has changed, whether or not a server is using it now.
func (r *Reload) vetPlugins(ctx context.Context, old *Generation) error {
	resolver := r.Next.Resolver
	r.Next.plugins = map[string]string{}
	for _, use := range resolver.Registry.Uses() {
		name := use.Block.Plugin
		if use.Server != "" && r.Next.Entry(use.Server) == nil {
			continue
		}
		spec, err := resolver.Registry.Runnable(name)
		if err == nil {
			r.Next.plugins[name] = binaryOf(spec)
		}
		if was := old.plugins[name]; was == "" || was == r.Next.plugins[name] || spec.Bundled {
			continue
		}
		if err == nil {
			spec, err = resolver.BeginFetching(ctx).WithEnv(spec)
		}
		plugin, err := r.fleet.opts.Dialer.Start(ctx, use.Kind, resolve.Plugin{Use: use.Block, Spec: spec, Err: err})
		if err != nil {
			return err
		}
		plugin.Release()
	}
	return nil
}

// binaryOf tells a plugin's program from any other. It is "" if the file is missing, and nothing pins it.
func binaryOf(spec launch.Spec) string {
	if !spec.Bundled && spec.SHA256+spec.Build == "" {
		return ""
	}
	return fmt.Sprintf("%q %q %q", spec.Path, spec.SHA256, spec.Build)
}

func (r *Reload) vetServers(ctx context.Context, old *Generation) error {
	failures := make([]error, len(r.Next.Entries))
	var vetting sync.WaitGroup
	for i, e := range r.Next.Entries {
		if was := old.Entry(e.Config.Name); was != nil && was.isUsable() && e.isUsable() {
			vetting.Go(func() { failures[i] = r.vetServer(ctx, was, e) })
		}
	}
	vetting.Wait()
	return errors.Join(failures...)
}

// vetServer tries the next config for one of the entry's ready instances that it would restart.
func (r *Reload) vetServer(ctx context.Context, was, e *Entry) error {
	isEdited := was.connection != e.connection
	if isEdited && e.Config.Scope == config.ScopeSession { // The edit may be for clients that have other variables.
		return nil
	}
	running := was.group.running()
	i := slices.IndexFunc(running, func(in *Instance) bool {
		s := in.now()
		return s.Health.State == supervise.Ready && (isEdited || r.needsRestart(s))
	})
	if i < 0 {
		return nil
	}
	server := r.fleet.dialer(running[i].now())
	server.Entry = running[i].target(&e.Config)
	server.Resolver = func() *resolve.Resolver { return r.Next.Resolver }
	server.Listeners, server.Notify = func() []session.Caller { return nil }, func(string, string) {}
	// A second child could find its port or its lock taken, and an edit may name an endpoint that is yet to come up.
	check := server.TrySession
	if isEdited || e.Config.URL.IsZero() {
		check = server.StartPlugins
	}
	if err := check(ctx); err != nil && !errors.Is(err, resolve.ErrNoPersonalKey) {
		return failure.Public(failure.Of(e.Config.Name, err), r.fleet.opts.Dialer.Redactor.For(server.Entry.Subject))
	}
	return nil
}

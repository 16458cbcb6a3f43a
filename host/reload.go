package host

import (
	"cmp"
	"context"
	"time"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/failure"
	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/host/internal/guard"
	"github.com/mooring/mooring/host/internal/inprocess"
	"github.com/mooring/mooring/host/internal/registry"
	"github.com/mooring/mooring/internal/state/audit"
)

// Changes says what a reload did with each server, by name. A disabled server
// counts as absent.
type Changes struct {
	Added   []string `json:"added"`
	Removed []string `json:"removed"`
	// Restarted servers had failed, or are now reached in another way.
	Restarted []string `json:"restarted"`
	// Updated servers kept their sessions, under a changed entry.
	Updated   []string `json:"updated"`
	Unchanged []string `json:"unchanged"`
	// OldSecrets has those of them that go on with the secrets that they had, since a store has failed.
	OldSecrets []string `json:"old_secrets,omitempty"`
}

// Reload puts cfg and its lock in force, and returns when the servers that it
// started are ready or have failed. Calls in flight finish, and no new call
// reaches a tool that cfg removes. A running server whose secret, certificate or
// plugin has changed gets a new session. Nothing changes if cfg is invalid, or if
// such a replacement cannot work. If ctx ends, only the waiting does, unless cfg's references have taken more than a
// second and are still not resolved. Do not change cfg afterwards.
func (h *Host) Reload(ctx context.Context, cfg *config.Config) (Changes, error) {
	preparing, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	defer cancel(nil)
	followCtx := func() { context.AfterFunc(ctx, func() { cancel(context.Cause(ctx)) }) }
	defer time.AfterFunc(time.Second, followCtx).Stop()
	commit, err := h.PrepareReload(preparing, cfg)
	if err != nil {
		return Changes{}, err
	}
	return h.commitAndWait(ctx, commit)
}

// PrepareReload does all of [Host.Reload] that can fail, and changes nothing. commit,
// called at most once, does the rest. It waits for no server, and fails only after Close.
func (h *Host) PrepareReload(ctx context.Context, cfg *config.Config) (commit func() (Changes, error), _ error) {
	return h.prepare(ctx, cfg, true)
}

// PrepareEdit is [Host.PrepareReload] for a program that follows edits by itself. It leaves running servers
// their secrets, since a store may prompt a person, or give a new value each time.
func (h *Host) PrepareEdit(ctx context.Context, cfg *config.Config) (commit func() (Changes, error), _ error) {
	return h.prepare(ctx, cfg, false)
}

func (h *Host) prepare(ctx context.Context, cfg *config.Config, asksStores bool) (func() (Changes, error), error) {
	if cfg == nil {
		return nil, failure.ErrNilConfig
	}
	cfg, err := inprocess.ServersOf(h.opts.InProcess).Apply(cfg)
	if err != nil {
		return nil, err
	}
	known, err := registry.Read(cfg, h.opts.Plugins)
	if err = cmp.Or(err, cfg.Validate()); err != nil {
		return nil, err
	}
	plugins := newPlugins(known, h.opts, h.dialer, &h.questions)
	reload, err := h.fleet.Prepare(ctx, fleet.Next{
		Resolver: plugins.resolver, Lock: known.Lock, Accepts: h.opts.Servers, AsksStores: asksStores,
	})
	if err != nil {
		return nil, err
	}
	recorder, err := h.records.For(cfg)
	if err != nil {
		return nil, err
	}
	g, err := h.newGuard(ctx, plugins, recorder.Audit)
	if err != nil {
		return nil, err
	}
	next := &state{generation: reload.Next, guard: g, plugins: plugins, recorder: recorder, routes: newRoutes(g)}
	return func() (Changes, error) {
		var old *state
		changes, err := reload.Commit(func() { old = h.state.Swap(next) })
		if old != nil {
			old.guard.Close()
		}
		return Changes(changes), err
	}, nil
}

func (h *Host) newGuard(ctx context.Context, plugins *Plugins, log *audit.Log) (*guard.Guard, error) {
	opts := guard.Options{
		Life:       h.life,
		Dialer:     h.dialer,
		Resolver:   plugins.resolver,
		Approver:   plugins,
		Directions: plugins.approver().Directions(),
		Policies:   h.opts.Policies,
		Audit:      log,
		InForce:    func() *guard.Guard { return h.state.Load().guard },
	}
	return guard.New(ctx, opts, &h.counters)
}

func (h *Host) commitAndWait(ctx context.Context, commit func() (Changes, error)) (Changes, error) {
	changes, err := commit()
	if err == nil {
		err = h.own.view().AwaitChanged(ctx, fleet.Changes(changes))
	}
	return changes, err
}

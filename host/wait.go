package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mooring/mooring/host/internal/catalog"
	"github.com/mooring/mooring/host/internal/failure"
	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/internal/async"
	"github.com/mooring/mooring/sdk"
)

// Wait returns when the run's tools are up to date, or ctx ends. Call it before listing them.
// It starts the instances whose tools are not known. It waits for optional servers that are starting
// until [Options.StartWait] is over, and a second at most for those whose lists have outlived
// the time that they gave them.
func (r *Run) Wait(ctx context.Context) {
	r.host.accounts.CatchUp(ctx, r.view())
	async.AwaitAll(ctx, r.view().Refresh()...)
	r.view().AwaitStarting(ctx, fleet.Any)
}

// Start does for the run's instances what [Open] and [Host.NewRun] do for shared servers. It starts
// those whose tools are not known, waits for them, and fails if a required one is down.
func (r *Run) Start(ctx context.Context) error {
	r.view().StartAll(ctx)
	return cmp.Or(context.Cause(ctx), r.checkRequired(true))
}

// Connect has a server that is idle or down tried now, and waits for the outcome.
// A nil login asks nobody to sign in. For a server that is ready it does nothing.
func (r *Run) Connect(ctx context.Context, server string, login sdk.LoginUI) error {
	return r.public(r.view().Connect(ctx, server, login))
}

// Hold says that the run's client is connected, until release is called. Meanwhile each instance that the run
// has used keeps running, and so keeps its state, unless the server's entry sets an idle timeout.
func (r *Run) Hold() (release func()) { return r.shared.Holds.Connect() }

// checkRequired returns why a required server cannot serve the run. It also has the collisions logged.
// started means that the run's instances have just been started.
func (r *Run) checkRequired(started bool) error {
	_, collisions := r.view().Latest().Listed()
	if r.opts.BestEffort {
		return nil
	}
	var errs []error
	required := map[string]bool{}
	for _, s := range r.view().Servers() {
		required[s.Config.Name] = !s.Config.Optional
		if !s.Config.Optional && s.IsDown(started) {
			errs = append(errs, failure.Unavailable(s.Config.Name, s.Health.Err))
		}
	}
	for _, c := range collisions {
		if slices.ContainsFunc(c.Tools, func(t *catalog.Tool) bool { return required[t.Server] }) {
			const advice = "give a server another alias, or rename or exclude a tool"
			errs = append(errs, fmt.Errorf("%w: %v; %s", ErrCollision, r.host.collision(r.view().Subject(), c), advice))
		}
	}
	return r.public(errors.Join(errs...))
}

// complete returns the tool set as it is once its instances have started.
func (ts *Toolset) complete() *Toolset { return ts.with(ts.run.view().Complete(ts.snapshot)) }

// awaitOwner returns ts, unless that lacks a name which a server that has yet to start could
// have. It then returns the first set that has the name, or in which no such server is left.
// login, if set, signs the person in to such a server.
func (ts *Toolset) awaitOwner(ctx context.Context, name string, login sdk.LoginUI) *Toolset {
	snapshot, settled := ts.snapshot.Settles(name)
	if !settled {
		ts.run.host.accounts.CatchUp(ctx, ts.run.view())
		snapshot = ts.run.view().AwaitOwner(ctx, name, login)
	}
	return ts.with(snapshot)
}

func (ts *Toolset) with(snapshot *fleet.Snapshot) *Toolset {
	if snapshot == ts.snapshot {
		return ts
	}
	other := *ts
	other.snapshot = snapshot
	return &other
}

// Package fleettest runs a fleet without a host, for the tests of the packages that build on one.
package fleettest

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/dial"
	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/host/internal/inprocess"
	"github.com/mooring/mooring/host/internal/registry"
	"github.com/mooring/mooring/host/internal/request"
	"github.com/mooring/mooring/host/internal/rules"
	"github.com/mooring/mooring/internal/async"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/sdk"
)

// A Rig is a fleet on a config of the test's. It is closed when the test ends.
type Rig struct {
	Life   *async.Life
	Dialer *dial.Dialer
	Fleet  *fleet.Fleet

	t    *testing.T
	opts Options
	path string
	runs atomic.Uint64
}

// Options may all be left out.
type Options struct {
	// Servers take the place of the entries of their names.
	Servers inprocess.Servers
	Plugins sdk.Bundle
	Events  fleet.Events
	// Life and StateDir default to those of a new host.
	Life     *async.Life
	StateDir string
}

// Open returns once the config's shared servers are ready or have failed.
func Open(t *testing.T, hcl string, opts Options) *Rig {
	t.Helper()
	dir := t.TempDir()
	r := &Rig{Life: cmp.Or(opts.Life, async.NewLife()), t: t, opts: opts, path: filepath.Join(dir, "mooring.hcl")}
	var closeDialer func()
	r.Dialer, closeDialer = dial.New(nil, mcp.Implementation{}, cmp.Or(opts.StateDir, filepath.Join(dir, "state")))
	r.Fleet = fleet.New(fleet.Options{Life: r.Life, Dialer: r.Dialer, InProcess: opts.Servers, Events: opts.Events})
	t.Cleanup(func() {
		r.Life.End()
		r.Fleet.Close()
		closeDialer()
	})
	r.Reload(hcl)
	return r
}

// Prepare prepares the reload of a config.
func (r *Rig) Prepare(hcl string) *fleet.Reload {
	r.t.Helper()
	cfg := expect.Value(config.Parse(r.path, []byte(hcl)))(r.t)
	servers := maps.Clone(r.opts.Servers)
	maps.DeleteFunc(servers, func(name string, _ inprocess.Server) bool {
		return !slices.ContainsFunc(cfg.Servers, func(s config.Server) bool { return s.Name == name })
	})
	cfg = expect.Value(servers.Apply(cfg))(r.t)
	expect.OK(r.t, cfg.Validate())
	resolver := r.Dialer.NewResolver(&registry.Registry{Config: cfg, Bundle: r.opts.Plugins}, nil)
	return expect.Value(r.Fleet.Prepare(r.t.Context(), fleet.Next{Resolver: resolver}))(r.t)
}

// Reload puts a config in force, and waits for the servers that it starts.
func (r *Rig) Reload(hcl string) fleet.Changes {
	r.t.Helper()
	changes := expect.Value(r.Prepare(hcl).Commit(func() {}))(r.t)
	expect.OK(r.t, r.View("").AwaitChanged(r.t.Context(), changes))
	return changes
}

// View returns a new view for a person, or for the operator.
func (r *Rig) View(subject string) *fleet.View {
	return r.Fleet.NewView(fleet.Selection{}, fleet.Viewer{Subject: subject})
}

// Caller returns that of a new run in a view.
func (r *Rig) Caller(view *fleet.View) request.Identity {
	run := &request.Run{ID: r.runs.Add(1), View: view, Approvals: request.NewApprovals()}
	run.Holds, run.Seen = new(fleet.Holds), new(rules.Seen)
	return request.Identity{Run: run, Name: "agent"}
}

// Call returns the request that calls a tool of the caller's, before any stage has seen it.
func (r *Rig) Call(who request.Identity, name, arguments string) *request.Request {
	r.t.Helper()
	tool := who.Run.View.AwaitOwner(r.t.Context(), name, nil).FindForCall(name)
	if tool == nil {
		r.t.Fatalf("there is no tool %s", name)
	}
	call := &request.Request{Who: who, Name: name, Server: tool.Server, Method: tool.Method, Tool: tool}
	call.Arguments, call.Params = []byte(arguments), expect.Value(tool.Params([]byte(arguments)))(r.t)
	call.Settled.Decision = request.Refused
	r.t.Cleanup(call.Release)
	return call
}

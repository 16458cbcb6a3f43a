package fleet

import (
	"container/list"
	"maps"
	"runtime"
	"slices"
	"sync"
	"time"
	"weak"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/supervise"
)

// A group is the instances of one name and scope.
type group struct {
	fleet *Fleet
	name  string
	scope config.Scope
	// shared is the only instance of a shared entry. It is nil for any other scope.
	shared *Instance

	// mu guards the rest, and each change to an instance.
	mu sync.Mutex
	// known has the instances that are running, and those whose tools a view still holds.
	known   map[Key]weak.Pointer[Instance]
	started map[*Instance]bool
	// refused has those for which there has been no room since one was last idle.
	refused map[*Instance]bool
	// idle has those that run and are not in use, longest idle first. expiry is set while it has any.
	idle   list.List
	expiry *time.Timer
}

// groupOf returns the group of an entry, which it makes the first time.
func (f *Fleet) groupOf(e *Entry) *group {
	key := e.Config.Scope.String() + " " + e.Config.Name
	if g, known := f.groups.Get(key); known {
		return g
	}
	g := &group{
		fleet:   f,
		name:    e.Config.Name,
		scope:   e.Config.Scope,
		known:   map[Key]weak.Pointer[Instance]{},
		started: map[*Instance]bool{},
		refused: map[*Instance]bool{},
	}
	if g.scope == config.ScopeShared {
		g.shared = &Instance{group: g}
		g.shared.detach(&e.Config)
	}
	f.groups.Put(key, g)
	return g
}

// entry returns the one in force, or nil while there is none.
func (g *group) entry() *Entry {
	if e := g.fleet.Current().Entry(g.name); e != nil && e.group == g {
		return e
	}
	return nil
}

// newInstance returns a scoped instance, which has the tools that its cache has. It does not start it.
func (g *group) newInstance(e *Entry, key Key, session *Session, refusal error) *Instance {
	in := &Instance{group: g, key: key, session: session, refusal: refusal}
	s := in.unstarted(e)
	if refusal != nil {
		s.Health, s.tried = &supervise.Status{State: supervise.Failed, Err: refusal}, true
	} else if listing := g.fleet.cachedListing(s); listing != nil {
		s.listed, s.tried = newListed(listing, *e.Policy(), nil, s.startedIn), s.Config.Lazy
	}
	in.latest.Store(s)
	return in
}

// instance returns the scoped instance of a key, and does not start it.
func (g *group) instance(e *Entry, key Key, session *Session) *Instance {
	g.mu.Lock()
	in := g.known[key].Value()
	g.mu.Unlock()
	if in != nil {
		return in
	}
	in = g.newInstance(e, key, session, nil)

	g.mu.Lock()
	defer g.mu.Unlock()
	if other := g.known[key].Value(); other != nil {
		return other
	}
	g.known[key] = weak.Make(in)
	runtime.AddCleanup(in, func(g weak.Pointer[group]) { g.Value().forget(key) }, weak.Make(g))
	return in
}

// forget drops the key of an instance that nothing refers to. g may be nil.
func (g *group) forget(key Key) {
	if g == nil {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.known[key].Value() == nil {
		delete(g.known, key)
	}
}

// running returns the instances that have a supervisor. g may be nil.
func (g *group) running() []*Instance {
	if g == nil {
		return nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Collect(maps.Keys(g.started))
}

// takeUpEntry applies a new idle_timeout, or stops every instance if the entry is gone.
func (g *group) takeUpEntry() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.entry() == nil {
		for in := range g.started {
			in.stop()
		}
		clear(g.refused)
	}
	if g.expiry != nil {
		g.expiry.Stop()
	}
	g.stopExpired()
}

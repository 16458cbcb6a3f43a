package fleet

import (
	"context"
	"slices"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/failure"
	"github.com/mooring/mooring/host/internal/resolve"
	"github.com/mooring/mooring/host/internal/supervise"
	"github.com/mooring/mooring/internal/state/lockfile"
)

// Changes has the fields of host.Changes.
type Changes struct {
	Added, Removed, Restarted, Updated, Unchanged, OldSecrets []string
}

// A Reload has been prepared, and can no longer fail.
type Reload struct {
	// Next is the generation that Commit puts in force.
	Next  *Generation
	fleet *Fleet
	// digests say what the references of each running server now resolve to.
	digests map[digestKey]resolve.Digest
}

// Next is what a reload is to put in force.
type Next struct {
	// Resolver has the config, which must be valid.
	Resolver *resolve.Resolver
	// Lock may be nil.
	Lock *lockfile.Lock
	// Accepts, if set, limits the fleet to some of the config's servers.
	Accepts func(*config.Server) bool
	// AsksStores has the secrets of running servers fetched, so that a server is restarted if one has changed.
	AsksStores bool
}

// Prepare does all of a reload that can fail, and changes nothing.
func (f *Fleet) Prepare(ctx context.Context, given Next) (*Reload, error) {
	cfg, old := given.Resolver.Registry.Config, f.Current()
	next := &Generation{Config: cfg, Resolver: given.Resolver, index: map[string]int{}, lock: given.Lock}
	next.inForce = make(chan struct{})
	for _, server := range cfg.Servers {
		if given.Accepts == nil || given.Accepts(&server) {
			next.add(server)
		}
	}
	targets := map[digestKey]resolve.Target{}
	for _, e := range next.Entries {
		if was := old.Entry(e.Config.Name); was != nil && e.isUsable() {
			for _, in := range was.group.connected() {
				targets[in.digestKey()] = in.target(&e.Config)
			}
		}
	}
	digests, err := resolve.Digests(ctx, given.Resolver, targets, given.AsksStores)
	if err != nil {
		return nil, err
	}
	r := &Reload{Next: next, fleet: f, digests: digests}
	return r, r.vet(ctx, old)
}

// A digestKey stands for the instances whose references resolve alike.
type digestKey struct {
	server, project string
	session         *Session
}

func (in *Instance) digestKey() digestKey { return digestKey{in.Name(), in.key.Project, in.session} }

// connected returns the running instances, but for a shared one that has never had a session. g may be nil.
func (g *group) connected() []*Instance {
	return slices.DeleteFunc(g.running(), func(in *Instance) bool {
		return in.isShared() && in.latest.Load().Health.Digest.References == ""
	})
}

// Commit puts the reload in force, and waits for no server. It calls publish just before, with no other
// commit under way. It must be called at most once, and fails only if the fleet's life has ended.
func (r *Reload) Commit(publish func()) (Changes, error) {
	f := r.fleet
	f.committing.Lock()
	defer f.committing.Unlock()
	if f.opts.Life.Err() != nil {
		return Changes{}, failure.ErrClosed
	}
	old := f.Current()
	changes := r.plan(old)
	before := make([]*Status, len(r.Next.Entries))
	for i, e := range r.Next.Entries {
		before[i] = old.Entry(e.Config.Name).Overview()
	}

	publish()
	f.current.Store(r.Next)
	close(r.Next.inForce)
	f.stale.raise()

	for i, e := range r.Next.Entries {
		r.takeUp(e, before[i], !slices.Contains(changes.Unchanged, e.Config.Name))
	}
	for _, was := range old.Entries {
		if was.group != nil {
			was.group.takeUpEntry()
		}
	}
	return changes, nil
}

// plan completes the new entries, and returns what putting them in force will do.
func (r *Reload) plan(old *Generation) (changes Changes) {
	epoch := r.fleet.NextEpoch()
	for _, e := range r.Next.Entries {
		name := e.Config.Name
		was := old.Entry(name)
		if e.epoch, e.since = epoch, epoch; e.isUsable() {
			e.group = r.fleet.groupOf(e)
			e.prepareListing()
		}
		switch {
		case e.Config.Disabled:
		case was == nil || was.Config.Disabled:
			changes.Added = append(changes.Added, name)
		case r.restarts(was, e):
			changes.Restarted = append(changes.Restarted, name)
		case was.fingerprint == e.fingerprint:
			changes.Unchanged, e.since = append(changes.Unchanged, name), was.since
		default:
			changes.Updated, e.since = append(changes.Updated, name), was.since
		}
		if e.isUsable() && !slices.Contains(changes.Restarted, name) && r.keepsOldSecrets(e) {
			changes.OldSecrets = append(changes.OldSecrets, name)
		}
	}
	for _, was := range old.Entries {
		if e := r.Next.Entry(was.Config.Name); !was.Config.Disabled && (e == nil || e.Config.Disabled) {
			changes.Removed = append(changes.Removed, was.Config.Name)
		}
	}
	return changes
}

// prepareListing applies a shared entry's policy to its server's tools ahead of time, so that no call waits for that.
func (e *Entry) prepareListing() {
	if in := e.group.shared; in != nil {
		was := in.latest.Load()
		e.list(was.Listing, was.listed, false, e.epoch)
	}
}

func (r *Reload) restarts(was, e *Entry) bool {
	if !was.isUsable() || !e.isUsable() || was.connection != e.connection {
		return true
	}
	return slices.ContainsFunc(e.group.running(), func(in *Instance) bool { return r.needsRestart(in.now()) })
}

func (r *Reload) keepsOldSecrets(e *Entry) bool {
	return slices.ContainsFunc(e.group.running(), func(in *Instance) bool { return r.digests[in.digestKey()].StoreFailed })
}

// needsRestart reports whether a server has failed, or its references now have other values.
func (r *Reload) needsRestart(s *Status) bool {
	switch s.Health.State {
	case supervise.Failed:
		return true
	case supervise.LoginRequired:
		if s.Config.Scope != config.ScopeUser {
			return true
		}
	}
	return r.digests[s.Instance.digestKey()].DiffersFrom(s.Health.Digest)
}

// takeUp brings an entry's instances under it. before is the overview of the entry that it replaces, or nil.
func (r *Reload) takeUp(e *Entry, before *Status, changed bool) {
	e.Overview() // A shared server starts here, if it has been added.
	// A server that this commit has started has the new config already, even if it has failed since.
	wanted := func(s *Status) bool { return s.startedIn != e.epoch && r.needsRestart(s) }
	for _, in := range e.group.running() {
		in.restartIf(wanted, e.epoch)
	}
	if !changed {
		return
	}
	after := e.Overview()
	r.fleet.logChange(before, after)
	switch {
	case after.Instance == nil:
		r.fleet.changes.add(before, after)
	case before != nil && before.supervisor == after.supervisor: // A new supervisor has reported itself.
		after.Instance.locked(func(s *Status) { r.fleet.changes.add(before, s) })
	}
}

// Overview returns the status that stands for an entry as a whole: that of its shared instance, or else its blank one.
// It returns nil if e is.
func (e *Entry) Overview() *Status {
	switch {
	case e == nil:
		return nil
	case e.group != nil && e.group.shared != nil:
		return e.group.shared.now()
	}
	return e.blank
}

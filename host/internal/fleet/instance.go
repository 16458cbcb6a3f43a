package fleet

import (
	"container/list"
	"io/fs"
	"os"
	"sync/atomic"
	"time"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/input"
	"github.com/mooring/mooring/host/internal/lists"
	"github.com/mooring/mooring/host/internal/resolve"
)

// An Instance is a server for everybody, or for one client, project or person. It keeps its identity through
// restarts and reloads, and its tools after it has stopped.
//
// A shared instance has a supervisor for as long as its entry is in force, and that supervisor sees to lazy and
// idle_timeout. Any other has one from its first use until its group stops it as idle.
type Instance struct {
	group *group
	key   Key
	// session is nil unless the entry has that scope.
	session *Session
	// refusal, if set, is why its view can have no instance. It then never starts.
	refusal error
	latest  atomic.Pointer[Status]
	// folder is the project's, as it was last seen.
	folder atomic.Pointer[fs.FileInfo]

	// The rest is guarded by the group's mutex.

	// users counts the requests that need it now, and holders the connected clients that have used it.
	users, holders int
	// idle is its place in the group's list of idle instances, if it has been there since lastUsed.
	idle     *list.Element
	lastUsed time.Time
	// reset means that it has been made to forget, as by a logout, after which only a call asks for a login.
	reset bool
	// exit is closed when its last supervisor has stopped.
	exit <-chan struct{}
}

// Name returns that of the instance's entry.
func (in *Instance) Name() string { return in.group.name }

// Key tells the instance from the others of its entry.
func (in *Instance) Key() Key { return in.key }

// target returns what is resolved to connect the instance under an entry.
func (in *Instance) target(server *config.Server) resolve.Target {
	return in.key.target(server, in.session)
}

func (in *Instance) isShared() bool { return in.group.shared == in }

// unstarted returns the instance as it is under an entry before it has ever run.
func (in *Instance) unstarted(e *Entry) *Status {
	s := *e.blank
	s.Instance, s.startedIn = in, e.since
	s.Holdings, s.SamplingRate = lists.NewHoldings(), new(input.Rate)
	return &s
}

// detach leaves a shared instance unstarted, under a copy of its entry that belongs to no config. The instance
// then keeps no generation alive, and takes up its next entry as it does any other.
func (in *Instance) detach(server *config.Server) {
	in.latest.Store(in.unstarted(newEntry(*server, &Generation{Config: new(config.Config)})))
}

// Now returns the instance under the entry in force, or nil while a reload has removed that.
func (in *Instance) Now() *Status {
	if in.group.entry() == nil {
		return nil
	}
	return in.now()
}

// now takes up a reload when the instance is first wanted, so that a reload costs nothing for a stopped one.
// Without an entry in force it returns the last status.
func (in *Instance) now() *Status {
	for {
		was, e := in.latest.Load(), in.group.entry()
		if e == nil || was.entry == e {
			return was
		}
		s := *was
		s.Config, s.entry = &e.Config, e
		s.listed = e.list(was.Listing, was.listed, was.Catalog.OffersSignIn, e.epoch)
		in.adopt(was, &s)
	}
}

// adopt puts s, which has another entry, in the place of was. No call meets the new entry on an old connection.
func (in *Instance) adopt(was, s *Status) {
	in.group.mu.Lock()
	defer in.group.mu.Unlock()
	if in.latest.Load() != was || in.group.entry() != s.entry {
		return
	}
	reconnects := was.entry.connection != s.entry.connection && in.refusal == nil
	if reconnects {
		s.Holdings, s.tried, s.outdated = lists.NewHoldings(), false, true
	}
	switch {
	case in.isShared() && was.supervisor == nil: // Its entry has been added.
		in.launch(in.unstarted(s.entry), in.exit)
	case reconnects && was.supervisor != nil:
		s.startedIn = s.entry.epoch
		in.relaunch(s)
	default:
		in.latest.Store(s)
		in.noteIdleness()
	}
}

// locked calls f with the instance as it is now, under the group's mutex.
func (in *Instance) locked(f func(*Status)) {
	for done := false; !done; {
		s := in.now()
		in.group.mu.Lock()
		if e := in.group.entry(); in.latest.Load() == s && (e == nil || e == s.entry) {
			f(s)
			done = true
		}
		in.group.mu.Unlock()
	}
}

// compareAndReplace reports false if was is no longer the latest status.
func (in *Instance) compareAndReplace(was, s *Status) bool {
	in.group.mu.Lock()
	defer in.group.mu.Unlock()
	if in.latest.Load() != was {
		return false
	}
	in.replace(s)
	return true
}

// replace makes s the latest status, and tells those who wait. It is called under the group's mutex.
func (in *Instance) replace(s *Status) {
	was := in.latest.Swap(s)
	in.group.fleet.changes.add(was, s)
	if s.Catalog != was.Catalog || s.starting != was.starting || s.tried != was.tried {
		in.raiseStale()
	}
	in.noteIdleness()
}

// raiseStale wakes the views that may have this instance.
func (in *Instance) raiseStale() {
	if stale := &in.group.fleet.stale; in.group.scope == config.ScopeUser {
		stale.of(in.key.Subject).raise()
	} else {
		stale.raise()
	}
}

// OfferSignIn adds the tool for signing in to those of a server which lists its tools for anybody.
func (in *Instance) OfferSignIn() {
	for was := in.now(); !was.Catalog.OffersSignIn; was = in.now() {
		s := *was
		s.listed = was.entry.list(was.Listing, was.listed, true, in.group.fleet.NextEpoch())
		in.compareAndReplace(was, &s)
	}
}

// checkFolder restarts a project's instance if another folder has taken the place of its own.
func (in *Instance) checkFolder() {
	if info, err := os.Stat(in.key.Project); err == nil {
		if was := in.folder.Swap(&info); was != nil && !os.SameFile(*was, info) {
			in.Reset()
		}
	}
}

// Package fleet decides which servers run, and for whom.
//
// An [Entry] is what the config says of a server, an [Instance] is what runs, and a [Status] is an instance at one
// moment. A shared entry has one instance, and any other has one for each client, project or person. A [Generation]
// has the entries of one config, and a [View] picks among their instances for one caller.
//
// Entries, generations and statuses are never changed, so a call to a shared server takes no lock here.
// The fleet reports through the callbacks in its [Options], and knows nothing of who listens.
package fleet

import (
	"hash/maphash"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mooring/mooring/host/internal/catalog"
	"github.com/mooring/mooring/host/internal/dial"
	"github.com/mooring/mooring/host/internal/inprocess"
	"github.com/mooring/mooring/host/internal/session"
	"github.com/mooring/mooring/internal/async"
	"github.com/mooring/mooring/sdk"
)

// Options are what a fleet needs of its host.
type Options struct {
	// Life ends every server.
	Life   *async.Life
	Dialer *dial.Dialer
	// InProcess has the servers inside the program, by the names of their entries.
	InProcess inprocess.Servers
	// Own is the host's own caller. Its Project also serves a remote caller, who has none.
	Own Viewer
	// Login lets that caller sign in while a server starts. It may be nil.
	Login sdk.LoginUI
	// Eager and StartWait are those of the host's options.
	Eager     bool
	StartWait time.Duration
	Events    Events
}

// Events are how a fleet reports. Each may be nil.
type Events struct {
	// Changed gets each new state or list of tools of a server, in order, on a goroutine of the fleet's.
	Changed func(*Status)
	// Collided gets a name that a view has newly found to be claimed twice.
	Collided func(catalog.Collision)
	// Announced gets a server's notification that a list has changed, and Updated the URI of a
	// resource that has. Neither may block.
	Announced func(in *Instance, notification string)
	Updated   func(in *Instance, uri string)
	// Listeners is for [session.Options].
	Listeners func(*Instance) []session.Caller
}

// A Fleet is the servers of one host, through all its reloads.
type Fleet struct {
	opts Options
	// workingDir is the project of a caller that names none.
	workingDir string
	// listsWaitUntil is when Options.StartWait is over.
	listsWaitUntil time.Time

	// current is read without a lock, and replaced under committing.
	current    atomic.Pointer[Generation]
	committing sync.Mutex
	// groups are keyed by scope and name, and so outlast a reload that leaves their entry out.
	groups  async.Table[string, *group]
	epoch   atomic.Uint64
	stale   staleSignals
	changes changeQueue
}

// New returns a fleet with no entries.
func New(opts Options) *Fleet {
	f := &Fleet{opts: opts, listsWaitUntil: time.Now().Add(opts.StartWait)}
	f.workingDir, _ = os.Getwd() // Without one, "" fails as a project in the same way.
	f.stale.seed = maphash.MakeSeed()
	f.current.Store(new(Generation))
	if opts.Events.Changed != nil {
		f.changes.start(opts.Life, opts.Events.Changed)
	}
	return f
}

// Current returns the generation in force.
func (f *Fleet) Current() *Generation { return f.current.Load() }

// Epoch returns the latest epoch. Tools that arrive in a later one cannot take a name from those that are there.
func (f *Fleet) Epoch() catalog.Epoch { return catalog.Epoch(f.epoch.Load()) }

// NextEpoch begins another.
func (f *Fleet) NextEpoch() catalog.Epoch { return catalog.Epoch(f.epoch.Add(1)) }

// Close stops the fleet's timers. Call it once its life has ended.
func (f *Fleet) Close() {
	for _, g := range f.groups.TakeAll() {
		g.takeUpEntry()
	}
}

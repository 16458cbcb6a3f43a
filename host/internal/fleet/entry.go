package fleet

import (
	"sync/atomic"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/catalog"
	"github.com/mooring/mooring/host/internal/fingerprint"
	"github.com/mooring/mooring/host/internal/input"
	"github.com/mooring/mooring/host/internal/supervise"
)

// An Entry is one server of a config, with all that follows from the config alone.
type Entry struct {
	// Config has its defaults filled in.
	Config     config.Server
	generation *Generation
	// group is nil for an entry that is disabled or invalid.
	group *group
	// epoch is that of its commit, and since that of the commit which last added or restarted it.
	epoch, since catalog.Epoch

	// fingerprint tells whether a reload has changed the entry, and connection whether it has changed how the
	// server is reached.
	fingerprint, connection string
	// capabilities are those that the server is offered.
	capabilities []byte
	// staysForClients means that the entry sets no idle_timeout, so an instance runs while a client holds it.
	staysForClients bool

	// blank is the entry as a server that has never run. It has no instance.
	blank *Status
	// common is what an instance last listed first. The others mostly list the same, and share it.
	common atomic.Pointer[listed]
}

func newEntry(given config.Server, g *Generation) *Entry {
	cfg := given.WithDefaults()
	capabilities := input.Capabilities(cfg)
	e := &Entry{
		Config:          cfg,
		generation:      g,
		fingerprint:     fingerprint.Of(cfg),
		connection:      fingerprint.Of(cfg.ForConnection()) + string(capabilities) + g.packageDigest(cfg),
		capabilities:    input.WithApps(capabilities),
		staysForClients: given.IdleTimeout == 0,
	}
	health := &supervise.Status{State: supervise.Idle}
	if cfg.Disabled {
		health.State = Disabled
	} else if cfg.Err != nil {
		health.State, health.Err = supervise.Failed, cfg.Err
	}
	e.blank = &Status{Config: &e.Config, entry: e, activity: activity{Health: health}}
	e.blank.listed = newListed(nil, catalog.NewPolicy(cfg, g.Config.Naming, g.lockOf(cfg)), nil, 0)
	return e
}

// Disabled is the state of an entry that has enabled = false.
const Disabled supervise.State = "disabled"

// Policy returns what the entry and the lock allow of the server.
func (e *Entry) Policy() *catalog.Policy { return &e.blank.Catalog.Policy }

// Instances returns those that are running, unless the entry is shared.
func (e *Entry) Instances() []*Instance {
	if e.group == nil || e.group.shared != nil {
		return nil
	}
	return e.group.running()
}

func (e *Entry) isUsable() bool { return !e.Config.Disabled && e.Config.Err == nil }

// intern returns the listing that the entry's instances share, if that is equal to a new one.
func (e *Entry) intern(listing *catalog.Listing) *catalog.Listing {
	if common := e.common.Load(); common != nil && listing.Equal(common.Listing) {
		return common.Listing
	}
	return listing
}

// list applies the entry's policy to what an instance lists. was is what the instance had until now. It takes time in
// proportion to the listing, unless another instance has listed the same.
func (e *Entry) list(listing *catalog.Listing, was listed, offersSignIn bool, arrival catalog.Epoch) listed {
	// The tools of a list that has changed keep their own times of arrival.
	shareable := listing != nil && !offersSignIn && (was.Listing == nil || was.Listing == listing)
	if common := e.common.Load(); shareable && common != nil && common.Listing == listing {
		return *common
	}
	policy := *e.Policy()
	policy.OffersSignIn = offersSignIn
	l := newListed(listing, policy, was.Catalog, arrival)
	if shareable {
		e.common.Store(&l)
	} else if e.Config.Scope == config.ScopeShared { // No other instance could use the old one.
		e.common.Store(nil)
	}
	return l
}

package fleet

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/catalog"
	"github.com/mooring/mooring/host/internal/input"
	"github.com/mooring/mooring/host/internal/lists"
	"github.com/mooring/mooring/host/internal/rules"
	"github.com/mooring/mooring/host/internal/search"
	"github.com/mooring/mooring/host/internal/supervise"
	"github.com/mooring/mooring/internal/async"
	"github.com/mooring/mooring/internal/mcp/protocol"
)

// A Status is an instance at one moment, under one entry.
type Status struct {
	Config *config.Server
	// Instance is nil for an entry that is disabled or invalid.
	Instance *Instance
	entry    *Entry
	activity
	listed
}

// activity is what an instance keeps through a reload.
type activity struct {
	Health *supervise.Status
	// Holdings and SamplingRate outlast the instance's sessions.
	Holdings     *lists.Holdings
	SamplingRate *input.Rate
	// supervisor is nil while the instance is not running.
	supervisor *supervise.Supervisor
	// starting is set during the supervisor's first attempt. The tools which that attempt lists arrive in
	// the epoch startedIn, so that no name goes to whichever server is quicker.
	starting  bool
	startedIn catalog.Epoch
	// awaitedUntil, if set, is when lists stop waiting for that attempt.
	awaitedUntil time.Time
	// tried means that the instance need not start for its tools to be known.
	tried bool
	// outdated means that its listing is from a connection that a reload has changed.
	outdated bool
}

// listed is a server's tools under its policy. Two are the same if their catalogs are.
type listed struct {
	// Listing is that of Health or, during a restart, the one from before it.
	Listing *catalog.Listing
	Catalog *catalog.Catalog
	// SearchIndex is built by the first search that needs it.
	SearchIndex func() *search.Index
	// Rules has those of each tool that has been called.
	Rules *async.Table[*catalog.Definition, rules.OfTool]
	// declared has the methods that the server says it has, of those that depend on that.
	declared map[string]bool
}

func newListed(listing *catalog.Listing, p catalog.Policy, previous *catalog.Catalog, now catalog.Epoch) listed {
	c := catalog.Build(listing, p, previous, now)
	declared := map[string]bool{}
	for _, method := range append(lists.Methods(), protocol.ReadResource) {
		declared[method] = listing.Declares(method)
	}
	return listed{
		Listing:     listing,
		Catalog:     c,
		SearchIndex: sync.OnceValue(func() *search.Index { return search.New(c.Tools) }),
		Rules:       new(async.Table[*catalog.Definition, rules.OfTool]),
		declared:    declared,
	}
}

// Usable is false for an entry that is disabled or invalid. s may be nil.
func (s *Status) Usable() bool { return s != nil && s.Instance != nil }

// Scoped reports whether the instance is one client's, one project's or one person's.
func (s *Status) Scoped() bool { return s.Instance != nil && s.Config.Scope != config.ScopeShared }

// Key is zero for a shared server.
func (s *Status) Key() Key {
	if s.Instance == nil {
		return Key{}
	}
	return s.Instance.key
}

// Declares reports whether the server says that it has a method for resources, prompts or skills.
func (s *Status) Declares(method string) bool { return s.declared[method] }

// Offers reports whether the server has such a method, and its entry lets clients use it.
func (s *Status) Offers(method string) bool {
	return s.Usable() && s.declared[method] && s.Catalog.Offers(method)
}

// Starting reports whether the first attempt to connect is under way.
func (s *Status) Starting() bool { return s.starting }

// StartedIn returns the epoch in which the first of the server's lists arrive.
func (s *Status) StartedIn() catalog.Epoch { return s.startedIn }

// Fingerprint differs between two entries that differ in anything.
func (s *Status) Fingerprint() string { return s.entry.fingerprint }

// Supervisor returns nil while the instance is not running. See [Status.Use].
func (s *Status) Supervisor() *supervise.Supervisor { return s.supervisor }

// Warnings returns what the operator should know of the server. They are not redacted.
func (s *Status) Warnings() []string {
	if !s.ignoresAuth() {
		return s.Catalog.Warnings
	}
	return append(slices.Clip(s.Catalog.Warnings), s.unusedAuthWarning())
}

func (s *Status) ignoresAuth() bool {
	return s.Health.State == supervise.Ready && s.Health.Session.IgnoresAuth()
}

func (s *Status) unusedAuthWarning() string {
	return fmt.Sprintf("auth has no effect: the transport %q has never asked for credentials; "+
		"remove the block, or ask its vendor", s.Health.Transport)
}

// IsDown reports whether the server has failed, or needs a login that no tool of its own offers.
// A stopped instance's last failure counts only if started is true.
func (s *Status) IsDown(started bool) bool {
	if stopped := s.Scoped() && s.supervisor == nil && s.Instance.refusal == nil; stopped && !started {
		return false
	}
	state := s.Health.State
	return state == supervise.Failed || state == supervise.LoginRequired && !s.Catalog.OffersSignIn
}

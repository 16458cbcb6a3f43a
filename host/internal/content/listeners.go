package content

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mooring/mooring/host/internal/catalog"
	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/host/internal/request"
	"github.com/mooring/mooring/host/internal/session"
	"github.com/mooring/mooring/host/internal/supervise"
	"github.com/mooring/mooring/internal/async"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/state/lockfile"
)

// announceInterval spaces out a listener's news, however often servers report changes.
const announceInterval = 200 * time.Millisecond

// A Client is a run that takes what servers send outside any call.
type Client struct {
	Run *request.Run
	// Outside returns the caller that an instance's session is to give such a message.
	Outside func(*fleet.Instance) session.Caller
}

type listener struct {
	Client
	// These say which lists it is to be told of when it wakes.
	tools, resources, prompts atomic.Bool
	wake                      chan struct{}
}

// Listeners are the clients of a host's servers. The set is read without a lock.
type Listeners struct {
	Life *async.Life
	// Own is the host's own caller, who stands in while a server of that caller's has no listener.
	Own Client

	mu  sync.Mutex
	all atomic.Pointer[[]*listener]
}

func (ls *Listeners) list() []*listener { return *cmp.Or(ls.all.Load(), new([]*listener)) }

func (ls *Listeners) update(change func([]*listener) []*listener) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	ls.all.Store(new(change(slices.Clone(ls.list()))))
}

// Add is as host.Toolset.Listen describes.
func (ls *Listeners) Add(client Client, changed func(list string)) (stop func()) {
	l := &listener{Client: client, wake: make(chan struct{}, 1)}
	ls.update(func(all []*listener) []*listener { return append(all, l) })
	l.tellSessions(0)
	ctx, cancel := context.WithCancel(ls.Life)
	if changed != nil {
		seen := l.Run.View.Latest()
		ls.Life.Go(func() { l.announce(ctx, seen, changed) })
	}
	return sync.OnceFunc(func() {
		cancel()
		ls.update(func(all []*listener) []*listener {
			return slices.DeleteFunc(all, func(other *listener) bool { return other == l })
		})
		if !slices.ContainsFunc(ls.list(), func(other *listener) bool { return other.Run == l.Run }) {
			l.tellSessions(l.Run.ID)
		}
	})
}

// tellSessions takes the id of a run that has stopped listening, or zero.
func (l *listener) tellSessions(gone uint64) {
	for _, s := range l.Run.View.Usable() {
		if s.Health.State == supervise.Ready {
			s.Health.Session.ListenersChanged(gone)
		}
	}
}

// announce calls changed for each list that a server has announced, or that a reload may have changed.
func (l *listener) announce(ctx context.Context, seen *fleet.Snapshot, changed func(string)) {
	for {
		select {
		case <-l.wake:
		case <-seen.Outdated():
		case <-ctx.Done():
			return
		}
		next := l.Run.View.Latest()
		differ := func(method string) bool {
			return next != seen && !slices.EqualFunc(sources(seen, method), sources(next, method), source.equal)
		}
		if l.resources.Swap(false) || differ(protocol.ListResources) {
			changed("resources")
		}
		if l.prompts.Swap(false) || differ(protocol.ListPrompts) {
			changed("prompts")
		}
		if l.tools.Swap(false) {
			changed("tools")
		}
		seen = next
		_ = async.Sleep(ctx, announceInterval) // The end of ctx shows above.
	}
}

// A source is all that a server's part of a list depends on, but for the server itself.
type source struct {
	entry    string
	instance fleet.Key
	pins     *lockfile.Content
	rights   *catalog.Rights
}

func (s source) equal(other source) bool {
	return s.entry == other.entry && s.instance == other.instance &&
		reflect.DeepEqual(s.pins, other.pins) && reflect.DeepEqual(s.rights, other.rights)
}

func sources(snapshot *fleet.Snapshot, method string) (all []source) {
	for _, s := range snapshot.Servers {
		if s.Offers(method) {
			all = append(all, source{s.Fingerprint(), s.Key(), s.Catalog.Content, snapshot.Rights})
		}
	}
	return all
}

// Announce tells the listeners that can see an instance's list of its change. It does not block.
func (ls *Listeners) Announce(in *fleet.Instance, notification string) {
	s := in.Now()
	for _, l := range ls.list() {
		switch view := l.Run.View; {
		case !view.Includes(s):
			continue
		case notification == protocol.ToolsChanged:
			l.tools.Store(true)
		case notification == protocol.ResourcesChanged && view.Offers(s, protocol.ListResources):
			l.resources.Store(true)
		case notification == protocol.PromptsChanged && view.Offers(s, protocol.ListPrompts):
			l.prompts.Store(true)
		default:
			continue
		}
		select {
		case l.wake <- struct{}{}:
		default:
		}
	}
}

// Of returns an instance's listeners for [session.Options]: none, the only one, or two of several.
func (ls *Listeners) Of(in *fleet.Instance) (callers []session.Caller) {
	s := in.Now()
	for _, l := range ls.list() {
		switch {
		case !l.Run.View.Includes(s):
		case callers == nil:
			callers = []session.Caller{l.Outside(in)}
		case callers[0].ID == l.Run.ID: // The later of one run's listeners takes over.
			callers[0] = l.Outside(in)
		default:
			return append(callers, l.Outside(in))
		}
	}
	if callers == nil && ls.Own.Run != nil && ls.Own.Run.View.Includes(s) {
		return []session.Caller{ls.Own.Outside(in)}
	}
	return callers
}

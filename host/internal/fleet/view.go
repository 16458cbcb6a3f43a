package fleet

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/catalog"
	"github.com/mooring/mooring/host/internal/failure"
	"github.com/mooring/mooring/host/internal/resolve"
	"github.com/mooring/mooring/internal/async"
	"github.com/mooring/mooring/sdk"
)

// A Selection says which servers and names a view has. Its fields are those of host.RunOptions.
type Selection struct {
	Servers  func(*config.Server) bool
	Rights   *catalog.Rights
	Reserved []string
	Remote   bool
	Only     string
}

// A View is the fleet as one viewer sees it. Its methods may be called concurrently.
type View struct {
	family  *family
	locator locator
	// signal is that of the viewer's subject.
	signal *staleSignal
	// instances has the scoped ones, by their entries' names. It keeps their tools after they have stopped.
	// The views of viewers who differ only in their sessions share it, and each has its own in ofSession.
	instances *async.Table[string, *Instance]
	ofSession async.Table[string, *Instance]
	snapshot  atomic.Pointer[Snapshot]
}

// A family is what a view shares with those that were made from it.
type family struct {
	fleet    *Fleet
	servers  func(*config.Server) bool
	only     string
	remote   bool
	reserved map[string]bool
	// started is the epoch in which the first view was made.
	started catalog.Epoch
	granted atomic.Pointer[granted]
	// collided holds the names of the collisions that were last seen.
	collided atomic.Pointer[map[string]bool]
}

// NewView starts no instance.
func (f *Fleet) NewView(selection Selection, viewer Viewer) *View {
	family := &family{fleet: f, servers: selection.Servers, only: selection.Only, remote: selection.Remote}
	family.started = f.Epoch()
	family.reserved = map[string]bool{}
	for _, name := range selection.Reserved {
		family.reserved[name] = true
	}
	family.granted.Store(newGranted(selection.Rights))
	family.collided.Store(new(map[string]bool))
	return family.newView(viewer)
}

func (fam *family) newView(viewer Viewer) *View {
	f := fam.fleet
	viewer = fam.placed(viewer)
	return &View{
		family:    fam,
		locator:   locator{Viewer: viewer, remote: fam.remote, fallback: f.workingDir},
		signal:    f.stale.of(viewer.Subject),
		instances: new(async.Table[string, *Instance]),
	}
}

// placed gives a remote viewer the host's own folder, since a remote caller cannot choose one.
func (fam *family) placed(viewer Viewer) Viewer {
	if own := fam.fleet.opts.Own.Project; fam.remote {
		viewer.Project, viewer.ProjectIsRoot, viewer.SessionFolder = own, false, own
	}
	return viewer
}

// For returns the view of another viewer, with the same selection. For v's own viewer it returns v.
func (v *View) For(viewer Viewer) *View {
	viewer = v.family.placed(viewer)
	if viewer == v.Viewer() {
		return v
	}
	other := v.family.newView(viewer)
	if viewer.Session = v.locator.Session; viewer == v.Viewer() {
		other.instances = v.instances
	}
	return other
}

// Viewer returns the view's own.
func (v *View) Viewer() Viewer { return v.locator.Viewer }

// Subject is empty for the operator.
func (v *View) Subject() string { return v.locator.Subject }

// Remote reports whether the view's callers are on other machines.
func (v *View) Remote() bool { return v.family.remote }

// Project returns the caller's folder, or "" for a caller that has none.
func (v *View) Project() string {
	if v.family.remote {
		return ""
	}
	project, _ := v.locator.project()
	return project
}

// Naming returns a table with no tools yet, which names them as the view does.
func (v *View) Naming() catalog.Table {
	return catalog.Table{Started: v.family.started, Bare: v.family.only != ""}
}

// Target returns what is resolved to connect the view's instance of a server.
func (v *View) Target(server *config.Server) (resolve.Target, error) {
	key, err := v.locator.key(server)
	return key.target(server, v.locator.sessionFor(server)), err
}

// Selects reports whether the view's selection and rights have a server.
func (v *View) Selects(server *config.Server) bool {
	accepts, only := v.family.servers, v.family.only
	if only != "" && only != server.Name {
		return false
	}
	return (accepts == nil || accepts(server)) && v.Rights().AllowsServer(server.Name)
}

// Includes reports whether s is one of the view's own servers, and not another viewer's instance. s may be nil.
func (v *View) Includes(s *Status) bool {
	if s == nil || s.Config.Disabled || !v.Selects(s.Config) {
		return false
	} else if !s.Scoped() {
		return true
	}
	key, err := v.locator.key(s.Config)
	return key == s.Instance.key && (err == nil) == (s.Instance.refusal == nil)
}

// Of returns the status that an entry has for this view, whether or not the view selects it.
func (v *View) Of(e *Entry) *Status {
	if e.group == nil || e.group.shared != nil {
		return e.Overview()
	}
	key, refusal := v.locator.key(&e.Config)
	instances, session := v.instances, v.locator.sessionFor(&e.Config)
	if session != nil {
		instances = &v.ofSession
	}
	in, known := instances.Get(e.Config.Name)
	known = known && in.group == e.group
	switch {
	case known && in.key == key && (in.refusal == nil) == (refusal == nil):
		return in.now()
	case refusal != nil:
		in = e.group.newInstance(e, key, session, refusal)
	default:
		in = e.group.instance(e, key, session)
		in.checkFolder()
	}
	instances.Set(e.Config.Name, in)
	if known { // Its project has come to exist, or its key has changed.
		v.signal.raise()
	}
	return in.now()
}

// Server returns one of the view's servers as it is now, or nil.
func (v *View) Server(name string) *Status { return v.selected(v.family.fleet.Current().Entry(name)) }

// In is [View.Server] for a caller that holds other parts of a generation's config. If that generation is not the
// one in force, In reports false, and the caller must look for the latest.
func (v *View) In(generation *Generation, name string) (_ *Status, inForce bool) {
	s := v.selected(generation.Entry(name))
	if v.family.fleet.Current() == generation && (s == nil || s.entry.generation == generation) {
		return s, true
	}
	<-generation.inForce // It may have been published a moment before it is put in force.
	return nil, false
}

// selected returns nil if e is nil, is disabled or is not selected.
func (v *View) selected(e *Entry) *Status {
	if e == nil || e.Config.Disabled || !v.Selects(&e.Config) {
		return nil
	}
	return v.Of(e)
}

// Servers returns the view's servers as they are now, also those whose entries are invalid.
func (v *View) Servers() (servers []*Status) {
	for _, e := range v.family.fleet.Current().Entries {
		if s := v.selected(e); s != nil {
			servers = append(servers, s)
		}
	}
	return servers
}

// Usable is [View.Servers] without the invalid ones.
func (v *View) Usable() []*Status {
	return slices.DeleteFunc(v.Servers(), func(s *Status) bool { return !s.Usable() })
}

// Connect has a server that is idle or down tried now, and waits for the outcome. login may be nil.
func (v *View) Connect(ctx context.Context, name string, login sdk.LoginUI) error {
	s := v.Server(name)
	if !s.Usable() {
		return failure.Unavailable(name, errors.New("it is unknown, disabled or invalid"))
	}
	_, release, err := s.Session(ctx, s.LoginOf(v.Subject(), login))
	if err != nil {
		return failure.Unavailable(name, err)
	}
	release()
	return nil
}

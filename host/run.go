package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/host/internal/request"
	"github.com/mooring/mooring/host/internal/rules"
	"github.com/mooring/mooring/internal/secret/redact"
)

// RunOptions describe one agent's use of a host.
type RunOptions struct {
	// Reserved are the names of the agent's own tools, which no imported tool may take.
	Reserved []string
	Caller   Caller
	// Session, if set, is the client of the servers with scope "session", for the run and its forks.
	// Without it, each of them is a client of its own.
	Session *Session
	// Servers, if set, limits the run to the servers that it accepts. It is asked
	// again for each call, so it must be quick. It must not change the entry.
	Servers func(*config.Server) bool
	// Grants, unless nil, limit it to what one of them allows. See [Run.SetGrants].
	Grants []Grant
	// SignInURL, if set, returns the page at which a person signs in to a server with scope "user".
	// Callers are then sent there, and no call begins a login. See [Run.BeginLink].
	SignInURL func(subject, server string) string
	// Remote means that its callers are on other machines, and so have no project. An entry with
	// scope "project" refuses them, unless that is only implied: they then have the host's.
	Remote bool
	// Seen are the labels that the run starts with, as when it carries on a conversation. Where it is
	// Remote, labels belong to each person across runs, and last an hour.
	Seen []string
	// Store, if set, keeps the labels and rates of a run that is not Remote. Runs with the same store are
	// then one caller for rules, in whatever process they are. Records tell such stores apart by a String method.
	Store Store
	// BestEffort starts the run even if a required server is down or names collide.
	BestEffort bool
	// Search keeps the definitions out of the model's context. Its tool sets list
	// only search_tools, which finds them, and call_tool, which calls one.
	Search bool
	// Only, if set, makes the run that one server as it is without Mooring. Its tools and prompts have their own names,
	// after rename, and its instructions have no heading. Rules, approvals and records still have the imported names.
	// See [Toolset.Declaration].
	Only string
	// MaxInstructions, if set, is the number of characters that the servers' instructions share fairly.
	MaxInstructions int
	// MaxApprovalWait, if set, shortens the config's approval_timeout for the run.
	MaxApprovalWait time.Duration
	// Acquire, if set, is called before each call to a server, and release when that is
	// over. It may wait, or refuse the call with an error, to limit a caller's share.
	Acquire func(ctx context.Context, server string) (release func(), err error)
}

// A Run is one agent's view of a host. It has its own reserved names and
// approvals, and shares the sessions. It needs no closing.
type Run struct {
	host *Host
	// opts are shared with the run's forks.
	opts   *RunOptions
	caller Caller
	// session is nil unless the run was given one.
	session *Session
	// shared is what the run's requests have in common.
	shared request.Run
}

// NewRun starts a run. It fails with [ErrUnavailable] if a required server is
// down, and with [ErrCollision] if one of such a server's tools has a name that
// is claimed twice. It starts no instance: see [Run.Start].
func (h *Host) NewRun(opts RunOptions) (*Run, error) {
	if h.life.Err() != nil {
		return nil, ErrClosed
	}
	if opts.Search && opts.Only != "" {
		return nil, errors.New("a run cannot both search and be only one server")
	}
	if opts.Search {
		if slices.Contains(opts.Reserved, searchTool) || slices.Contains(opts.Reserved, callTool) {
			const names = searchTool + " and " + callTool
			return nil, fmt.Errorf("%w: a run that searches needs the names %s", ErrCollision, names)
		}
		opts.Reserved = append(slices.Clip(opts.Reserved), searchTool, callTool)
	}
	r := h.newRun(opts)
	if err := r.checkRequired(false); err != nil {
		return nil, err
	}
	return r, nil
}

func (h *Host) newRun(opts RunOptions) *Run {
	caller := opts.Caller.or(h.opts.Caller)
	selection := fleet.Selection{
		Servers:  opts.Servers,
		Rights:   rightsOf(opts.Grants),
		Reserved: opts.Reserved,
		Remote:   opts.Remote,
		Only:     opts.Only,
	}
	viewer := caller.viewer()
	viewer.Session, viewer.SessionFolder = sessionOf(opts.Session, caller), caller.Project
	r := h.newRunIn(h.fleet.NewView(selection, viewer), &opts, caller, opts.Seen)
	r.session = opts.Session
	return r
}

func (h *Host) newRunIn(view *fleet.View, opts *RunOptions, caller Caller, seen []string) *Run {
	shared := request.Run{
		ID:        h.runs.Add(1),
		View:      view,
		Approvals: request.NewApprovals(),
		Holds:     new(fleet.Holds),
		Seen:      new(rules.Seen),
		Store:     opts.Store,
		Acquire:   opts.Acquire,
		SignInURL: opts.SignInURL,

		MaxApprovalWait: opts.MaxApprovalWait,
	}
	if opts.Remote {
		shared.Person = h.counters.People.Get(view.Subject())
		shared.Seen, shared.Store = shared.Person.Seen, h.opts.Store
	}
	h.counters.NameIn(&shared)
	shared.Seen.Mark(seen, 0)
	return &Run{host: h, opts: opts, caller: caller, shared: shared}
}

func (r *Run) view() *fleet.View { return r.shared.View }

// redactor masks the host's secrets, and the keys that the run's person has entered.
func (r *Run) redactor() *redact.Redactor { return r.host.redactor.For(r.view().Subject()) }

// Seen returns the labels of the servers that the run has used.
func (r *Run) Seen() []string { return r.shared.Seen.Now().Names(0, r.shared.Began) }

// Fork returns another run with the same servers, for another caller. Approvals are
// not shared, and a server's question to one never reaches the other. A fork for the same
// person starts with the labels seen so far. Unlike [Host.NewRun], it costs nothing and cannot fail.
func (r *Run) Fork(caller Caller) *Run {
	caller = caller.or(r.caller)
	var seen []string
	if caller.Subject == r.caller.Subject && !r.opts.Remote {
		seen = r.Seen()
	}
	viewer := caller.viewer()
	viewer.Session, viewer.SessionFolder = sessionOf(r.session, caller), r.view().Viewer().SessionFolder
	if caller.Project != r.caller.Project {
		viewer.SessionFolder = caller.Project
	}
	fork := r.host.newRunIn(r.view().For(viewer), r.opts, caller, seen)
	fork.session = r.session
	return fork
}

// Continue returns a fork of a remote run for a conversation that began at some time, such as an MCP session. A
// label that the person had then, or has got since, does not lapse for that fork. elsewhere means that
// another process may have served the conversation. If its labels cannot be known, the person has seen them all.
func (r *Run) Continue(began time.Time, elsewhere bool) *Run {
	fork := r.Fork(Caller{})
	fork.shared.Began = began
	if elsewhere && (r.host.opts.Store == nil || time.Since(began) > rules.Retention) {
		fork.shared.Seen.Mark(r.host.fleet.Current().Config.Labels(), 0)
	}
	return fork
}

// In returns the same run in another project, as [Caller.Project] names it. What was approved
// for a project's own instance does not hold for another's.
func (r *Run) In(project string) *Run { return r.in(project, false) }

// InRoot is [Run.In] for a project that the caller has named as one of its roots. See [Caller.ProjectIsRoot].
// The instances of servers with scope "session" stay where they are, since they ask for the roots themselves.
func (r *Run) InRoot(root string) *Run { return r.in(root, root != "") }

func (r *Run) in(project string, isRoot bool) *Run {
	moved := *r
	moved.caller.Project, moved.caller.ProjectIsRoot = cmp.Or(project, r.host.opts.Caller.Project), isRoot
	viewer := r.view().Viewer()
	if viewer.Project, viewer.ProjectIsRoot = moved.caller.Project, isRoot; !isRoot {
		viewer.SessionFolder = viewer.Project
	}
	moved.shared.View = r.view().For(viewer)
	return &moved
}

// UsesProject reports whether it can matter to the call of a tool which project the run is in.
// For the name "", it reports whether it can to any.
func (r *Run) UsesProject(tool string) bool {
	return !r.opts.Remote && r.usesScope(config.ScopeProject, tool)
}

// UsesSession is [Run.UsesProject] for the run's session.
func (r *Run) UsesSession(tool string) bool { return r.usesScope(config.ScopeSession, tool) }

func (r *Run) usesScope(scope config.Scope, tool string) bool {
	anyTool := tool == "" || r.opts.Search || r.opts.Only != ""
	return slices.ContainsFunc(r.host.fleet.Current().Entries, func(e *fleet.Entry) bool {
		hasScope := e.Config.Scope == scope && !e.Config.Disabled
		return hasScope && r.view().Selects(&e.Config) && (anyTool || e.Policy().MayOwn(tool))
	})
}

// Tools returns the run's tools as they are now. Take one set for each model
// call, and make the calls that the model asks for on that same set.
func (r *Run) Tools() *Toolset {
	ts := &Toolset{run: r, snapshot: r.view().Latest()}
	ts.setCaller(r.caller)
	return ts
}

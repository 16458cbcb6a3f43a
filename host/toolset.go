package host

import (
	"encoding/json"
	"iter"
	"slices"
	"time"

	"github.com/mooring/mooring/host/internal/content"
	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/host/internal/request"
	"github.com/mooring/mooring/host/internal/supervise"
	"github.com/mooring/mooring/sdk"
)

// A Toolset is a snapshot of a run's tools: its names and definitions never
// change. The operator's policy is not part of it, so each call meets the
// filter, the lock and the approval rules that are in force when it is sent.
// Resources, prompts and skills are reached through it too, and are always the latest.
// It gains the tools of an instance that has yet to start when they are first wanted.
type Toolset struct {
	run      *Run
	snapshot *fleet.Snapshot
	caller   Caller
	// browser is the caller's Login, if that serves only to open [RunOptions.SignInURL].
	browser sdk.LoginUI
	// patient is set by [Toolset.Patient].
	patient bool
	// state and responses are those of Resuming.
	state     []byte
	responses map[string]json.RawMessage
}

// List returns the tools to give a model, sorted by name. With [RunOptions.Search]
// they are the two that stand for all the others.
func (ts *Toolset) List() []Tool { return slices.AppendSeq([]Tool{}, ts.All()) }

// All is List, with one tool's copy in memory at a time.
func (ts *Toolset) All() iter.Seq[Tool] {
	ts.run.view().Refresh() // That serves the next set.
	ts.run.view().StartUntried()
	ts = ts.complete()
	if ts.run.opts.Search {
		return slices.Values(ts.searchTools())
	}
	return func(yield func(Tool) bool) {
		tools, _ := ts.snapshot.Listed()
		for _, t := range tools {
			if !t.App.NotForModels && !yield(ts.tool(t)) {
				return
			}
		}
	}
}

// Lookup returns the imported tool of a name. The error is the one that a call
// would give, and says why the tool is missing or which was probably meant.
func (ts *Toolset) Lookup(name string) (Tool, error) {
	if ts.run.isSearchTool(name) {
		tools := ts.searchTools()
		return tools[slices.IndexFunc(tools, func(t Tool) bool { return t.Name == name })], nil
	}
	if h := ts.run.host; h.opts.StartWait <= 0 {
		ts = ts.awaitOwner(h.life, name, nil)
	}
	t := ts.snapshot.FindForCall(name)
	if t == nil {
		return Tool{}, ts.run.public(ts.whyUnknown(name))
	}
	return ts.tool(t), nil
}

// Instructions returns what the run's servers want a model to know, each under its alias. Those
// of one server are cut at 32 KiB, and those that do not fit in 256 KiB are left out.
func (ts *Toolset) Instructions() string {
	redactor, snapshot := ts.run.host.redactor, ts.complete().snapshot
	if snapshot.Bare && len(snapshot.Servers) == 1 {
		return content.InstructionsOf(redactor, snapshot.Servers[0])
	} else if room := ts.run.opts.MaxInstructions; room > 0 {
		return content.InstructionsWithin(redactor, snapshot.Servers, room)
	}
	return content.Instructions(redactor, snapshot.Servers)
}

// Stale is closed when the run's next tool set may differ from this one.
func (ts *Toolset) Stale() <-chan struct{} { return ts.snapshot.Stale() }

// TTL returns how much longer all the servers say that their tools are fresh.
func (ts *Toolset) TTL() (ttl time.Duration) {
	for i, s := range ts.run.view().Usable() {
		if s.Health.State != supervise.Ready {
			return 0
		} else if left := s.Health.Session.ToolsTTL(); i == 0 || left < ttl {
			ttl = left
		}
	}
	return ttl
}

// As returns the same tools, for calls that caller makes within the same run. Another
// Subject gets the tools of a fork instead, and another Project those that the run has there.
func (ts *Toolset) As(caller Caller) *Toolset {
	as := *ts
	if caller.Subject != "" && caller.Subject != ts.caller.Subject {
		as.browser = nil
	}
	as.setCaller(caller.or(ts.caller))
	now, was := as.caller.viewer(), ts.caller.viewer()
	if now == was {
		return &as
	}
	if now.Subject == was.Subject {
		as.run = ts.run.in(now.Project, now.ProjectIsRoot)
	} else {
		other := Caller{Subject: now.Subject, Project: now.Project, ProjectIsRoot: now.ProjectIsRoot}
		as.run = ts.run.InSession(&Session{ts.run.view().Viewer().Session}).Fork(other)
		if !ts.run.opts.Remote { // The calls that a run makes in another's name are still one conversation.
			as.run.shared.Seen = ts.run.shared.Seen
		}
	}
	as.snapshot = as.run.view().Latest()
	return &as
}

func (ts *Toolset) setCaller(c Caller) {
	if ts.run.opts.SignInURL != nil && c.Login != nil {
		ts.browser, c.Login = c.Login, nil
	}
	ts.caller = c
}

// identity returns the caller as the stages see it.
func (ts *Toolset) identity() request.Identity {
	c := &ts.caller
	return request.Identity{
		Run:          &ts.run.shared,
		Name:         c.Name,
		Client:       c.Client,
		Address:      c.Address,
		Claims:       c.Claims,
		SelfApprover: c.SelfApprover,
		Waiting:      c.Waiting,
		Approver:     c.Approver,
		Login:        c.Login,
		Browser:      ts.browser,
		Defers:       c.Defer != nil,
	}
}

func (ts *Toolset) lists() content.Lists { return ts.run.host.library.For(ts.identity()) }

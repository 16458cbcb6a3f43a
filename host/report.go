package host

import (
	"cmp"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/catalog"
	"github.com/mooring/mooring/host/internal/content"
	"github.com/mooring/mooring/host/internal/failure"
	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/host/internal/resolve"
	"github.com/mooring/mooring/host/internal/supervise"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/rawjson"
)

// State is where a server is in its life.
type State string

// The states. A server that is idle, connecting or down keeps the tools that it last listed.
const (
	// StateConnecting is the first attempt, or the first after a session was lost.
	StateConnecting = State(supervise.Connecting)
	StateReady      = State(supervise.Ready)
	// StateIdle servers start at their next call.
	StateIdle = State(supervise.Idle)
	// StateFailed and StateLoginRequired last while the server is retried in the background.
	StateFailed        = State(supervise.Failed)
	StateLoginRequired = State(supervise.LoginRequired)
	StateDisabled      = State(fleet.Disabled)
)

// ServerReport describes a server at one moment.
type ServerReport struct {
	Name, Alias string
	Required    bool
	Scope       config.Scope
	// Project and Subject say which instance the report is of, unless Scope is shared.
	Project, Subject string
	// Instances are all that are running, by project and subject. Only [Host.Servers] gives them.
	Instances []InstanceReport
	State     State
	// Err is why it failed or, while it is connecting, why its last session was lost.
	Err       error
	Transport string
	// Endpoint is its URL or command line, with references as written.
	Endpoint string
	// Protocol is the MCP revision under which it last listed its tools.
	Protocol    string
	ConnectTime time.Duration
	// Identity is what it says of itself, and Instructions what it wants a model to know.
	Identity     mcp.Implementation
	Instructions string
	// Resources and Prompts are empty if it has none. Otherwise they are "on", "off", or "restricted"
	// if they are off only because its entry restricts its tools.
	Resources, Prompts string
	// Advertised and Kept count its own tools. Tools also has the utility tools.
	Advertised, Kept int
	Tools            []Tool
	Skipped          []SkippedTool
	Warnings         []string
}

// InstanceReport describes one client's, one project's or one person's instance of a server.
type InstanceReport struct {
	// Subject is empty for the operator's.
	Project, Subject string
	// Session is the [SessionOptions.Name] of its client, if its entry has that scope.
	Session string
	State   State
	Err     error
	// Idle is how long it has been without a call, or zero while it is in use.
	Idle time.Duration
}

// SkippedTool is a tool that was not imported.
type SkippedTool struct {
	RemoteName string `json:"remote_name"`
	Reason     string `json:"reason"`
}

// Servers reports on each server, in the config's order. Of one that is not shared, it
// describes the instance of [Options.Caller], and lists everybody's.
func (h *Host) Servers() []ServerReport { return h.reportAll(h.tool) }

// Status is Servers with no more of each tool than its names. It copies no definition, and so suits a health check.
func (h *Host) Status() []ServerReport { return h.reportAll(h.toolNames) }

func (h *Host) reportAll(describe describer) []ServerReport {
	entries := h.fleet.Current().Entries
	servers := make([]*fleet.Status, len(entries))
	for i, e := range entries {
		servers[i] = h.own.view().Of(e)
	}
	reports := h.reports(servers, describe)
	for i, e := range entries {
		reports[i].Instances = h.reportInstances(e)
	}
	return reports
}

// Servers reports on the run's own, and shows nothing of another project's or person's.
func (r *Run) Servers() []ServerReport { return r.host.reports(r.view().Servers(), r.host.tool) }

func (h *Host) reports(servers []*fleet.Status, describe describer) []ServerReport {
	reports := make([]ServerReport, len(servers))
	for i, s := range servers {
		reports[i] = h.report(s, servers, describe)
	}
	return reports
}

func (h *Host) reportChange(s *fleet.Status) {
	var among []*fleet.Status
	for _, e := range h.fleet.Current().Entries {
		among = append(among, e.Overview())
	}
	h.opts.OnChange(h.report(s, among, h.tool))
}

func (h *Host) reportInstances(e *fleet.Entry) (reports []InstanceReport) {
	for _, in := range e.Instances() {
		if s := in.Now(); s != nil {
			reports = append(reports, InstanceReport{
				Project: in.Key().Project,
				Subject: in.Key().Subject,
				Session: in.SessionName(),
				State:   State(s.Health.State),
				Err:     failure.Public(s.Health.Err, h.redactor.For(in.Key().Subject)),
				Idle:    in.IdleFor(),
			})
		}
	}
	slices.SortFunc(reports, func(a, b InstanceReport) int {
		return cmp.Or(cmp.Compare(a.Project, b.Project), cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Session, b.Session))
	})
	return reports
}

func (h *Host) report(s *fleet.Status, among []*fleet.Status, describe describer) ServerReport {
	redactor := h.redactor.For(s.Key().Subject)
	r := ServerReport{
		Name:        s.Config.Name,
		Alias:       s.Config.Alias,
		Required:    !s.Config.Optional,
		Scope:       s.Config.Scope,
		Project:     s.Key().Project,
		Subject:     s.Key().Subject,
		State:       State(s.Health.State),
		Err:         failure.Public(s.Health.Err, redactor),
		Transport:   cmp.Or(s.Health.Transport, s.Config.TransportName()),
		Endpoint:    resolve.Endpoint(*s.Config, h.redactor),
		ConnectTime: s.Health.ConnectTime,
		Advertised:  s.Catalog.Advertised,
		Kept:        s.Catalog.Kept,
		Tools:       describeAll(s.Key().Subject, h.namedTools(s, among), describe),
	}
	if s.Listing != nil {
		r.Protocol, r.Instructions = s.Listing.Protocol, content.InstructionsOf(h.redactor, s)
		_ = rawjson.Decode(content.IdentityOf(h.redactor, s), &r.Identity) // What is odd in it is left out.
	}
	if s.Declares(protocol.ListResources) {
		r.Resources = offer(s.Config.OffersResources(), s.Config.Resources)
	}
	if s.Declares(protocol.ListPrompts) {
		r.Prompts = offer(s.Config.OffersPrompts(), s.Config.Prompts)
	}
	for _, skip := range s.Catalog.Skipped {
		r.Skipped = append(r.Skipped, SkippedTool{redactor.String(skip.Name), redactor.String(skip.Reason.Error())})
	}
	for _, warning := range s.Warnings() {
		r.Warnings = append(r.Warnings, redactor.String(warning))
	}
	return r
}

func offer(on bool, f config.Filter) string {
	switch {
	case on:
		return "on"
	case f.Enabled == nil:
		return "restricted"
	}
	return "off"
}

// namedTools returns a server's tools under the names that a new run would list.
func (h *Host) namedTools(s *fleet.Status, among []*fleet.Status) []*catalog.Tool {
	if !s.Catalog.HasHashedNames() {
		return s.Catalog.Tools
	}
	table := catalog.Table{Catalogs: []*catalog.Catalog{s.Catalog}, Started: h.fleet.Epoch()}
	for _, other := range among {
		if other.Config.Name != s.Config.Name && !other.Config.Disabled {
			table.Catalogs = append(table.Catalogs, other.Catalog)
		}
	}
	return table.Named(s.Catalog.Tools)
}

// Package control lets the commands use the host of a running mooring serve, over
// a Unix socket that only its owner can reach. A connection carries one request.
package control

import (
	"cmp"
	"os"
	"slices"
	"time"

	"github.com/mooring/mooring/cmd/mooring/internal/window"
	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/state/layers"
	"github.com/mooring/mooring/sdk"
)

// Op is what a request asks for.
type Op string

// Any host can answer these, with [Execute].
const (
	// Report describes the servers, whatever their state.
	Report Op = "report"
	// Tools lists the tools, or only the one that Target names.
	Tools Op = "tools"
	// Resources lists the resources and their templates.
	Resources Op = "resources"
	// Prompts lists the prompts.
	Prompts Op = "prompts"
	// Send makes one MCP request, which Method, Target and Arguments describe.
	Send Op = "send"
	// Record leaves the line of a call that the command could not make, since its tool was not to be had.
	Record Op = "record"
)

// Only a worker can answer these. It answers all but Attach even if the command has another config.
const (
	Status Op = "status"
	Reload Op = "reload"
	Stop   Op = "stop"
	// LoginChanged says that Subject has signed in to or out of the server Target.
	LoginChanged Op = "login_changed"
	// Restart gives the server Target a new session.
	Restart Op = "restart"
	// StandBy attends the list of waiting questions, for as long as its connection lasts.
	StandBy Op = "stand_by"
	// ApprovalLink asks for an address that leads to the approval page.
	ApprovalLink Op = "approval_link"
	// Attach turns the connection into an MCP endpoint.
	Attach Op = "attach"
)

// Request is what a command wants of a host.
type Request struct {
	Op Op
	// Servers limits the request to these servers, unless it is empty.
	Servers []string
	// Project is the folder in which the command was started.
	Project string
	// Environ is the command's environment, for its instances of the servers with scope "session".
	Environ []string
	// Target is the name of a tool, a prompt or a server, or the URI of a resource.
	Target string
	// Check makes a Report start the idle servers.
	Check bool
	// BestEffort has Tools list what there is, although a required server is down.
	BestEffort bool
	// Subject is the person of LoginChanged.
	Subject string

	// Method is that of a Send: tools/call, resources/read or prompts/get.
	Method    string
	Arguments []byte
	// Seen has labels that count as seen when the rules judge the request.
	Seen []string
	// DryRun has a call judged, and not made.
	DryRun bool

	// Expose, Search, Only and Agent are the flags of the endpoint to attach. Only is --server.
	Expose []string
	Search bool
	Only   string
	Agent  string
	// Narrowing is the endpoint's --only and --except.
	Narrowing Narrowing
	// Resumed means that the endpoint's client has had another worker.
	Resumed bool
	// Layers are those of a client that has attached from another process.
	Layers layers.Places
	// Window is the process of the endpoint's client, and StartWait its --start-wait.
	Window    window.Window
	StartWait time.Duration
}

// Response has the fields that its request asked for.
type Response struct {
	Servers                       []host.ServerReport
	Logins                        map[string]sdk.LoginStatus
	Tools                         []host.Tool
	Collisions                    []host.Collision
	Resources, Templates, Prompts []Item
	Warnings                      []string
	Result                        []byte
	IsError                       bool
	Ruling                        host.Ruling
	Changes                       host.Changes
	Process                       Process
	Windows                       []WindowReport
	Link                          string
	// Incomplete means that some server's part of a list is missing, as Warnings say.
	Incomplete bool
}

// An Item is a resource, a template or a prompt.
type Item struct {
	Server string
	Raw    []byte
}

// Process describes a running worker.
type Process struct {
	PID     int       `json:"pid"`
	Version string    `json:"version"`
	Started time.Time `json:"started"`
	// Listen is the URL of its HTTP endpoint, if it has one.
	Listen string `json:"listen,omitempty"`
}

// Session makes one client of all the commands in a folder.
func (r Request) Session() *host.Session {
	return host.NewSession(host.SessionOptions{Name: "commands", Shared: true, Environ: r.Environ})
}

// Covers reports whether the request is about a server.
func (r Request) Covers(s *config.Server) bool { return r.covers(s.Name) }

func (r Request) covers(server string) bool {
	return len(r.Servers) == 0 || slices.Contains(r.Servers, server)
}

// needsSameConfig is false of the requests that a worker answers whatever config the command has.
func (r Request) needsSameConfig() bool {
	return !slices.Contains([]Op{Status, Reload, Stop, LoginChanged, Restart, StandBy, ApprovalLink}, r.Op)
}

// isCall reports whether the request runs a tool, and so must not be repeated if its outcome is unknown.
func (r Request) isCall() bool { return r.Op == Send && r.Method == protocol.CallTool && !r.DryRun }

// needsLists reports whether the answer depends on what the servers list. A call or its dry run needs only the server
// of its tool, which the command has looked up already.
func (r Request) needsLists() bool {
	return r.Op != Record && (r.Op != Send || r.Method != protocol.CallTool)
}

// WorkingDir returns the project folder of a request. It is never empty, since a worker would then take its own folder.
func WorkingDir() string {
	dir, _ := os.Getwd()
	return cmp.Or(dir, os.Getenv("PWD"), os.DevNull)
}

package host

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/sdk"
)

// A Caller is who makes a call, and where whatever the call gives rise to goes.
// A field that is not set falls back to the run's caller, then to the host's. But
// nothing falls back from one Subject to another, and Login not from the operator either.
type Caller struct {
	// Name appears in prompts and in the audit log.
	Name string
	// Client is the name that the agent gives itself, for rules and records. Address is where it calls from.
	Client, Address string
	// Subject is the person, who has an instance of each server with scope "user". Empty means the operator.
	Subject string
	// Project is the folder whose instances of servers with scope "project" it uses, as a
	// path or a file: URI. It defaults to the working folder at the time of [Open].
	Project string
	// ProjectIsRoot means that the caller has named Project as one of its MCP roots. Only then do those
	// instances get the folder as their root, unless their entry enables roots.
	ProjectIsRoot bool
	// Claims is a JSON object of what is known of the Subject, for rules and plugins.
	Claims json.RawMessage
	// Waiting is told where to answer a call that has begun to wait on the approval page.
	// It is called on the goroutine of the call.
	Waiting func(directions string)
	// Progress is called on the goroutine of the call. A slow one misses updates.
	Progress func(Progress)
	// Approver and Elicitor take the place of the config's approval plugin. By
	// default that reads the terminal, so the program must not during a call.
	Approver sdk.Approver
	Elicitor sdk.Elicitor
	// SelfApprover is asked in place of any other about what a [Grant] with ApprovesOwnCalls allows.
	SelfApprover sdk.Approver
	// Sampler is the model that answers servers whose entry enables sampling.
	Sampler func(context.Context, SamplingRequest) (*mcp.CreateMessageWithToolsResult, error)
	// Roots answers servers whose entry enables roots.
	Roots func(context.Context) ([]*mcp.Root, error)
	// Log gets the messages that a call gives rise to, from LogLevel up, on a goroutine of
	// the host's. With no LogLevel it gets what servers send unasked.
	Log      func(LogMessage)
	LogLevel string
	// Notify gets the notifications that a server's vendor has defined, as Log gets messages. Each counts
	// as seeing the server's labels. Under a config with a policy there are none, since no policy can check them.
	Notify func(Notification)
	// Task, if set, has a call run as a task where its tool can. It is called on the goroutine of
	// the call, when the task is made and at each change, and call_timeout then stands still.
	// TaskTTL asks a server of the older era to keep the task for so long.
	Task    func(Task)
	TaskTTL time.Duration
	// Capabilities, if set, are those of the MCP client that the caller stands for. A
	// modern server is then offered only what both it and the server's entry allow.
	Capabilities json.RawMessage
	// Defer, if set, says which of a server's requests the caller would sooner answer
	// later. Where a call can be suspended, it then returns a [Result.Suspended].
	// Such a caller need never come back, so its own Approver's prompts do not take turns.
	Defer func(InputRequest) bool
	// Login reaches a person. Without it, a server that needs one to sign in fails
	// with [sdk.ErrLoginRequired]. That of a Subject serves only servers with scope "user".
	Login sdk.LoginUI
}

// Progress is a server's word on a call that is running.
type Progress struct {
	// Total is zero if it is not known.
	Done, Total float64
	Message     string
	// CallID is the ID that the call's [CallRecord] will have.
	CallID string
}

// Task is what a server last said of the task that a call has become.
type Task struct {
	// Status is working, input_required, completed, failed or cancelled.
	Status, Message string
	// TTL is how long the server keeps it, or zero if it gave no limit.
	TTL, PollInterval time.Duration
}

// SamplingRequest is a server's request for a completion, after the operator's limits.
type SamplingRequest struct {
	Server string
	// Model is the one that the operator's policy chose. If it is empty the choice
	// is the embedder's, and the server's hints are in Params.
	Model  string
	Params *mcp.CreateMessageWithToolsParams
}

func (c Caller) or(fallback Caller) Caller {
	if c.Subject != "" && c.Subject != fallback.Subject {
		fallback.Login, fallback.Claims, fallback.SelfApprover = nil, nil, nil
		if fallback.Subject != "" {
			fallback = Caller{Project: fallback.Project, ProjectIsRoot: fallback.ProjectIsRoot}
		}
	}
	c.Name, c.Client = cmp.Or(c.Name, fallback.Name), cmp.Or(c.Client, fallback.Client)
	c.Subject, c.Address = cmp.Or(c.Subject, fallback.Subject), cmp.Or(c.Address, fallback.Address)
	if c.Project == "" {
		c.Project, c.ProjectIsRoot = fallback.Project, c.ProjectIsRoot || fallback.ProjectIsRoot
	}
	c.Approver = cmp.Or(c.Approver, fallback.Approver)
	c.Elicitor = cmp.Or(c.Elicitor, fallback.Elicitor)
	c.Login, c.SelfApprover = cmp.Or(c.Login, fallback.Login), cmp.Or(c.SelfApprover, fallback.SelfApprover)
	if c.Waiting == nil {
		c.Waiting = fallback.Waiting
	}
	if c.Progress == nil {
		c.Progress = fallback.Progress
	}
	if c.Sampler == nil {
		c.Sampler = fallback.Sampler
	}
	if c.Roots == nil {
		c.Roots = fallback.Roots
	}
	if c.Log == nil {
		c.Log, c.LogLevel = fallback.Log, cmp.Or(c.LogLevel, fallback.LogLevel)
	}
	if c.Notify == nil {
		c.Notify = fallback.Notify
	}
	if c.Task == nil {
		c.Task, c.TaskTTL = fallback.Task, cmp.Or(c.TaskTTL, fallback.TaskTTL)
	}
	if c.Capabilities == nil {
		c.Capabilities = fallback.Capabilities
	}
	if c.Claims == nil {
		c.Claims = fallback.Claims
	}
	if c.Defer == nil {
		c.Defer = fallback.Defer
	}
	return c
}

func (c Caller) viewer() fleet.Viewer {
	return fleet.Viewer{Subject: c.Subject, Project: c.Project, ProjectIsRoot: c.ProjectIsRoot}
}

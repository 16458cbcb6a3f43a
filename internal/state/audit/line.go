// Package audit keeps one JSON line for each call, and reads such lines.
//
// A [Log] is the file of an audit block: a call waits for its line, and a failure is for the host to act on.
// A [History] is the default: it is bounded in size, and no call waits for it. Both write a [Line] in the same way,
// and both note a call in a journal while the call is in flight, so that a process which is killed leaves a trace.
package audit

import (
	"time"

	"github.com/segmentio/encoding/json"
)

// The line of a tool's call is of version 1. That of any other request has no Tool, and is of version 2.
const callVersion, requestVersion = 1, 2

// Line is one call. Its text is already redacted. docs/history.md describes the fields.
// A new field needs its line in encode.go too.
type Line struct {
	Version    int       `json:"version"`
	Time       time.Time `json:"time"`
	ID         string    `json:"id"`
	Caller     string    `json:"caller"`
	Subject    string    `json:"subject,omitempty"`
	Project    string    `json:"project,omitempty"`
	Client     string    `json:"client,omitempty"`
	Server     string    `json:"server"`
	Method     string    `json:"method"`
	Target     string    `json:"target,omitempty"`
	Tool       string    `json:"tool"`
	RemoteTool string    `json:"remote_tool"`
	Decision   string    `json:"decision"`
	Rule       string    `json:"rule,omitempty"`
	DurationMS float64   `json:"duration_ms"`
	Outcome    Outcome   `json:"outcome"`

	// Older lines lack the fields from here to Error.
	Cause       string   `json:"cause,omitempty"`
	StoppedBy   Stop     `json:"stopped_by,omitempty"`
	ApprovedBy  string   `json:"approved_by,omitempty"`
	Logged      []string `json:"logged,omitempty"`
	ResultBytes int      `json:"result_bytes,omitempty"`
	Person      string   `json:"person,omitempty"`
	Address     string   `json:"address,omitempty"`
	// Claims has null for a claim that the config asks about and the token lacks. AllClaims means that the
	// token had no others.
	Claims    json.RawMessage `json:"claims,omitempty"`
	AllClaims bool            `json:"all_claims,omitempty"`
	Seen      []string        `json:"seen,omitempty"`
	// Lines of one Subject share labels if they have the same Conversation, and rates if they have the same Counter.
	Conversation string `json:"conversation,omitempty"`
	Counter      string `json:"counter,omitempty"`
	// WantedServer and WantedTool stand for Server and RemoteTool if the tool was not in the caller's tool set.
	WantedServer string `json:"wanted_server,omitempty"`
	WantedTool   string `json:"wanted_tool,omitempty"`

	Error     string          `json:"error,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
}

// An Outcome is how a call has ended.
type Outcome string

// The outcomes.
const (
	OK            Outcome = "ok"
	ToolError     Outcome = "tool_error"
	ServerError   Outcome = "server_error"
	Unknown       Outcome = "unknown"
	NotSent       Outcome = "not_sent"
	Withheld      Outcome = "withheld"
	InputRequired Outcome = "input_required"
)

// A Stop is the part of the config that has kept a call from being sent.
type Stop string

// The stops. ByFilter stands for all that decides what a caller is offered: filters, the lock, and its rights.
const (
	ByFilter   Stop = "filter"
	ByRule     Stop = "rule"
	ByApproval Stop = "approval"
)

// Failed reports whether the call was denied, was refused or has failed. A call that only waits for
// its client to come back with an answer has not.
func (l *Line) Failed() bool { return l.Outcome != OK && (l.Outcome != InputRequired || l.Cause != "") }

// Owner returns the server and the server's own name for the tool, also if the caller was not offered that tool.
func (l *Line) Owner() (server, remoteTool string) {
	if l.WantedServer != "" {
		return l.WantedServer, l.WantedTool
	}
	return l.Server, l.RemoteTool
}

// Duration returns how long the call took.
func (l *Line) Duration() time.Duration {
	return time.Duration(l.DurationMS * float64(time.Millisecond))
}

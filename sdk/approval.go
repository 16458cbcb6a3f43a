package sdk

import (
	"context"
	"encoding/json"
)

// An Approver asks a person whether a tool call may run. It may also be an
// [Elicitor], a [Settler] and a [PageLinker]. Its methods may be called concurrently, and
// return when ctx ends, whose deadline is the time left to answer.
// Every string in a request comes from a server or a model: show it as text.
type Approver interface {
	// Approve waits for the decision. An error is a denial.
	Approve(ctx context.Context, call Approval) (Decision, error)
}

// Approval is a tool call that awaits a decision.
type Approval struct {
	Caller, Server string
	// Tool is the imported name, and RemoteTool the server's own.
	Tool, RemoteTool string
	Description      string
	// Annotations are the tool's hints, as the server gave them, or empty.
	Annotations json.RawMessage
	// Arguments are the bytes that will be sent, except that each known secret
	// reads REDACTED(NAME).
	Arguments json.RawMessage
	// Reason is why a rule or a policy asks, if one does. The decision then covers this call alone.
	Reason string
	// Client is the name that the agent gives itself, and Project the folder that it works in. Either may be empty.
	Client, Project string
	// CallID is the id that the call has in the audit log.
	CallID string
	// QuestionID names the question in its [Outcome]. It is empty if no outcome will follow.
	QuestionID string
	// Subject is the person who makes the call, and is empty for the operator. SubjectName is their
	// readable name, which may be empty and need not be unique.
	Subject, SubjectName string
	// Claims is a JSON object of what is known of the Subject, or empty.
	Claims json.RawMessage
}

// Decision answers an [Approval]. Its zero value denies.
type Decision struct {
	Allow bool
	// ForRun extends Allow to this tool for the rest of the caller's run.
	ForRun bool
	// Reason explains a denial.
	Reason string
	// By names the person who has decided, for the audit log. Leave it empty if you do not know who did.
	By string
}

// An Elicitor puts a server's question to a person.
type Elicitor interface {
	// Elicit waits for the answer. An error cancels the question.
	Elicit(ctx context.Context, question Elicitation) (Answer, error)
}

// Elicitation is a server's question: a form, or an address to visit.
type Elicitation struct {
	Caller, Server string
	Message        string
	// Schema is the JSON Schema of a form: an object with flat properties.
	Schema json.RawMessage
	// URL is set in place of Schema. It is an http or https address, to be shown
	// whole and opened only with consent.
	URL string
	// The remaining fields are as in an [Approval].
	Client, Project      string
	QuestionID           string
	Subject, SubjectName string
	Claims               json.RawMessage
}

// Answer replies to an [Elicitation].
type Answer struct {
	Action Action `json:"action"`
	// Content is an accepted form's JSON object. The host adds the schema's
	// defaults and validates it.
	Content json.RawMessage `json:"content,omitempty"`
	// AsShown means that the person has seen those defaults. The host then adds none for an optional field.
	AsShown bool `json:"-"`
}

// Action is what a person did with an [Elicitation].
type Action string

// The actions, as MCP spells them.
const (
	Accept  Action = "accept"
	Decline Action = "decline"
	Cancel  Action = "cancel"
)

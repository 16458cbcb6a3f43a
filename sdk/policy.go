package sdk

import (
	"context"
	"encoding/json"
)

// A Policy checks what goes to a server, and what comes back. Its methods may be called
// concurrently, and return when ctx ends. An error is a denial, as is taking more than ten seconds.
type Policy interface {
	// CheckCall comes after the operator's rules, and before approval.
	CheckCall(ctx context.Context, call Call) (Verdict, error)
	// CheckResult gets MCP's result after redaction or, if the server refused the
	// call, its JSON-RPC error object. The call has run, whatever the verdict.
	CheckResult(ctx context.Context, call Call, result json.RawMessage) (Verdict, error)
}

// Call is a request on its way to a server. Do not change what its fields refer to.
type Call struct {
	// Subject is empty for the operator.
	Caller, Subject, Project string
	// SubjectName, Claims and Client are as in an [Approval].
	SubjectName string
	Claims      json.RawMessage
	Client      string
	// Seen has the labels of the servers that the caller has used.
	Seen   []string
	Server string
	// Method is tools/call, or that of another request, such as resources/read.
	Method string
	// Tool is the imported name, and RemoteTool the server's own. Both are empty unless a tool was called.
	Tool, RemoteTool string
	// Annotations are the tool's hints, as the server gave them, or empty.
	Annotations json.RawMessage
	// Arguments are the tool's, or the params of another request.
	Arguments json.RawMessage
	// DryRun means that nothing will be sent, whatever the verdict.
	DryRun bool
	// ID is as in the audit log. It is the same when the call and its result are checked, and empty in a dry run.
	ID string
}

// A Verdict is what a [Policy] decides. Its zero value allows.
type Verdict struct {
	// Deny refuses a call, or withholds a result. Ask leaves that to a person.
	Deny, Ask bool
	// Reason is for the model, or for the person who is asked.
	Reason string
	// Replacement, if set, is a JSON object that takes the place of the result, or of the
	// arguments of tools/call. Those meet the rules again, and are what is approved and sent.
	Replacement json.RawMessage
}

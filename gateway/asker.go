package gateway

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/plugin/login"
	"github.com/mooring/mooring/internal/secret/redact"
	"github.com/mooring/mooring/internal/state/audit"
	"github.com/mooring/mooring/internal/text/printable"
	"github.com/mooring/mooring/sdk"
)

// A question is a request for a client.
type question struct {
	method string
	params rawjson.Object
	// approval is the key of the call, if a person is asked about a call of their own.
	approval string
}

func rootsQuestion() question { return question{method: protocol.ListRoots, params: rawjson.Object{}} }

// An asker puts the questions that arise during a call to the client that made the call.
type asker struct {
	can    capabilities
	modern bool
	// remote means that the client has come over HTTP.
	remote bool
	ask    func(context.Context, question) (rawjson.Object, error)
	// lacked is set once the client could not be asked something.
	lacked atomic.Pointer[missingCapability]
	// signingIn is set once the client has been asked to open a page at which the person signs in.
	signingIn atomic.Bool
	// approvalURL is set if the call has been put on the person's page, and does not wait for their answer.
	approvalURL atomic.Pointer[string]
}

// question words a request for a client that can take it.
func (a *asker) question(req host.InputRequest) question {
	if req.Roots {
		return rootsQuestion()
	}
	if s := req.Sampling; s != nil {
		encoded, _ := json.Marshal(s.Params) // They were decoded from JSON.
		params, _ := rawjson.ParseObject(encoded)
		return question{method: protocol.Sample, params: params.Without("_meta")}
	}
	e := req.Elicitation
	params := rawjson.Object{{Key: "message", Value: rawjson.Quote(e.Message)}}
	if e.URL == "" {
		params = params.With("requestedSchema", e.Schema)
	} else {
		params = params.With("mode", rawjson.Quote("url")).With("url", rawjson.Quote(e.URL))
	}
	if e.URL != "" && !a.modern {
		params = params.With("elicitationId", rawjson.Quote(rand.Text()))
	}
	if e.Server != "" {
		params = params.With("_meta", fromServer(e.Server))
	}
	return question{method: protocol.Elicit, params: params}
}

func (a *asker) request(ctx context.Context, req host.InputRequest) (rawjson.Object, error) {
	if missing := a.can.missingFor(req); missing != nil {
		a.lacked.Store(missing)
		return nil, missing
	}
	return a.ask(ctx, a.question(req))
}

func (a *asker) Elicit(ctx context.Context, e sdk.Elicitation) (sdk.Answer, error) {
	result, err := a.request(ctx, host.InputRequest{Elicitation: &e})
	return answerIn(result), err
}

func answerIn(result rawjson.Object) sdk.Answer {
	return sdk.Answer{Action: sdk.Action(result.String("action")), Content: result.Get("content"), AsShown: true}
}

func (a *asker) sample(ctx context.Context, s host.SamplingRequest) (*mcp.CreateMessageWithToolsResult, error) {
	fields, err := a.request(ctx, host.InputRequest{Sampling: &s})
	if err != nil {
		return nil, err
	}
	result := new(mcp.CreateMessageWithToolsResult)
	return result, rawjson.Decode(fields.Bytes(), result)
}

// roots returns no roots, and no error, for a client that does not offer them.
func (a *asker) roots(ctx context.Context) ([]*mcp.Root, error) {
	if !a.can.Roots {
		return nil, nil
	}
	fields, err := a.request(ctx, host.InputRequest{Roots: true})
	var result mcp.ListRootsResult
	if err == nil {
		err = rawjson.Decode(fields.Bytes(), &result)
	}
	return result.Roots, err
}

// approvalForm puts deny first, since some clients accept a form with whatever its first choice is.
const approvalForm = `{"type":"object","required":["decision"],` +
	`"properties":{"decision":{"type":"string","title":"Allow this call?",%s}}}`

func (a *asker) Approve(ctx context.Context, call sdk.Approval) (decision sdk.Decision, err error) {
	if a.can.Form {
		decision, err = approveByForm(ctx, call, a.Elicit)
	} else {
		a.lacked.Store(missingForm)
		err = errors.New("it needs approval, and this client offers no elicitation to ask for it; " +
			`use a client that does, name an approver in the config, as with approver "approval-web" {}, ` +
			`or run: mooring approve`)
	}
	decision.By = a.whoAnswers(call)
	return decision, err
}

type elicitFunc = func(context.Context, sdk.Elicitation) (sdk.Answer, error)

func approveByForm(ctx context.Context, call sdk.Approval, elicit elicitFunc) (sdk.Decision, error) {
	message := fmt.Sprintf("Mooring: allow a call to %s of server %q?", call.Tool, call.Server)
	message += "\nArguments: " + printable.JSON(string(call.Arguments))
	if len(call.Annotations) > 0 {
		message += "\nThe server's hints: " + printable.JSON(string(call.Annotations))
	}
	choices := `"enum":["deny","once","run"],` +
		`"enumNames":["Deny","Allow once","Allow this tool until the client disconnects"]`
	if call.Reason != "" {
		message += "\nWhy: " + printable.Text(call.Reason)
		choices = `"enum":["deny","once"],"enumNames":["Deny","Allow once"]`
	}
	answer, err := elicit(ctx, sdk.Elicitation{Message: message, Schema: fmt.Appendf(nil, approvalForm, choices)})
	return decisionOf(answer, call.Reason == ""), err
}

// whoAnswers names the person at the client. Only a stream's client is known to be on this machine.
func (a *asker) whoAnswers(call sdk.Approval) string {
	client := cmp.Or(call.Client, "the client")
	if a.remote {
		return fmt.Sprintf("the holder of the token %q in %s", call.Caller, client)
	}
	return audit.LocalUser() + " in " + client
}

// decisionOf approves only for one of the form's choices, since some clients accept a form that nobody has seen.
func decisionOf(answer sdk.Answer, offersRun bool) sdk.Decision {
	content, _ := rawjson.ParseObject(answer.Content)
	switch choice := content.String("decision"); {
	case answer.Action != sdk.Accept, choice == "deny":
		return sdk.Decision{Reason: "the person at the client did not accept it"}
	case choice == "once":
		return sdk.Decision{Allow: true}
	case choice == "run" && offersRun:
		return sdk.Decision{Allow: true, ForRun: true}
	}
	return sdk.Decision{Reason: `the client accepted the form without one of its choices in "decision"`}
}

// signIn sends the address masked, since a client shows what it opens.
func (a *asker) signIn(ctx context.Context, q login.Question) (string, error) {
	message := "Mooring: a server needs you to sign in."
	switch q.Kind {
	case login.Prompt: // MCP forbids asking for a credential in a form.
		return "", errors.ErrUnsupported
	case login.ShowCode:
		message = "Mooring: a server needs you to sign in, with the code " + printable.Line(q.Text, 100)
	}
	a.signingIn.Store(true)
	answer, err := a.Elicit(ctx, sdk.Elicitation{Message: message, URL: redact.Shown(ctx, q.URL)})
	if err == nil && answer.Action != sdk.Accept {
		err = sdk.ErrLoginRequired
	}
	return "", err
}

// Package input applies the operator's policy to what a server asks of the host: a
// person's input, or a model's.
package input

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/mcp/jsonrpc"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/secret/redact"
	"github.com/mooring/mooring/sdk"
)

// An Elicitation is a server's question, which the policy lets a person see.
type Elicitation struct {
	sdk.Elicitation
	timeout time.Duration
	form    *form
}

// NewElicitation reads the params of elicitation/create, and redacts them.
func NewElicitation(
	entry *config.Server, caller string, params rawjson.Object, redactor *redact.Redactor,
) (*Elicitation, error) {
	if entry.Elicitation.Disabled {
		const message = "elicitation is turned off for this server"
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: message}
	}
	e := &Elicitation{timeout: entry.Elicitation.Timeout}
	e.Caller, e.Server, e.Message = caller, entry.Name, redactor.Named(params.String("message"))
	var err error
	switch mode := params.String("mode"); mode {
	case "url":
		e.URL = redactor.Named(params.String("url"))
		u, parseErr := url.Parse(params.String("url"))
		if parseErr != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
			err = errors.New("url is not an http or https address")
		}
	case "form", "":
		if e.form, err = parseForm(params.Get("requestedSchema")); err == nil {
			e.Schema = redactor.NamedJSON(params.Get("requestedSchema"))
		}
	default:
		err = fmt.Errorf("unknown mode %q", mode)
	}
	if err != nil {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "elicitation: " + err.Error()}
	}
	return e, nil
}

// formKey is the key of a question's form, in the context that its elicitor is given.
type formKey struct{}

// Check takes an elicitor's context, and returns why [Elicitation.Ask] would not send an answer. The schema that an
// elicitor sees cannot tell that, since it is redacted.
func Check(ctx context.Context, answer sdk.Answer) error {
	asked, _ := ctx.Value(formKey{}).(*form)
	_, err := asked.complete(answer)
	return err
}

// Ask always returns a result for the server. The error says why that is not the person's answer.
func (e *Elicitation) Ask(ctx context.Context, elicitor sdk.Elicitor) (rawjson.Object, error) {
	late := fmt.Errorf("nobody answered within %v (elicitation.timeout)", e.timeout)
	ctx, cancel := context.WithTimeoutCause(ctx, e.timeout, late)
	defer cancel()
	answer, err := elicitor.Elicit(context.WithValue(ctx, formKey{}, e.form), e.Elicitation)
	var content []byte
	if err == nil {
		content, err = e.form.complete(answer)
	}
	switch {
	case ctx.Err() != nil:
		answer.Action, err = sdk.Cancel, context.Cause(ctx)
	case err != nil:
		answer.Action = sdk.Decline
	case answer.Action != sdk.Accept && answer.Action != sdk.Decline:
		answer.Action = sdk.Cancel
	}
	result := rawjson.Object{{Key: "action", Value: rawjson.Quote(string(answer.Action))}}
	if answer.Action == sdk.Accept && content != nil {
		result = result.With("content", content)
	}
	return result, err
}

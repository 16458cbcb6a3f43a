package record

import (
	"context"
	"errors"
	"fmt"

	"github.com/mooring/mooring/host/internal/clock"
	"github.com/mooring/mooring/host/internal/failure"
	"github.com/mooring/mooring/host/internal/request"
	"github.com/mooring/mooring/host/internal/session"
	"github.com/mooring/mooring/internal/mcp/jsonrpc"
	"github.com/mooring/mooring/internal/secret/redact"
	"github.com/mooring/mooring/internal/state/audit"
	"github.com/mooring/mooring/sdk"
)

func outcomeOf(decision request.Decision, ending Ending) audit.Outcome {
	switch err := ending.Shown; {
	case ending.IsSuspended:
		return audit.InputRequired
	case ending.IsError:
		return audit.ToolError
	case err == nil:
		return audit.OK
	case errors.Is(err, failure.ErrWithheld):
		return audit.Withheld
	case errors.Is(err, failure.ErrOutcomeUnknown):
		return audit.Unknown
	case decision == request.Denied, decision == request.Refused:
		return audit.NotSent
	case errors.Is(err, failure.ErrUnavailable), errors.Is(err, sdk.ErrNotDelivered):
		return audit.NotSent
	case errors.Is(err, failure.ErrDenied):
		return audit.InputRequired
	}
	return audit.ServerError
}

// causeOf returns the zero cause for a request that has not failed.
func causeOf(outcome audit.Outcome, err error) request.Cause {
	if outcome == audit.ToolError {
		return request.Cause{Words: "the tool ran, and reported an error"}
	} else if err == nil {
		return request.Cause{}
	}
	cause, isGiven := errors.AsType[request.Cause](err)
	if !isGiven {
		cause.Words = describe(outcome, err)
	}
	if outcome != audit.NotSent { // A rule or a person has stopped only a server's question, or its result.
		cause.By = ""
	}
	return cause
}

// describe goes by the kind of an error. It quotes only an error that arose before the server got the request.
func describe(outcome audit.Outcome, err error) string {
	timeout, timedOut := errors.AsType[clock.Timeout](err)
	refusal, refused := errors.AsType[*jsonrpc.Error](err)
	switch status := session.HTTPStatus(err); {
	case errors.Is(err, failure.ErrClosed):
		return "Mooring was stopping"
	case errors.Is(err, sdk.ErrLoginRequired):
		return "the server needs a login"
	case timedOut:
		return "the server gave " + timeout.Error()
	case errors.Is(err, context.Canceled):
		return "the caller cancelled it, or went away"
	case errors.Is(err, failure.ErrLimit):
		return "a message was too long, or too deeply nested"
	case errors.Is(err, failure.ErrArguments):
		return "the arguments were not valid"
	case errors.Is(err, failure.ErrCollision):
		return "several servers claim this name"
	case outcome == audit.Withheld:
		return "the reply did not match the lock, or its skill's digest"
	case outcome == audit.InputRequired:
		return "the server asked for input, and did not get it"
	case status != 0:
		return fmt.Sprintf("the server answered with HTTP status %d", status)
	case refused:
		return fmt.Sprintf("the server answered with the error code %d", refusal.Code)
	case errors.Is(err, failure.ErrNotFound):
		return "no server offers it"
	case errors.Is(err, failure.ErrUnavailable):
		return redact.WithoutOutput(err)
	case errors.Is(err, context.DeadlineExceeded):
		return "the caller's time ran out"
	case outcome == audit.Unknown:
		return "the server ended, or its connection was lost, before it answered"
	case outcome == audit.NotSent:
		return "the request could not be made"
	}
	return "the server's reply could not be used"
}

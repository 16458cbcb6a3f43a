package host

import (
	"cmp"
	"context"
	"errors"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/host/internal/input"
	"github.com/mooring/mooring/host/internal/session"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/sdk"
)

// An InputRequest is what a server asks for during a call. One of the last three fields is set.
type InputRequest struct {
	// Key is its name among the requests of a [Suspended] call.
	Key         string
	Elicitation *sdk.Elicitation
	Sampling    *SamplingRequest
	Roots       bool
}

// A serverRequest is an InputRequest that the policy now in force lets through.
type serverRequest struct {
	// InputRequest asks for nothing if the host has the answer itself.
	InputRequest
	// ask returns the result for the server.
	ask func(context.Context, Caller) (rawjson.Object, error)
}

func (op *operation) readRequest(q session.Question) (serverRequest, error) {
	s := op.View().Server(op.Server)
	switch {
	case s == nil:
		return serverRequest{}, errors.New("the server was removed")
	case q.Method == protocol.Elicit:
		return op.readElicitation(s, q.Params)
	case q.Method == protocol.Sample:
		return op.readSampling(s, q.Params)
	case q.Method == protocol.ListRoots:
		return readRoots(s)
	}
	return serverRequest{}, errors.ErrUnsupported
}

func (op *operation) readElicitation(s *fleet.Status, params rawjson.Object) (serverRequest, error) {
	e, err := input.NewElicitation(s.Config, op.Who.Name, params, op.tools.run.redactor())
	if err != nil {
		return serverRequest{}, err
	}
	e.Client, e.Project = op.Who.Client, op.View().Project()
	e.Subject, e.SubjectName, e.Claims = op.Who.Subject(), op.host.state.Load().guard.SubjectName(op.Who), op.Who.Claims
	ask := func(ctx context.Context, caller Caller) (rawjson.Object, error) {
		result, err := e.Ask(ctx, cmp.Or[sdk.Elicitor](caller.Elicitor, op.host.state.Load().plugins))
		if err != nil {
			op.host.log.Warn("its question was not answered", "server", op.Server, "error", op.tools.run.public(err))
		}
		return result, nil
	}
	return serverRequest{InputRequest{Elicitation: &e.Elicitation}, ask}, nil
}

func (op *operation) readSampling(s *fleet.Status, params rawjson.Object) (serverRequest, error) {
	sampling, err := input.NewSampling(s.Config.Sampling, s.SamplingRate, &op.toolRounds, params)
	if err != nil {
		return serverRequest{}, err
	}
	req := SamplingRequest{Server: op.Server, Model: sampling.Model, Params: &sampling.Params}
	ask := func(ctx context.Context, caller Caller) (rawjson.Object, error) {
		if caller.Sampler == nil {
			return nil, errors.New("sampling: this client has no model to answer with")
		}
		return sampling.Ask(ctx, func(ctx context.Context) (*mcp.CreateMessageWithToolsResult, error) {
			return caller.Sampler(ctx, req)
		})
	}
	return serverRequest{InputRequest{Sampling: &req}, ask}, nil
}

// readRoots gives the server no root if the caller has none. s may be nil.
func readRoots(s *fleet.Status) (serverRequest, error) {
	if s == nil || !s.OffersRoots() {
		return serverRequest{}, input.RootsNotOffered()
	}
	if roots := s.FixedRoots(); roots != nil {
		return serverRequest{ask: func(context.Context, Caller) (rawjson.Object, error) { return roots, nil }}, nil
	}
	ask := func(ctx context.Context, caller Caller) (rawjson.Object, error) {
		if caller.Roots == nil {
			caller.Roots = s.SessionRoots()
		}
		return input.AskRoots(ctx, s.Config.Elicitation.Timeout, caller.Roots)
	}
	return serverRequest{InputRequest{Roots: true}, ask}, nil
}

// answer has the caller respond to a server's request now.
func (op *operation) answer(ctx context.Context, q session.Question) (rawjson.Object, error) {
	req, err := op.readRequest(q)
	if err != nil {
		return nil, err
	}
	return op.supply(ctx, req, *op.caller())
}

// supply returns the input that the server may have.
func (op *operation) supply(ctx context.Context, req serverRequest, from Caller) (rawjson.Object, error) {
	result, err := req.ask(ctx, from)
	if err == nil {
		st := op.host.state.Load()
		err = st.guard.JudgeAnswer(ctx, &op.Request, st.generation.Entry(op.Server))
	}
	if err != nil {
		return nil, err
	}
	return result, nil
}

func (req serverRequest) deferredBy(c *Caller) bool {
	return (req.Elicitation != nil || req.Sampling != nil || req.Roots) && c.Defer(req.InputRequest)
}

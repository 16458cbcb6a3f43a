package host

import (
	"bytes"
	"context"
	"errors"

	"github.com/mooring/mooring/host/internal/clock"
	"github.com/mooring/mooring/host/internal/failure"
	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/host/internal/inprocess"
	"github.com/mooring/mooring/host/internal/input"
	"github.com/mooring/mooring/host/internal/session"
	"github.com/mooring/mooring/internal/async"
	"github.com/mooring/mooring/internal/mcp/conform"
	"github.com/mooring/mooring/internal/mcp/jsonrpc"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/sdk"
)

// send is the action of a request for a server. It returns what the caller may have of the reply.
func (op *operation) send(ctx context.Context, st *state, s *fleet.Status) (Result, error) {
	op.record.Sending(st.recorder)
	result, err := op.exchange(ctx, s)
	st.guard.MarkLabels(&op.Request, s)
	if err != nil && op.Resend(err) {
		return Result{}, errNextSession
	}

	// The policies in force see the reply. If a reload has left none, those that saw the request do.
	g := op.host.state.Load().guard
	if g.IsEmpty() {
		g = st.guard
	}
	switch {
	case err != nil:
		if op.host.life.Err() != nil {
			err = sdk.Tag(err, ErrClosed)
		}
		return Result{}, g.CheckFailure(ctx, &op.Request, failure.Of(op.Server, failure.Classify(err)))
	case result.Suspended != nil:
		return result, nil
	}
	checked, err := g.CheckResult(ctx, &op.Request, result.Raw)
	if err != nil {
		return Result{}, err
	} else if !bytes.Equal(checked, result.Raw) {
		result = Result{Raw: checked, IsError: op.IsCall() && conform.IsError(rawjson.Find(checked, "isError"))}
	}
	return result, nil
}

// exchange makes the request on its session, within the entry's time limits.
func (op *operation) exchange(ctx context.Context, s *fleet.Status) (Result, error) {
	caller, current := op.caller(), op.Settled.Session
	if caller.Task != nil && op.Tool != nil && op.View().Rights() != nil {
		var stop func()
		ctx, stop = op.whileGranted(ctx, s)
		defer stop()
	}
	if limit := s.Config.MaxCallTimeout; limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = clock.WithTimeout(ctx, clock.Timeout{Setting: "max_call_timeout", After: limit})
		defer cancel()
	}
	ctx, cancel := clock.WithTimeout(ctx, clock.Timeout{Setting: "call_timeout", After: s.Config.CallTimeout})
	defer cancel()

	req, party := op.sessionRequest(s), op.sessionCaller(ctx, s)
	if caller.Log != nil || caller.Notify != nil {
		logs := &async.Outbox{Limit: maxWaitingLogBytes}
		defer logs.Flush(logFlushTimeout)
		party.Log, party.LogLevel = op.tools.run.logTo(op.Server, *caller, logs), caller.LogLevel
		party.Notify = op.tools.notifyTo(op.Server, logs)
	}
	var later *deferral
	if op.maySuspend() {
		req.Required, _ = rawjson.ParseObject(op.tools.state)
		later = &deferral{op: op, responses: op.tools.responses, spent: req.Required != nil}
		party.Suspend, party.Answer = later.suspend, later.answer
	}

	reply, err := current.Call(ctx, party, req)
	if err != nil {
		return Result{}, op.tagNotFound(err)
	} else if later != nil && later.requests != nil {
		return Result{Suspended: &Suspended{later.requests, reply.Raw}}, nil
	}
	return op.screen(ctx, s, reply)
}

func (op *operation) sessionRequest(s *fleet.Status) session.Request {
	req := session.Request{
		Method:       op.Method,
		Params:       op.Params,
		InputTimeout: s.Config.Elicitation.Timeout,
		Restartable:  s.Config.MaxCallTimeout > 0,
	}
	caller, current := op.caller(), op.Settled.Session
	declared, modern := caller.Capabilities, current.Protocol() == protocol.Modern
	if declared != nil && modern {
		req.Capabilities = input.Narrowed(s.Capabilities(), declared, s.FixedRoots() != nil)
	}
	if op.Method != protocol.CallTool {
		return req
	}
	req.Mirrored = s.Catalog.Mirrored(op.Tool)
	if current.RunsTasks(op.Tool.TaskSupport) {
		knowsTasks := declared == nil || rawjson.Find(rawjson.Find(declared, "extensions"), protocol.Tasks) != nil
		req.AsTask = caller.Task != nil || !modern && op.Tool.TaskSupport == "required"
		req.TaskTTL, req.TaskIfRequired = caller.TaskTTL, modern && knowsTasks
	}
	return req
}

func (op *operation) sessionCaller(ctx context.Context, s *fleet.Status) session.Caller {
	caller, run := op.caller(), op.tools.run
	party := session.Caller{
		ID:     op.Who.Run.ID,
		Name:   caller.Name,
		Person: op.Who.Subject(),
		Answer: op.answer,
		Login:  op.Who.LoginTo(s),
		Meta:   traceMeta(ctx),
	}
	if inprocess.WantsCaller(op.host.opts.InProcess[op.Server]) {
		party.Meta = inprocess.WithCaller(party.Meta, inprocess.Caller{
			Name: caller.Name, Client: caller.Client, Address: caller.Address,
			Subject: party.Person, Project: op.Project(), Claims: caller.Claims,
		})
	}
	if restarts := s.Config.MaxCallTimeout > 0; restarts || caller.Progress != nil {
		party.Progress = func(p session.Progress) {
			if restarts {
				clock.Restart(ctx)
			}
			if caller.Progress != nil {
				message := run.redactor().String(p.Message)
				caller.Progress(Progress{Done: p.Done, Total: p.Total, Message: message, CallID: op.ID})
			}
		}
	}
	if caller.Task != nil {
		party.Task = func(t session.Task) {
			t.Message = run.redactor().String(t.Message)
			caller.Task(Task(t))
		}
	}
	if op.host.opts.TracerProvider != nil {
		party.Sending = op.traceSending(ctx, s)
	}
	return party
}

// tagNotFound knows each era's error for a resource that does not exist.
func (op *operation) tagNotFound(err error) error {
	code := int64(protocol.CodeResourceNotFound)
	if op.Settled.Session.Protocol() == protocol.Modern {
		code = jsonrpc.CodeInvalidParams
	}
	refusal, refused := errors.AsType[*jsonrpc.Error](err)
	if refused && op.Method == protocol.ReadResource && refusal.Code == code {
		return sdk.Tag(err, ErrNotFound)
	}
	return err
}

// screen applies the entry that is in force now to a reply, unless a reload has removed the server.
func (op *operation) screen(ctx context.Context, s *fleet.Status, reply session.Result) (Result, error) {
	if now := op.View().Server(op.Server); now.Usable() && now.Instance == s.Instance {
		s = now
	}
	raw, err := op.host.library.Screen(ctx, &op.Request, s, reply)
	if err != nil {
		return Result{}, err
	}
	result := Result{Raw: raw, IsError: op.IsCall() && conform.IsError(reply.Fields.Get("isError"))}
	if result.IsError || s.Config.RedactResults {
		result.Raw = op.tools.run.redactor().JSON(result.Raw)
	}
	return result, nil
}

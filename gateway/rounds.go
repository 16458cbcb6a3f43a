package gateway

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"slices"
	"time"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/mcp/jsonrpc"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/secret/seal"
)

// A modern client is asked for input by a result, and answers by calling again. Where the server is modern too, the
// server's state travels inside the gateway's, and any replica can go on. Otherwise the call is still running, and
// stays parked in this process.

// stateLifetime is how long a client may take to come back.
const stateLifetime = 10 * time.Minute

// roundState is the content of a requestState. It has Parked or Required, unless it asks for the roots.
type roundState struct {
	Expires int64  `json:"e"`
	Parked  string `json:"p,omitempty"`
	// AtPage means that the parked call only waits for a person to sign in at a page, which any replica can tell.
	AtPage bool `json:"a,omitempty"`
	// Approval is the key of the parked call, if that only waits for its own person and any replica may go on with it.
	Approval string `json:"o,omitempty"`
	// Required is the server's input_required result, and Keys are those of the questions.
	Required json.RawMessage `json:"r,omitempty"`
	Keys     []string        `json:"k"`
	// Project is the root at which the call began, or "" for none, if the client's roots were asked for.
	Project *string `json:"j,omitempty"`
}

// These are the keys of a parked call's one question, and of Mooring's own for the roots.
const parkedKey, rootsKey = "0", "mooring/roots"

type keyedQuestion struct {
	key string
	question
}

func (f forwarder) callInRounds(ctx context.Context) (rawjson.Object, *jsonrpc.Error) {
	c, e := f.client, f.client.endpoint
	state, answers, err := f.resumed()
	if err != nil {
		return nil, err
	}
	if state.AtPage && !e.held.isParked(state.Parked) { // The call begins anew here, and does not ask again.
		state.Parked, answers, f.can.URL = "", nil, false
	}
	if state.Approval != "" && e.remote.store != nil {
		if err := e.spend(ctx, state); err != nil {
			return nil, err
		} else if !e.held.isParked(state.Parked) {
			result, _ := rawjson.ParseObject(answers[parkedKey])
			f.brought, state.Parked, answers = &broughtAnswer{key: state.Approval, result: result}, "", nil
		}
	}
	switch {
	case state.Parked != "":
		return f.resume(ctx, state.Parked, answers[parkedKey])
	case state.Project != nil:
		f.project, f.run = state.Project, c.runAt(*state.Project)
	case e.local && state.Required == nil && slices.Contains(state.Keys, rootsKey):
		roots, _ := rawjson.ParseObject(answers[rootsKey])
		c.takeRoots(ctx, roots)
		f.project = new(firstRoot(roots))
		f.run = c.moveTo(*f.project)
	case state.Keys == nil && f.needsRoots():
		return f.requireInput(state, keyedQuestion{rootsKey, rootsQuestion()}), nil
	}
	return f.callPending(ctx, f.run.Tools().Resuming(state.Required, answers), f.can.Tasks)
}

// needsRoots reports whether the request depends on the client's roots, which only this request can ask for.
func (f forwarder) needsRoots() bool {
	if !f.client.endpoint.local || !f.can.Roots {
		return false
	}
	target := f.req.Fields.String("name")
	if f.req.Method == protocol.ReadResource {
		target = ""
	}
	return f.run.UsesProject(target) || f.run.UsesSession(target) || f.client.endpoint.asksElsewhere(f.can)
}

// resumed opens the request's state, if it has one, and returns the answers by their keys.
func (f forwarder) resumed() (state roundState, answers map[string]json.RawMessage, _ *jsonrpc.Error) {
	r := f.req
	answers = map[string]json.RawMessage{}
	for _, m := range r.Fields.Object("inputResponses") {
		answers[m.Key] = m.Value
	}
	if r.Fields.Get("requestState") == nil {
		return state, answers, nil
	}
	state, ok := unseal[roundState](&f.client.endpoint.keys, purposeOf(r), r.Fields.String("requestState"))
	if !ok || time.Now().Unix() > state.Expires || len(state.Keys) == 0 {
		const text = "the requestState has expired, or is not for this client and this call"
		return state, nil, failf(jsonrpc.CodeInvalidParams, text)
	}
	for _, key := range state.Keys {
		if !rawjson.IsObject(answers[key]) {
			return state, nil, failf(jsonrpc.CodeInvalidParams, "inputResponses lacks %.80q", key)
		}
	}
	return state, answers, nil
}

// purposeOf binds a state to one method, target and set of arguments, however a client spells the arguments.
func purposeOf(r *request) []byte {
	sum := sha256.New()
	sum.Write(rawjson.Quote(r.Method))
	sum.Write(rawjson.Quote(r.Fields.String(protocol.Lookup(r.Method).Target)))
	rawjson.WriteCanonical(sum, r.Fields.Get("arguments"))
	return sum.Sum(nil)
}

// suspend hands a modern server's questions to the client, if it can take them all.
func (f forwarder) suspend(a *asker, call *host.Suspended) (rawjson.Object, *jsonrpc.Error) {
	questions := make([]keyedQuestion, len(call.Requests))
	for i, req := range call.Requests {
		if missing := a.can.missingFor(req); missing != nil {
			return nil, missing.refusal("the server required input, and " + missing.reason)
		}
		questions[i] = keyedQuestion{req.Key, a.question(req)}
	}
	return f.requireInput(roundState{Required: call.State}, questions...), nil
}

// park keeps a call running while the client fetches the answer to its question.
func (f forwarder) park(call *pendingCall, q openQuestion) rawjson.Object {
	e := f.client.endpoint
	call.logTo.Store(nil)
	call.waiting = q
	state := roundState{Parked: e.held.park(call), AtPage: e.remote.signInURL != nil && call.asker.signingIn.Load()}
	if q.approval != "" && e.remote.store != nil {
		deadline, _ := q.ctx.Deadline() // Every approval has one.
		state.Approval, state.Expires, state.AtPage = q.approval, deadline.Unix(), false
	}
	return f.requireInput(state, keyedQuestion{parkedKey, q.question})
}

// resume gives a parked call the client's answer, and follows the call again.
func (f forwarder) resume(ctx context.Context, id string, given []byte) (rawjson.Object, *jsonrpc.Error) {
	call := f.client.endpoint.held.unpark(id)
	if call == nil {
		const text = "the call of this requestState is over, or waits at another replica; it was not sent again"
		return nil, failf(jsonrpc.CodeInvalidParams, text)
	}
	result, _ := rawjson.ParseObject(given)
	call.logTo.Store(new(f.req.reply.send))
	call.waiting.answer <- answer{result: result}
	return f.follow(ctx, call)
}

func (f forwarder) requireInput(state roundState, questions ...keyedQuestion) rawjson.Object {
	state.Project = f.project
	latest := time.Now().Add(stateLifetime).Unix()
	state.Expires = min(cmp.Or(state.Expires, latest), latest)
	for _, q := range questions {
		state.Keys = append(state.Keys, q.key)
	}
	sealed := seal.ToText(f.client.endpoint.keys.first(), purposeOf(f.req), state)
	return rawjson.Object{
		{Key: "resultType", Value: rawjson.Quote("input_required")},
		{Key: "inputRequests", Value: inputRequests(questions)},
		{Key: "requestState", Value: rawjson.Quote(sealed)},
	}
}

func inputRequests(questions []keyedQuestion) []byte {
	var requests rawjson.Object
	for _, q := range questions {
		request := rawjson.Object{
			{Key: "method", Value: rawjson.Quote(q.method)},
			{Key: "params", Value: q.params.Bytes()},
		}
		requests = append(requests, rawjson.Member{Key: q.key, Value: request.Bytes()})
	}
	return requests.Bytes()
}

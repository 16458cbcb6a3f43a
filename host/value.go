package host

import (
	"context"
	"encoding/json"
	"time"
)

// A Value is what a server sent: an item of a list, or the result of a request that is not a tool's call.
type Value[T any] struct {
	Server string
	// Remote is the server's own name, URI or template for it.
	Remote string
	// Raw is its JSON, under the name or the URI that callers use.
	Raw json.RawMessage
	// Suspended is set, in place of Raw, if the request waits for input. See [Caller.Defer].
	Suspended *Suspended
}

// Decode returns the value in go-sdk's types, with the limits of [Result.Decode].
func (v Value[T]) Decode() (*T, error) {
	decoded := new(T)
	return decoded, json.Unmarshal(v.Raw, decoded)
}

// A List is the resources, templates, prompts or skills of all of a run's servers.
type List[T any] struct {
	Items []Value[T]
	// TTL is how much longer all its servers say that it is fresh.
	TTL time.Duration
	// Warnings say what is missing from it, and why.
	Warnings []string
	// Err is set if some server's part is missing, and matches [ErrUnavailable]. Failed means that every part is.
	Err    error
	Failed bool
}

// Patient returns the same tools, whose lists wait for each server until its call_timeout.
func (ts *Toolset) Patient() *Toolset {
	patient := *ts
	patient.patient = true
	return &patient
}

func listOf[T any](ctx context.Context, ts *Toolset, method string) List[T] {
	found := ts.lists().List(ctx, method, ts.patient)
	list := List[T]{TTL: found.TTL, Warnings: found.Warnings, Err: found.Err, Failed: found.Failed}
	for _, item := range found.Items {
		list.Items = append(list.Items, Value[T]{Server: item.Server, Remote: item.Remote, Raw: item.Raw})
	}
	return list
}

// valueOf sends a request that is not a tool's call, unless refusal says why it could not be put together.
func valueOf[T any](ctx context.Context, op *operation, refusal error) (Value[T], error) {
	result, err := op.perform(ctx, refusal, toServer, op.send)
	return Value[T]{op.Server, op.tools.run.redactor().String(op.Target), result.Raw, result.Suspended}, err
}

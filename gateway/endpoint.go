package gateway

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/mooring/mooring/gateway/internal/access"
	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/async"
)

// An endpoint is what the clients of one stream, one token or one person share.
type endpoint struct {
	gateway *Gateway
	opts    StreamOptions
	// first is the run of which each client has a fork.
	first *host.Run
	// local means that the endpoint is a stream's, whose client is on this machine. Any other endpoint has a remote.
	local  bool
	remote remoteCaller
	// rights is set if the endpoint is a token's or a person's.
	rights atomic.Pointer[access.Rights]
	keys   sealKeys
	// open ends when the gateway has drained, or the stream or token is gone.
	open  context.Context
	close context.CancelFunc

	// These count what limits.go bounds. calls has a semaphore for each server.
	calls                  async.Table[string, *semaphore.Weighted]
	requests, requestBytes *semaphore.Weighted
	subscriptionSlots      *semaphore.Weighted

	backlog backlog
	// batched holds the responses that wait for the rest of their batch. Unlike backlog, it holds up no call.
	batched backlog
	// taskNotices holds what legacy clients are told about their tasks.
	taskNotices async.Outbox

	held  heldCalls
	lists lists
}

// A remoteCaller has the [host.RunOptions] of a token or a person. The operator has no subject.
type remoteCaller struct {
	handler   *Handler
	subject   string
	grants    []host.Grant
	signInURL func(subject, server string) string
	// Either of these may be nil.
	approvalPage ApprovalPage
	store        host.Store
}

// newEndpoint seals what it hands to clients under secret, so replicas with the same secret can read each other's
// state. remote is nil for a stream.
func (g *Gateway) newEndpoint(opts StreamOptions, remote *remoteCaller, secret string) (e *endpoint, err error) {
	e = &endpoint{
		gateway:           g,
		opts:              opts,
		local:             remote == nil,
		requests:          semaphore.NewWeighted(maxRequests),
		requestBytes:      semaphore.NewWeighted(maxRequestBytes),
		subscriptionSlots: semaphore.NewWeighted(maxSubscriptions),
		taskNotices:       async.Outbox{Limit: 256 << 10},
	}
	e.keys.use(secret)
	if remote != nil {
		e.remote = *remote
	}
	e.first, err = g.host.NewRun(host.RunOptions{
		Caller:     host.Caller{Name: opts.Name, Subject: e.remote.subject, Project: opts.Project},
		Session:    host.NewSession(e.sessionOptions()), // It serves the clients that have no session of MCP.
		Remote:     !e.local,
		Store:      opts.Store,
		Seen:       opts.Seen,
		Servers:    opts.Servers,
		Grants:     e.remote.grants,
		SignInURL:  e.remote.signInURL,
		Search:     opts.Search,
		Only:       opts.Only,
		BestEffort: true,
		Acquire:    e.acquireCall,

		MaxInstructions: roomFor(opts).Instructions,
		MaxApprovalWait: roomFor(opts).Approval,
	})
	e.open, e.close = context.WithCancel(g.open)
	context.AfterFunc(e.open, e.held.forgetOutcomes)
	return e, err
}

// callerName follows a reload that changes which client blocks a person matches. It returns "" if the run's own name
// holds.
func (e *endpoint) callerName() string {
	if rights := e.rights.Load(); rights != nil {
		return rights.Name()
	}
	return ""
}

// isEmpty reports whether the endpoint has no request, task or parked call.
func (e *endpoint) isEmpty() bool {
	if !e.requests.TryAcquire(maxRequests) {
		return false
	}
	e.requests.Release(maxRequests)
	return e.held.len() == 0
}

package gateway

import (
	"sync/atomic"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
)

// HandlerOptions hold for all of a handler's clients.
type HandlerOptions struct {
	// Servers, Search and Only are as in [StreamOptions].
	Servers func(*config.Server) bool
	Search  bool
	Only    string
	// Hosts are the names that a request may address, besides localhost and IP addresses.
	Hosts []string
	// Origins are those of the web pages that may use it besides its own, as in "https://app.example.com".
	Origins []string
	// OnRefusal, if set, is told of each request that is not let in. It must be quick.
	OnRefusal func(Refusal)
	// Key seals the state that clients carry, so that they can neither read nor write it.
	// Replicas need the same one. Without it a token's holder can do both, which gains
	// them only a server's own requestState: nothing in that state is trusted.
	Key string
	// Store, if set, is shared by the replicas. A person's approval of their own call may then reach any of them.
	Store host.Store
}

// A Handler is a Streamable HTTP endpoint. Until [Handler.SetTokens] it serves nobody.
type Handler struct {
	gateway *Gateway
	opts    HandlerOptions
	secrets atomic.Pointer[secrets]
	people  people
	// resumed is set during a pause, and closed at its end.
	resumed atomic.Pointer[chan struct{}]
}

// Handler returns a new endpoint. Its server should have [ConnContext].
func (g *Gateway) Handler(opts HandlerOptions) *Handler {
	h := &Handler{gateway: g, opts: opts}
	h.secrets.Store(new(secrets))
	h.people.admission.Store(new(admission))
	h.people.bySubject = map[string][]*personHolder{}
	return h
}

// Pause holds new requests until resume is called. It lets a program reload the host and set the
// tokens as one change. It must not be called again before resume.
func (h *Handler) Pause() (resume func()) {
	resumed := make(chan struct{})
	h.resumed.Store(&resumed)
	return func() {
		h.resumed.Store(nil)
		close(resumed)
	}
}

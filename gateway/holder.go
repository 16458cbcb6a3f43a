package gateway

import "github.com/mooring/mooring/gateway/internal/access"

// A holder serves one token, or one person, over HTTP.
type holder struct {
	endpoint *endpoint
	sessions sessions
	// bearer is the zero value for a person.
	bearer bearer
}

func (h *Handler) newHolder(rights access.Rights, caller remoteCaller, secret string) (*holder, error) {
	caller.handler, caller.grants = h, grantsOf(rights)
	opts := StreamOptions{Name: rights.Name(), Servers: h.opts.Servers, Search: h.opts.Search, Only: h.opts.Only}
	caller.store = h.opts.Store
	e, err := h.gateway.newEndpoint(opts, &caller, secret)
	e.rights.Store(&rights)
	return &holder{endpoint: e, sessions: sessions{byID: map[string]*session{}}}, err
}

func (h *holder) rights() access.Rights { return *h.endpoint.rights.Load() }

func (h *holder) setRights(rights access.Rights) {
	if !h.rights().Equal(rights) {
		h.endpoint.rights.Store(&rights)
		h.endpoint.first.SetGrants(grantsOf(rights))
	}
}

// end ends the holder's streams and parked calls. Its running calls may finish.
func (h *holder) end() {
	h.endpoint.close()
	h.endpoint.held.abandonParked()
}

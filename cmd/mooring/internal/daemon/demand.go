package daemon

import (
	"fmt"
	"slices"
	"sync"

	"github.com/mooring/mooring/cmd/mooring/internal/control"
	"github.com/mooring/mooring/host/config"
)

// demand has what the clients of a worker that started by itself have asked for. Such a worker runs a
// shared server only once a client wants it. The instances of any other scope start on demand anyway.
type demand struct {
	mu sync.Mutex
	// selections has each distinct choice of servers, so that a server which is added later is wanted too.
	selections map[string]func(*config.Server) bool
}

// wants is for host.Options.Servers.
func (d *demand) wants(s *config.Server) bool {
	if s.Scope != config.ScopeShared || s.Disabled {
		return true
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, covers := range d.selections {
		if covers(s) {
			return true
		}
	}
	return false
}

// add returns nil unless a server of cfg is wanted that was not before. Otherwise it returns what undoes that.
func (d *demand) add(req control.Request, cfg *config.Config) (forget func()) {
	covers := selectionOf(req)
	isNew := slices.ContainsFunc(cfg.Servers, func(s config.Server) bool { return covers(&s) && !d.wants(&s) })
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.selections == nil {
		d.selections = map[string]func(*config.Server) bool{}
	}
	key := fmt.Sprintf("%t %q %q %q %q %q",
		req.Op == control.Attach, req.Servers, req.Expose, req.Only, req.Agent, req.Narrowing)
	d.selections[key] = covers
	if !isNew {
		return nil
	}
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.selections, key)
	}
}

// selectionOf keeps nothing of a request but its choice of servers.
func selectionOf(req control.Request) func(*config.Server) bool {
	if req.Op == control.Attach {
		return Flags{Expose: req.Expose, Server: req.Only, Agent: req.Agent, Narrowing: req.Narrowing}.Covers
	}
	return control.Request{Servers: req.Servers}.Covers
}

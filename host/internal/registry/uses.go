package registry

import (
	"cmp"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/plugin/wire"
)

// A Use is a block that names a plugin.
type Use struct {
	Block *config.Use
	Kind  wire.Kind
	// Server is empty unless the block is a server's.
	Server string
}

// Uses returns the blocks of the servers that can run, and then the others.
func (r *Registry) Uses() (uses []Use) {
	add := func(server string, kind wire.Kind, block *config.Use) {
		if block != nil {
			uses = append(uses, Use{block, kind, server})
		}
	}
	for _, s := range r.Config.Servers {
		if s.Err == nil && !s.Disabled && !s.IsInProcess() {
			add(s.Name, wire.Transport, Transport(s))
			add(s.Name, wire.Auth, s.Auth)
		}
	}
	add("", wire.Approval, r.Config.Approver)
	for _, store := range r.Config.Stores {
		add("", wire.Secrets, r.Config.Store(cmp.Or(store.Name, store.Plugin)))
	}
	for _, policy := range r.Config.Policies {
		add("", wire.Policy, &policy)
	}
	return uses
}

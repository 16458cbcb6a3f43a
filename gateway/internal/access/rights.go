// Package access says what a caller of the gateway may use, and which rights a person's claims give them.
package access

import (
	"reflect"
	"slices"
	"strings"

	"github.com/mooring/mooring/host/config"
)

// A Role is what one of a handler's tokens allows.
type Role struct {
	// Name appears in prompts and in the audit log.
	Name string
	// Claims is nil unless the role is given to each person who has these claims.
	Claims map[string]string
	// Servers limits the role to some servers, unless it is nil.
	Servers                   []string
	Tools, Resources, Prompts config.Filter
	ApprovesOwnCalls          bool
}

// Rights are what some roles allow together. Rights without a role allow nothing.
type Rights []Role

// Equal reports whether two Rights have the same roles, in the same order.
func (r Rights) Equal(other Rights) bool { return reflect.DeepEqual(r, other) }

// Name joins the names of the roles.
func (r Rights) Name() string {
	names := make([]string, len(r))
	for i, role := range r {
		names[i] = role.Name
	}
	return strings.Join(names, "+")
}

// AllowsServer reports whether any of the roles may use a server.
func (r Rights) AllowsServer(name string) bool {
	return slices.ContainsFunc(r, func(role Role) bool {
		return role.Servers == nil || slices.Contains(role.Servers, name)
	})
}

// ApproveOwnCalls reports whether any of the roles lets its holder approve a call of their own.
func (r Rights) ApproveOwnCalls() bool {
	return slices.ContainsFunc(r, func(role Role) bool { return role.ApprovesOwnCalls })
}

// AreComplete reports whether these are the rights of one token that lacks nothing. The rights that claims give a
// person are never complete.
func (r Rights) AreComplete() bool {
	if len(r) != 1 {
		return false
	}
	role := r[0]
	isFiltered := limits(role.Tools) || limits(role.Resources) || limits(role.Prompts)
	return role.Claims == nil && role.Servers == nil && !isFiltered
}

func limits(f config.Filter) bool {
	return f.Include != nil || f.Exclude != nil || f.Enabled != nil && !*f.Enabled
}

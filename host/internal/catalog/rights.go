package catalog

import (
	"errors"
	"slices"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/mcp/protocol"
)

// A Grant has the fields of host.Grant.
type Grant struct {
	Servers                   []string
	Tools, Resources, Prompts config.Filter
	ApprovesOwnCalls          bool
}

// Rights are what some grants allow together. One grant must allow both a server and the thing that is
// wanted of it, so that the servers of one never meet the tools of another. A nil *Rights allows everything.
type Rights struct {
	grants []Grant
	// limitsOffers means that some grant has more than a list of servers.
	limitsOffers bool
}

// ErrNotGranted is the refusal of what only a caller's rights keep out.
var ErrNotGranted = errors.New("this caller may not use it")

// NewRights returns nil for nil.
func NewRights(grants []Grant) *Rights {
	if grants == nil {
		return nil
	}
	r := &Rights{grants: slices.Clone(grants)}
	for i, g := range r.grants {
		r.grants[i].Resources = normalFilter(g.Resources)
		r.limitsOffers = r.limitsOffers || isSet(g.Tools) || isSet(g.Resources) || isSet(g.Prompts)
	}
	return r
}

func isSet(f config.Filter) bool { return f.Enabled != nil || hasPatterns(f) }

func hasPatterns(f config.Filter) bool { return f.Include != nil || len(f.Exclude) > 0 }

// SelfApproving returns the rights of those grants that let a caller approve their own calls. It never returns nil.
func (r *Rights) SelfApproving() *Rights {
	grants := []Grant{}
	if r != nil {
		grants = slices.DeleteFunc(append(grants, r.grants...), func(g Grant) bool { return !g.ApprovesOwnCalls })
	}
	return NewRights(grants)
}

// LimitsOffers reports whether the rights could refuse a part of a server that they allow.
func (r *Rights) LimitsOffers() bool { return r != nil && r.limitsOffers }

// any reports whether one grant has the server, and allows what is wanted of it.
func (r *Rights) any(server string, allows func(*Grant) bool) bool {
	if r == nil {
		return true
	}
	for i := range r.grants {
		if g := &r.grants[i]; (g.Servers == nil || slices.Contains(g.Servers, server)) && allows(g) {
			return true
		}
	}
	return false
}

// AllowsServer takes the name of an entry.
func (r *Rights) AllowsServer(name string) bool {
	return r.any(name, func(*Grant) bool { return true })
}

// AllowsTool takes a tool of any snapshot, and the policy that its server has now.
func (r *Rights) AllowsTool(p *Policy, t *Tool) bool {
	return r.any(p.Server.Name, func(g *Grant) bool {
		if t.Method == SignIn {
			return true
		}
		return g.allowsTool(p, t.Name) && (!t.Utility() || g.offers(p, t.Method))
	})
}

// AllowsName takes a name under which a server has no tool. It tells whether the caller may learn why not.
func (r *Rights) AllowsName(server, imported string) bool {
	return r.any(server, func(g *Grant) bool { return g.Tools.Allows(imported) })
}

// Offers reports whether the caller may have any of a server's resources, or of its prompts, as the method says.
func (r *Rights) Offers(p *Policy, method string) bool {
	return r.any(p.Server.Name, func(g *Grant) bool { return g.offers(p, method) })
}

// allowsTool includes by the names that a model sees, and excludes by every spelling.
func (g *Grant) allowsTool(p *Policy, own string) bool {
	if g.Tools.Include != nil && !matchesAny(g.Tools.Include, p.Name(own), p.Hashed(own)) {
		return false
	}
	return len(g.Tools.Exclude) == 0 || !matchesAny(g.Tools.Exclude, p.Spellings(own)...)
}

// offers is false by default if the grant restricts the server's tools, since a resource or a
// prompt may give what the operator meant to keep back.
func (g *Grant) offers(p *Policy, method string) bool {
	f := g.Resources
	if protocol.Lookup(method).Capability == "prompts" {
		f = g.Prompts
	}
	if f.Enabled != nil {
		return *f.Enabled
	}
	return hasPatterns(f) || !g.restrictsTools(p)
}

func (g *Grant) restrictsTools(p *Policy) bool {
	coversAll := func(include config.Pattern) bool { return p.CoversAll(include.String()) }
	mayMatch := func(exclude config.Pattern) bool { return p.MayMatch(exclude.String()) }
	if g.Tools.Include != nil && !slices.ContainsFunc(g.Tools.Include, coversAll) {
		return true
	}
	return slices.ContainsFunc(g.Tools.Exclude, mayMatch)
}

// allowsPrompt takes the server's own name, and matches that and the imported one.
func (g *Grant) allowsPrompt(p *Policy, own string) bool {
	if !g.offers(p, protocol.GetPrompt) {
		return false
	}
	if g.Prompts.Include != nil && !matchesAny(g.Prompts.Include, own, p.promptNamer.Name(own)) {
		return false
	}
	return !matchesAny(g.Prompts.Exclude, append(p.promptSpeller.Spellings(own), own)...)
}

func matchesAny(patterns []config.Pattern, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return name != "" && matches(patterns, name) })
}

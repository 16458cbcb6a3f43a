package hostrule

import (
	"net/netip"
	"slices"
)

// A List is all the hosts of one sandbox.
type List []Rule

// ParseList fails on the first item that is no rule.
func ParseList(texts []string) (List, error) {
	list := make(List, len(texts))
	for i, text := range texts {
		var err error
		if list[i], err = Parse(text); err != nil {
			return nil, err
		}
	}
	return list, nil
}

// Ports returns each port that some rule allows, in order.
func (l List) Ports() (ports []uint16) {
	for _, rule := range l {
		ports = append(ports, rule.ports...)
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}

// On returns the rules that hold for a port.
func (l List) On(port uint16) List {
	return slices.DeleteFunc(slices.Clone(l), func(rule Rule) bool { return !slices.Contains(rule.ports, port) })
}

// AllowsName reports whether a rule matches a name in lower case.
func (l List) AllowsName(name string) bool {
	return IsName(name) && slices.ContainsFunc(l, func(rule Rule) bool { return rule.matches(name) })
}

// AllowsAddress reports whether an address may be reached with no name.
func (l List) AllowsAddress(address netip.Addr) bool {
	return slices.ContainsFunc(l, func(rule Rule) bool {
		return rule.names(address) || rule.name == Public && IsPublic(address)
	})
}

// AllowsResolved reports whether an allowed name may lead to an address.
func (l List) AllowsResolved(address netip.Addr) bool {
	return IsPublic(address) || l.AllowsAddress(address)
}

// Covers reports whether l allows all that a rule does.
func (l List) Covers(other Rule) bool {
	return !slices.ContainsFunc(other.ports, func(port uint16) bool {
		return !slices.ContainsFunc(l, func(rule Rule) bool { return rule.covers(other, port) })
	})
}

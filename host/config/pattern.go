package config

import (
	"slices"

	"github.com/mooring/mooring/host/config/internal/pattern"
)

// Pattern matches names, or the URIs of resources.
type Pattern pattern.Pattern

// ParsePattern reads a name, a glob or a /regexp/. A glob has *, ?, [a-z] and
// [!a-z], none of which treats / specially. A regexp is not anchored.
func ParsePattern(s string) (Pattern, error) {
	p, err := pattern.Parse(s)
	return Pattern(p), err
}

// Match reports whether p matches a name.
func (p Pattern) Match(name string) bool { return pattern.Pattern(p).Match(name) }

// String returns p as [ParsePattern] reads it.
func (p Pattern) String() string { return pattern.Pattern(p).String() }

// Allows reports whether what goes by these names is included under one, and excluded under none.
func (f Filter) Allows(names ...string) bool {
	matches := func(p Pattern) bool { return slices.ContainsFunc(names, p.Match) }
	lacks := func(list []Pattern) bool { return !slices.ContainsFunc(list, matches) }
	return !slices.ContainsFunc(f.AllowLists(), lacks) && lacks(f.Exclude)
}

// AllowLists returns Include, unless that is nil, and those of AlsoInclude.
func (f Filter) AllowLists() [][]Pattern { return allowLists(f.Include, f.AlsoInclude) }

// AllowLists returns Include, unless that is nil, and those of AlsoInclude.
func (t Tools) AllowLists() [][]Pattern { return allowLists(t.Include, t.AlsoInclude) }

package catalog

import (
	"errors"
	"slices"
	"strings"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/uri"
)

var errResourcesOff = errors.New("its server's resources are off")

// escapedWildcards stay plain characters when a pattern's escapes are undone.
var escapedWildcards = strings.NewReplacer(
	"%2A", "[*]", "%2a", "[*]",
	"%3F", "[?]", "%3f", "[?]",
	"%5B", "[[]", "%5b", "[[]",
)

// normalFilter spells a filter's globs as URIs are when they are judged.
func normalFilter(f config.Filter) config.Filter {
	narrowly := func(patterns []config.Pattern) []config.Pattern {
		spelt := slices.Clone(patterns)
		for i, pattern := range patterns {
			spelt[i] = spellings(pattern)[0]
		}
		return spelt
	}
	normal := config.Filter{Enabled: f.Enabled, Include: narrowly(f.Include)}
	for _, list := range f.AlsoInclude {
		normal.AlsoInclude = append(normal.AlsoInclude, narrowly(list))
	}
	for _, pattern := range f.Exclude {
		normal.Exclude = append(normal.Exclude, spellings(pattern)...)
	}
	return normal
}

// spellings begins with the one that matches no more than was meant.
func spellings(pattern config.Pattern) (all []config.Pattern) {
	glob := uri.Unescape(escapedWildcards.Replace(pattern.String()))
	var texts []string
	switch {
	case isRegexp(pattern.String()):
	case uri.WithScheme(glob) != glob:
		texts = []string{glob}
	case strings.Contains(uri.Authority(glob), "*"): // What looks like a host may match a path, whose case counts.
		texts = []string{glob, uri.Normal(glob)}
	default:
		texts = []string{uri.Normal(glob)}
	}
	for _, text := range texts {
		if spelling, err := config.ParsePattern(text); err == nil {
			all = append(all, spelling)
		}
	}
	return slices.CompactFunc(append(all, pattern), func(a, b config.Pattern) bool { return a.String() == b.String() })
}

func isRegexp(pattern string) bool { return strings.HasPrefix(pattern, "/") }

// AllowResource applies the filter to all that a server may take a URI to mean.
func (p Policy) AllowResource(address string) error { return p.allowURI(address, includesResource) }

// FiltersEmbedded reports whether [Policy.PassesEmbedded] could be false for a caller with these rights.
func (c *Catalog) FiltersEmbedded(rights *Rights) bool {
	return hasPatterns(c.resources) || rights.LimitsOffers()
}

// PassesEmbedded applies the patterns alone to a resource inside a tool's result or a prompt. That
// resources are off does not count, since the tool or the prompt has been allowed to give what it gives.
func (p Policy) PassesEmbedded(address string) bool {
	passes := func(f config.Filter) bool { return filterURI(f, address, includesResource) == nil }
	return passes(p.resources) && p.rights.any(p.Server.Name, func(g *Grant) bool { return passes(g.Resources) })
}

// An inclusion reports whether the patterns of an include cover an address, which has this reading.
type inclusion func(include []config.Pattern, address, reading string) bool

func includesResource(include []config.Pattern, address, reading string) bool {
	// Most servers ignore a query or a fragment, so neither may be what makes a URI end as it must.
	bare := reading
	if i := strings.IndexAny(address, "?#"); i >= 0 {
		bare = uri.Normal(address[:i])
	}
	return slices.ContainsFunc(include, func(p config.Pattern) bool {
		return p.Match(reading) && (bare == reading || p.Match(bare) || spellsSuffix(p.String(), bare))
	})
}

// spellsSuffix reports whether a pattern is about the query or the fragment of a URI.
func spellsSuffix(pattern, bare string) bool {
	return strings.ContainsAny(pattern, "=#") || strings.HasPrefix(pattern, bare+"?")
}

// AllowTemplate refuses a template if the filter is sure to refuse all that it yields. It
// also serves for a folder, and for a URI that is still being typed.
func (p Policy) AllowTemplate(template string) error { return p.allowURI(template, includesTemplate) }

func includesTemplate(include []config.Pattern, _, reading string) bool {
	return slices.ContainsFunc(include, func(p config.Pattern) bool {
		return p.Match(reading) || mayLeadTo(reading, p.String())
	})
}

func mayLeadTo(template, pattern string) bool {
	prefix := uri.Prefix(template)
	if isRegexp(pattern) { // Nothing can be told of it.
		return prefix != template
	}
	if i := strings.IndexAny(pattern, "*?["); i >= 0 && prefix != template && strings.HasPrefix(prefix, pattern[:i]) {
		return true
	}
	return strings.HasPrefix(pattern, prefix)
}

func (p Policy) allowURI(address string, included inclusion) error {
	if !p.Server.OffersResources() {
		return errResourcesOff
	}
	granted := p.rights.any(p.Server.Name, func(g *Grant) bool {
		return g.offers(&p, protocol.ReadResource) && filterURI(g.Resources, address, included) == nil
	})
	if !granted {
		return ErrNotGranted
	}
	return filterURI(p.resources, address, included)
}

// filterURI takes a filter whose patterns are in the normal spelling.
func filterURI(f config.Filter, address string, included inclusion) error {
	if !hasPatterns(f) {
		return nil
	}
	reading, ok := uri.Reading(address)
	excluded := func(spelling string) bool { return matches(f.Exclude, spelling) }
	leavesOut := func(list []config.Pattern) bool { return !included(list, address, reading) }
	switch {
	case !ok:
		return errors.New("the filter cannot tell what its URI means")
	case slices.ContainsFunc(f.AllowLists(), leavesOut):
		return errNotIncluded
	case excluded(address), slices.ContainsFunc(uri.Aliases(reading), excluded):
		return errExcluded
	}
	return nil
}

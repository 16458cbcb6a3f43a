package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/mooring/mooring/host/config/internal/ascii"
	"github.com/mooring/mooring/internal/secret/redact"
)

// A Line is one key of a config as it is in force.
type Line struct {
	// Key has the names of the blocks around the key and then its own, with / between them.
	Key string
	// Value is HCL, in which literal credentials are masked.
	Value string
	// From has each place that has had a say in it.
	From []Pos
}

// Describe returns the config as HCL for a person, and each of its keys. Literal credentials are masked, and
// a comment says where each value was set. shorten spells the path of a file.
func (c *Config) Describe(shorten func(path string) string) (text string, lines []Line) {
	x := newDescriber(c)
	var from origins
	if c.Layering != nil {
		from = c.Layering.origins
	}
	x.annotate = func(path, value string) string {
		at := from.of(path)
		if value != "" {
			lines = append(lines, Line{path, string(hclwrite.Format([]byte(value))), at})
		}
		places := each(at, func(p Pos) string { return Pos{File: shorten(p.File), Line: p.Line}.String() })
		return strings.Join(places, ", ")
	}
	for _, l := range c.Layers() {
		own := Config{}
		if l.Path != c.Path {
			own.VariablesFile, own.PluginDir = l.VariablesFile, l.PluginDir
		}
		if l.allowed != nil {
			own.AllowServers = l.allowed.patterns
		}
		merged := from
		from = l.ownOrigins()
		own.keys().write(x)
		from = merged
	}
	c.keys().write(x)
	return string(hclwrite.Format(x.out.Bytes())), lines
}

// ownOrigins returns where a layer sets the keys that it has for itself.
func (l *Layer) ownOrigins() origins {
	own := origins{}
	for _, p := range l.parts {
		own[p.key] = []Pos{p.pos}
	}
	return own
}

// of returns where the key at a path was set, or else the nearest block around it.
func (o origins) of(path string) []Pos {
	for ; path != ""; path = path[:max(strings.LastIndex(path, "/"), 0)] {
		if at := o[path]; at != nil {
			return slices.Clone(at)
		}
	}
	return nil
}

// Text returns the part as HCL for a person, with paths made absolute. A literal credential is masked
// only if it is one plain word, since the person must see whatever could be a path or a script.
func (p ProjectPart) Text() string {
	x, hasMasked := newDescriber(p.part.content), false
	x.vault.store = func(_, credential string) Value {
		isKey := ascii.MadeOf(credential, "-_+=:./") && redact.IsKey("", credential)
		if !isKey && !ascii.MadeOf(credential, "-_+=:") {
			return Text(credential)
		}
		hasMasked = true
		return Text(redact.Mask)
	}
	if p.part.isAdjustment() { // A default replaces what the entry above has.
		x.written = func(path string) bool { return p.part.origins.sets(p.part.name + path) }
	}
	p.part.content.keys().write(x)
	for _, link := range p.links {
		fmt.Fprintf(&x.out, "# %q is a link to %q\n", link[0], link[1])
	}
	if hasMasked {
		x.out.WriteString("# Open the file to see what is masked\n")
	}
	return string(hclwrite.Format(x.out.Bytes()))
}

func newDescriber(c *Config) *converter {
	x := &converter{config: c, vault: &vault{store: func(string, string) Value { return Text(redact.Mask) }}}
	x.describes, x.vault.keepsDefaults = true, true
	return x
}

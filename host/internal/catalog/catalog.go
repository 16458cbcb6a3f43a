package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/mcp/mirror"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/mcp/uri"
)

// Tool is a tool that a model may use.
type Tool struct {
	Definition
	// Imported is the name that the model sees, and Bare is that name in a [Table] of the server alone.
	Imported, Bare string
	Server, Alias  string
	// Method is the request that calls it.
	Method   string
	Mirrored []mirror.Param
	// since is when it got its imported name.
	since Epoch
	// hashed is the same tool under its hashed name, if it has one. plain leads back.
	hashed, plain *Tool
}

// Utility reports whether the tool is one of the host's own.
func (t *Tool) Utility() bool { return t.Method != protocol.CallTool }

// HasName reports whether name is the tool's imported one, or its hashed one.
func (t *Tool) HasName(name string) bool {
	return t.Imported == name || t.hashed != nil && t.hashed.Imported == name
}

// Skip is a tool that was left out.
type Skip struct {
	Name   string
	Reason error
}

// Catalog is one server's listing under a policy. It is never changed.
type Catalog struct {
	Policy
	Tools    []*Tool
	Skipped  []Skip
	Warnings []string
	// Instructions are the server's, as a client gets them.
	Instructions string
	// Advertised and Kept count the server's own tools.
	Advertised, Kept int

	// kept and skipped are keyed by the server's own names.
	kept     map[string]*Tool
	skipped  map[string]error
	imported map[string][]*Tool
	// bare is keyed by the tools' bare names, and is made when it is first wanted.
	bare   func() map[string][]*Tool
	hashed []*Tool
	// pages are those that its tools show and clients may read, in their normal spellings.
	pages map[string]bool
}

// Build applies a policy to a listing, which is nil if the server was never listed.
// The tools that previous, which may be nil, did not have arrive in the epoch now.
func Build(listing *Listing, p Policy, previous *Catalog, now Epoch) *Catalog {
	c := newCatalog(p)
	if p.OffersSignIn {
		c.add(signInTool(&p.Server), previous, now)
	}
	if listing == nil {
		c.index()
		return c
	}
	c.Advertised = len(listing.Tools)
	var held, cleaned []string
	for _, d := range listing.Tools {
		d = d.shown()
		mirrored, err := mirror.Params(d.InputSchema)
		reason := p.refusal(d)
		if reason == nil && err != nil && listing.OverHTTP {
			reason = fmt.Errorf("its x-mcp-header is invalid: %w", err)
		}
		if own := c.kept[d.Name]; reason == nil && own != nil && own.Method == SignIn {
			reason = errors.New("the tool for signing in has its name")
		}
		if errors.Is(reason, ErrHeldBack) {
			held = append(held, d.Name)
		}
		if reason != nil {
			c.skip(d.Name, reason)
			continue
		}
		if d.sent != nil {
			cleaned = append(cleaned, d.Name)
		}
		if d.App.Page != "" && p.AllowResource(d.App.Page) == nil {
			c.pages[uri.Normal(d.App.Page)] = true
		}
		c.add(&Tool{Definition: d, Method: protocol.CallTool, Mirrored: mirrored}, previous, now)
		c.Kept++
	}
	for _, u := range utilities(listing, &p.Server) {
		if c.kept[u.Name] == nil {
			c.add(u, previous, now)
		}
	}
	c.index()
	c.Warnings = p.warnings(listing, held, cleaned)
	c.takeInstructions(listing.Instructions)
	return c
}

func newCatalog(p Policy) *Catalog {
	return &Catalog{
		Policy:   p,
		kept:     map[string]*Tool{},
		skipped:  map[string]error{},
		imported: map[string][]*Tool{},
		pages:    map[string]bool{},
	}
}

func (c *Catalog) add(t *Tool, previous *Catalog, now Epoch) {
	t.Imported, t.Server, t.Alias = c.Name(t.Name), c.Server.Name, c.Server.Alias
	t.Bare, t.since = c.Bare(t.Name), now
	if was := cmp.Or(previous, c).kept[t.Name]; was != nil && was.Imported == t.Imported {
		t.since = was.since
	}
	if name := c.Hashed(t.Name); name != "" {
		hashed := *t
		hashed.Imported, hashed.plain = name, t
		t.hashed = &hashed
		c.hashed = append(c.hashed, t.hashed)
	}
	c.Tools = append(c.Tools, t)
	c.kept[t.Name] = t
}

func (c *Catalog) skip(name string, reason error) {
	c.Skipped = append(c.Skipped, Skip{name, reason})
	c.skipped[name] = reason
}

// index is called after the last add.
func (c *Catalog) index() {
	for claimants := range byImportedName(slices.Concat(c.Tools, c.hashed)) {
		c.imported[claimants[0].Imported] = claimants
	}
	c.bare = sync.OnceValue(func() map[string][]*Tool {
		bare := map[string][]*Tool{}
		for _, t := range c.Tools {
			bare[t.Bare] = append(bare[t.Bare], t)
		}
		return bare
	})
}

// HasHashedNames reports whether [Table.Named] could rename any of its tools.
func (c *Catalog) HasHashedNames() bool { return c.hashed != nil }

// Permit applies the catalog's policy to a tool from any snapshot, however old.
// The server may have dropped the tool since; if it has changed it, the stricter
// of the two definitions counts.
func (c *Catalog) Permit(t *Tool) (needsApproval bool, refusal error) {
	live := c.kept[t.Name]
	switch {
	case t.Method == SignIn: // The person takes part in it, so it needs no approval.
		return false, nil
	case t.App.NotForModels && !c.Server.OffersResources():
		return false, errors.New("it is only for an app, and the server's resources are off")
	case live == t:
	case t.Utility() && !enabled(t.Method, &c.Server):
		return false, errors.New("the operator has turned it off")
	case t.Utility():
		live = t
	case c.skipped[t.Name] != nil:
		return false, c.skipped[t.Name]
	default:
		if refusal = c.refusal(t.Definition); refusal != nil {
			return false, refusal
		}
	}
	return c.needsApproval(t.Name, t.ReadOnly && (live == nil || live.ReadOnly)), nil
}

func (c *Catalog) needsApproval(tool string, readOnly bool) bool {
	server := &c.Server
	if server.Approval == config.ApproveAlways || server.Approval == config.ApproveWrites && !readOnly {
		return true
	}
	return guards(server.Tools.Approve, c.Speller, tool)
}

// Mirrored returns the arguments of t that go into headers, by its latest definition.
func (c *Catalog) Mirrored(t *Tool) []mirror.Param {
	if live := c.kept[t.Name]; live != nil && live.Method == t.Method {
		return live.Mirrored
	}
	return t.Mirrored
}

// Find takes a server's own name. It returns the tool, or else why that was left out. Both are nil if the
// server lists no such tool.
func (c *Catalog) Find(own string) (_ *Tool, skipped error) { return c.kept[own], c.skipped[own] }

// Suppose returns the catalog that the server would have with one tool, of which only its own name is known.
// No such tool can be held to the lock, so the catalog has none.
func (c *Catalog) Suppose(own string) *Catalog {
	const form = `{"name":%s,"description":"Not known.","inputSchema":{"type":"object"}}`
	unlocked := c.Policy
	unlocked.Pins = nil
	return Build(&Listing{Tools: []Definition{Define(fmt.Appendf(nil, form, rawjson.Quote(own)))}}, unlocked, nil, 0)
}

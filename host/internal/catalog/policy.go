package catalog

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/mcp/naming"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/uri"
	"github.com/mooring/mooring/internal/state/lockfile"
)

// Policy is what the operator decided about one server.
type Policy struct {
	Server config.Server
	naming.Namer
	naming.Speller
	// Pins and Content are nil if there is no lock.
	Pins    map[string]lockfile.Pin
	Content *lockfile.Content
	// OffersSignIn adds the tool with which a person signs in.
	OffersSignIn bool

	promptNamer   naming.Namer
	promptSpeller naming.Speller
	// rights are those of one caller, in a policy that [Policy.For] has narrowed.
	rights *Rights
	// resources is the entry's filter, with its patterns in the normal spelling of URIs.
	resources config.Filter
	// pinnedSkills are the roots of the skills in Content.
	pinnedSkills []string
}

var (
	// ErrHeldBack is the refusal of what only the lock keeps out.
	ErrHeldBack = errors.New("held back")

	errNotIncluded = errors.New("it is not in include")
	errExcluded    = errors.New("it is in exclude")
)

// NewPolicy returns the policy of an entry whose defaults are filled in. lock may be nil.
func NewPolicy(server config.Server, names config.Naming, lock *lockfile.Lock) Policy {
	rules := naming.Rules(names.WithDefaults())
	speller := rules.Speller(server.Name, server.Alias, server.Tools.Rename, server.NoPrefix)
	promptSpeller := rules.Speller(server.Name, server.Alias, nil, server.NoPrefix)
	if server.NoPrefix {
		rules = rules.Unprefixed()
	}
	p := Policy{
		Server: server, Namer: rules.For(server.Name, server.Alias, server.Tools.Rename),
		Pins:    lock.Pins(server.Name),
		Speller: speller, promptSpeller: promptSpeller,
		promptNamer: rules.For(server.Name, server.Alias, nil),
		resources:   normalFilter(server.Resources),
	}
	if lock.PinsServers() {
		p.Content = new(lock.Content[server.Name])
		for manifest := range p.Content.Skills {
			root, _ := path.Split(uri.Normal(manifest))
			p.pinnedSkills = append(p.pinnedSkills, root)
		}
	}
	return p
}

// For returns the policy with its filters of resources and prompts narrowed to a caller's rights.
func (p Policy) For(rights *Rights) Policy {
	p.rights = rights
	return p
}

// refusal says why a tool is left out, if it is.
func (p Policy) refusal(d Definition) error {
	tools := p.Server.Tools
	switch {
	case d.Name == "":
		return errors.New(d.Flaw)
	case !isInEach(tools.AllowLists(), d.Name):
		return errNotIncluded
	case guards(tools.Exclude, p.Speller, d.Name):
		return errExcluded
	case d.Flaw != "":
		return errors.New(d.Flaw)
	case strings.TrimSpace(d.Description) == "" && !tools.KeepUndescribed:
		return errors.New("it has no description")
	case p.Pins == nil:
		return nil
	}
	pin, ok := p.Pins[d.Name]
	if !ok {
		return fmt.Errorf("%w: it is not in the lock", ErrHeldBack)
	}
	if changes := pin.Changes(d.Pin()); changes != nil {
		return fmt.Errorf("%w: its %s changed since it was locked", ErrHeldBack, strings.Join(changes, " and "))
	}
	return nil
}

func matches(patterns []config.Pattern, name string) bool {
	return slices.ContainsFunc(patterns, func(p config.Pattern) bool { return p.Match(name) })
}

func isInEach(lists [][]config.Pattern, name string) bool {
	return !slices.ContainsFunc(lists, func(list []config.Pattern) bool { return !matches(list, name) })
}

// guards is matches for an entry's exclude or approve. Those are for the server's own names, but one that
// was copied from the imported names, with its prefix, must hold too.
func guards(patterns []config.Pattern, speller naming.Speller, own string) bool {
	return slices.ContainsFunc(patterns, func(p config.Pattern) bool {
		return p.Match(own) || speller.IsPrefixed(p.String()) && slices.ContainsFunc(speller.Spellings(own), p.Match)
	})
}

// Offers reports whether the operator lets clients use a method of the server's.
func (p Policy) Offers(method string) bool {
	if protocol.Lookup(method).Capability == "prompts" {
		return p.Server.OffersPrompts()
	}
	return p.Server.OffersResources()
}

// AllowPrompt applies the filter to one of the server's own names.
func (p Policy) AllowPrompt(name string) error {
	switch f := p.Server.Prompts; {
	case !p.Server.OffersPrompts():
		return errors.New("its server's prompts are off")
	case !isInEach(f.AllowLists(), name):
		return errNotIncluded
	case guards(f.Exclude, p.promptSpeller, name):
		return errExcluded
	case !p.rights.any(p.Server.Name, func(g *Grant) bool { return g.allowsPrompt(&p, name) }):
		return ErrNotGranted
	}
	return nil
}

// InPinnedSkill takes a URI in its normal spelling.
func (p Policy) InPinnedSkill(normal string) bool {
	return slices.ContainsFunc(p.pinnedSkills, func(root string) bool { return strings.HasPrefix(normal, root) })
}

// CheckPin takes what a server sent, and the pin that the lock has for it. It returns nil if there is no lock.
func (p Policy) CheckPin(sent []byte, pin func(*lockfile.Content) string) error {
	switch {
	case p.Content == nil:
		return nil
	case pin(p.Content) == "":
		return fmt.Errorf("%w: it is not in the lock", ErrHeldBack)
	case pin(p.Content) != Digest(sent):
		return fmt.Errorf("%w: it changed since it was locked", ErrHeldBack)
	}
	return nil
}

package content

import (
	"context"
	"fmt"
	"slices"

	"github.com/mooring/mooring/host/internal/catalog"
	"github.com/mooring/mooring/host/internal/failure"
	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/host/internal/lists"
	"github.com/mooring/mooring/host/internal/request"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/state/lockfile"
	"github.com/mooring/mooring/internal/text/hidden"
	"github.com/mooring/mooring/internal/text/suggest"
	"github.com/mooring/mooring/sdk"
)

// prompts lists them by their imported names.
func (l Lists) prompts(ctx context.Context, patient bool) List {
	parts := l.awaitShown(ctx, l.want(l.view().Usable(), lists.Fresh, protocol.ListPrompts), patient)
	list := l.newList(parts)
	shown := map[string]*fleet.Status{}
	for _, p := range parts {
		if l.shows(p) {
			shown[p.name()] = p.server
		}
	}
	prompts, collisions := l.promptTable(parts).All()
	for _, c := range collisions {
		list.Warnings = append(list.Warnings, fmt.Sprintf("the prompt %v", c))
	}
	for _, prompt := range prompts {
		if s := shown[prompt.Server]; s != nil && l.view().Policy(s).AllowPrompt(prompt.Name) == nil {
			fields, _ := rawjson.ParseObject(l.library.shown(s, protocol.ListPrompts, prompt.Raw))
			raw := fields.With("name", rawjson.Quote(l.view().Naming().NameOf(prompt))).Bytes()
			list.Items = append(list.Items, Item{Server: prompt.Server, Remote: prompt.Name, Raw: raw})
		}
	}
	return list
}

func (l Lists) promptTable(parts []*part) catalog.Table {
	table := l.view().Naming()
	for _, p := range parts {
		if p.list != nil {
			table.Catalogs = append(table.Catalogs, p.list.Names)
		}
	}
	return table
}

// LocatePrompt makes r a request about the prompt of an imported name. It lists only the servers that could have it.
func (l Lists) LocatePrompt(ctx context.Context, r *request.Request, name string) error {
	owns := fleet.MayOwn(l.view().Naming(), name)
	return l.view().FindAmongStarting(ctx, owns, func() error { return l.locatePromptNow(ctx, r, name) })
}

func (l Lists) locatePromptNow(ctx context.Context, r *request.Request, name string) error {
	owns := fleet.MayOwn(l.view().Naming(), name)
	servers := slices.DeleteFunc(l.view().Usable(), func(s *fleet.Status) bool { return !owns(s) })
	var parts []*part
	for _, need := range []lists.Need{lists.Known, lists.Recent} {
		parts = l.await(ctx, l.want(servers, need, protocol.ListPrompts), need == lists.Recent)
		prompt, collision := l.promptTable(parts).Find(name)
		if prompt != nil {
			owner := parts[slices.IndexFunc(parts, func(p *part) bool { return p.name() == prompt.Server })]
			r.Server, r.Target = prompt.Server, prompt.Name
			if r.Method == protocol.GetPrompt { // A record has the imported name, whatever the caller knows it by.
				r.Name = prompt.Imported
			}
			r.Allow = allowPrompt(prompt.Name, owner.list.Sent(prompt.Name))
			return nil
		} else if collision != nil {
			return sdk.Tag(fmt.Errorf("the prompt %v", *collision), failure.ErrCollision, failure.ErrNotFound)
		}
	}
	return l.unknownPrompt(l.redactor().Excerpt(name, 200), servers, parts)
}

// pinnablePrompt returns a prompt as its server lists it, if there is a lock to hold that to, and otherwise nil.
func (l Lists) pinnablePrompt(ctx context.Context, server, own string) []byte {
	s := l.view().Server(server)
	if s == nil || s.Catalog.Content == nil {
		return nil
	}
	for _, p := range l.await(ctx, l.want([]*fleet.Status{s}, lists.Known, protocol.ListPrompts), true) {
		if p.list != nil {
			return p.list.Sent(own)
		}
	}
	return nil
}

// allowPrompt returns what judges a prompt, which its server has listed as sent.
func allowPrompt(own string, sent []byte) func(catalog.Policy) error {
	return func(p catalog.Policy) error {
		if err := p.AllowPrompt(own); err != nil {
			return err
		}
		return p.CheckPin(sent, func(pins *lockfile.Content) string { return pins.Prompts[own] })
	}
}

// unknownPrompt says why none of some servers has a prompt.
func (l Lists) unknownPrompt(name string, servers []*fleet.Status, parts []*part) error {
	var known []string
	for _, p := range parts {
		if p.list == nil {
			return failure.Unavailable(p.name(), fmt.Errorf("its prompts could not be listed: %w", p.err))
		}
		if reason := l.view().Naming().WhyNot(p.list.Names, name); reason != nil {
			return sdk.Tag(fmt.Errorf("the prompt %s was left out: %w", name, reason), failure.ErrNotFound)
		}
		policy := l.view().Policy(p.server)
		for _, prompt := range p.list.Names.Tools {
			if policy.AllowPrompt(prompt.Name) == nil {
				known = append(known, l.view().Naming().NameOf(prompt))
			}
		}
	}
	for _, s := range servers {
		if s.Listing == nil && s.Health.Err != nil {
			return failure.Unavailable(s.Config.Name, s.Health.Err)
		} else if s.Declares(protocol.ListPrompts) && !s.Config.OffersPrompts() {
			reason := fmt.Sprintf("unknown prompt %q: the prompts of server %q are off", name, s.Config.Name)
			return failure.NotFound(reason)
		}
	}
	return sdk.Tag(suggest.Unknown("prompt", name, known), failure.ErrNotFound)
}

// screenPrompt removes hidden characters from the description.
func (screening) screenPrompt(_ context.Context, result rawjson.Object) (rawjson.Object, error) {
	if description := result.String("description"); hidden.Remove(description) != description {
		result = result.With("description", rawjson.Quote(hidden.Remove(description)))
	}
	return result, nil
}

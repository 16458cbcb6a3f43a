package config

import (
	"slices"

	"github.com/mooring/mooring/host/config/internal/decode"
	"github.com/mooring/mooring/host/config/internal/tree"
)

// Client says who may use the HTTP endpoint of mooring serve: the holder of one of the Tokens,
// or each person who has the Claims.
type Client struct {
	Name   string
	Pos    Pos
	Tokens []Value
	// Claims must each equal the claim of that name in a person's token, or be in that claim's list.
	// A map that is empty, and not nil, takes everybody.
	Claims map[string]string
	// Servers limits it to some of the exposed servers. Nil means all of them.
	Servers []string
	// Tools limits it to some of their tools, by their imported names. Its Enabled is not used.
	Tools Filter
	// Resources and Prompts are as in a [Server]. Unless they say otherwise, they are off
	// for each server whose tools the client restricts.
	Resources, Prompts Filter
	// ApprovesOwnCalls has its own person asked about the calls that this block allows, in place of the approver.
	ApprovesOwnCalls bool
}

// asClaims tells an empty map, which takes everybody, from a missing one.
var asClaims = form[map[string]string]{
	read: readClaims,
	write: func(x *converter, claims map[string]string) string {
		return x.object(sortedKeys(claims), func(name string) string { return x.quote(claims[name]) })
	},
}

func readClaims(f decode.Field) map[string]string {
	if !f.IsSet() {
		return nil
	}
	claims := map[string]string{}
	for _, claim := range f.Entries() {
		if claim.Is(tree.List) || !claim.IsSet() {
			claim.Fail("a claim takes one value; for another, add a client block")
		} else {
			claims[claim.Key] = claim.Text()
		}
	}
	return claims
}

func (c *Config) clientFaults() (fs faults) {
	servers, clients := map[string]bool{}, map[string]bool{}
	for _, s := range c.Servers {
		servers[s.Name] = true
	}
	isSet := func(token Value) bool { return !token.IsZero() }
	for _, client := range c.Clients {
		report := func(format string, args ...any) { fs.addAt(client.Pos, format, args...) }
		switch {
		case client.Name == "":
			report("a client needs a name")
		case clients[client.Name]:
			report("client %q is declared twice; rename one of them", client.Name)
		}
		clients[client.Name] = true
		switch hasToken, hasClaims := slices.ContainsFunc(client.Tokens, isSet), client.Claims != nil; {
		case !hasToken && !hasClaims:
			report(`client %q needs a token, such as "${CLIENT_TOKEN}", or claims`, client.Name)
		case hasToken && hasClaims:
			report("client %q has both a token and claims; make two blocks of it", client.Name)
		case hasClaims && c.OIDC == nil:
			report("client %q has claims, which need an oidc block", client.Name)
		}
		if anyUsesProject(client.Tokens) {
			report("client %q: %v", client.Name, errNoProject)
		}
		for _, name := range client.Servers {
			if !servers[name] {
				const message = "client %.100q: there is no server %.100q; use a server's name, not its alias"
				report(message, client.Name, name)
			}
		}
	}
	return fs
}

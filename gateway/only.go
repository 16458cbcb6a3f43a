package gateway

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/rawjson"
)

// errOlderEra has an agent fall back to the older era, as the server itself would. An agent shows
// its model other things in each era.
var errOlderEra = errors.New("this server is of the older era; begin with initialize")

// introduceOnly is introduce for an endpoint that is one server alone. It fails if that server cannot be
// reached and nothing is known of it, as the client's own connection to the server would.
func (c *client) introduceOnly(ctx context.Context, r *request) (introduction, error) {
	run := c.run()
	if c.endpoint.local && len(run.Servers()) == 0 { // It is disabled, and its tools appear when it is enabled.
		capabilities := capabilitiesOfOnly(rawjson.Object{{Key: "tools", Value: []byte("{}")}}, r.modern)
		return introduction{identity: validIdentity(nil, c.endpoint.opts.Only), capabilities: capabilities.Bytes()}, nil
	}
	if c.endpoint.local && r.can.Roots {
		// The client cannot be asked for its roots yet. The first is usually the folder in which it started,
		// so that instance is the one that it will want. It gets no call unless the client does name that root.
		run = run.InRoot(cmp.Or(c.endpoint.opts.Project, "."))
	}
	declared, err := run.Tools().Declaration(ctx)
	if err != nil {
		return introduction{}, err
	}
	if c.endpoint.local && r.modern && protocol.IsLegacy(declared.Protocol) {
		return introduction{}, errOlderEra
	}
	server, _ := rawjson.ParseObject(declared.Capabilities)
	return introduction{
		identity:     validIdentity(declared.Identity, c.endpoint.opts.Only),
		capabilities: capabilitiesOfOnly(server, r.modern).Bytes(),
		instructions: run.Tools().Instructions(),
	}, nil
}

// validIdentity fills in the two members without which a client refuses the handshake.
func validIdentity(given []byte, entry string) []byte {
	identity, _ := rawjson.ParseObject(given)
	if identity.String("name") == "" {
		identity = identity.With("name", rawjson.Quote(entry))
	}
	return identity.With("version", rawjson.Quote(identity.String("version"))).Bytes()
}

// capabilitiesOfOnly returns a server's capabilities in the form of the client's era. A list can always change, since
// a reload can change it. What MCP defines is declared only if the gateway can pass it on, and a vendor's own stays.
func capabilitiesOfOnly(server rawjson.Object, modern bool) rawjson.Object {
	declared := server.Without("tasks").Without("extensions")
	for _, list := range []string{"tools", "resources", "prompts"} {
		if server.Get(list) != nil {
			declared = declared.With(list, server.Object(list).With("listChanged", []byte("true")).Bytes())
		}
	}
	extensions := slices.DeleteFunc(server.Object("extensions"), func(m rawjson.Member) bool {
		return strings.HasPrefix(m.Key, protocol.OwnExtensions) && m.Key != protocol.Apps && m.Key != protocol.Skills
	})
	runsTasks := protocol.HasExtension(server, protocol.Tasks) || protocol.HasLegacyTasks(server)
	if runsTasks && modern {
		extensions = extensions.With(protocol.Tasks, []byte("{}"))
	} else if runsTasks {
		declared = declared.With("tasks", []byte(legacyTasks))
	}
	if len(extensions) > 0 {
		declared = declared.With("extensions", extensions.Bytes())
	}
	return declared
}

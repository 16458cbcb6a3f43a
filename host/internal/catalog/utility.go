package catalog

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/rawjson"
)

const cursorProperty = `"cursor":{"type":"string","description":"The nextCursor of the previous page"}`

// allUtilities are the tools that reach a server's resources and prompts.
var allUtilities = sync.OnceValue(func() []Tool {
	define := func(method, name, description, schema string) Tool {
		const form = `{"name":%q,"description":%q,"inputSchema":{"type":"object",%s},` +
			`"annotations":{"readOnlyHint":true}}`
		raw := fmt.Appendf(nil, form, name, description, schema)
		return Tool{Definition: Define(raw), Method: method}
	}
	return []Tool{
		define(protocol.ListResources, "list_resources", "List the resources that this server offers, with their URIs.",
			`"properties":{`+cursorProperty+`}`),
		define(protocol.ReadResource, "read_resource", "Read one of this server's resources.",
			`"properties":{"uri":{"type":"string","description":"The resource's URI"}},"required":["uri"]`),
		define(protocol.ListPrompts, "list_prompts", "List the prompts that this server offers, with their arguments.",
			`"properties":{`+cursorProperty+`}`),
		define(protocol.GetPrompt, "get_prompt", "Get one of this server's prompts.",
			`"properties":{"name":{"type":"string","description":"The prompt's name"},`+
				`"arguments":{"type":"object","description":"The prompt's arguments",`+
				`"additionalProperties":{"type":"string"}}},"required":["name"]`),
	}
})

// SignIn is the Method of the tool with which a person signs in. No server gets such a request.
const SignIn = "mooring/signIn"

func signInTool(server *config.Server) *Tool {
	name := "sign_in"
	if server.NoPrefix {
		name = server.Alias + "_" + name
	}
	description := fmt.Sprintf("Sign the user in to %s, whose tools need that. "+
		"Show the user any address or code that this returns.", server.Alias)
	const form = `{"name":%s,"description":%s,"inputSchema":{"type":"object","properties":{}}}`
	raw := fmt.Appendf(nil, form, rawjson.Quote(name), rawjson.Quote(description))
	return &Tool{Definition: Define(raw), Method: SignIn}
}

// SignInTool returns the tool for signing in, whether or not the catalog lists it.
func (c *Catalog) SignInTool() *Tool {
	t := signInTool(&c.Server)
	t.Imported, t.Server, t.Alias = c.Name(t.Name), c.Server.Name, c.Server.Alias
	t.Bare = c.Bare(t.Name)
	return t
}

// utilities returns those that a server gets.
func utilities(listing *Listing, server *config.Server) (tools []*Tool) {
	for _, u := range allUtilities() {
		if enabled(u.Method, server) && listing.Declares(u.Method) {
			tools = append(tools, &u)
		}
	}
	return tools
}

// StandIn returns the utility tool as whose call a request meets the rules, or nil if it meets none.
func StandIn(method string) *Definition {
	if method == protocol.Subscribe || method == protocol.ReadDirectory || method == protocol.GetSkill {
		method = protocol.ReadResource
	}
	for i, u := range allUtilities() {
		if u.Method == method {
			return &allUtilities()[i].Definition
		}
	}
	return nil
}

// NeedsApproval reports whether a call of the utility tool that makes a request would need approval.
// The request then needs it too, whoever makes it.
func (c *Catalog) NeedsApproval(method string) bool {
	return slices.ContainsFunc(allUtilities(), func(u Tool) bool {
		return u.Method == method && c.needsApproval(u.Name, true)
	})
}

func enabled(method string, server *config.Server) bool {
	if protocol.Lookup(method).Capability == "resources" {
		return server.Tools.Resources && server.OffersResources()
	}
	return server.Tools.Prompts && server.OffersPrompts()
}

// Params returns the params of the request that calls t with arguments, a valid object.
func (t *Tool) Params(arguments []byte) (rawjson.Object, error) {
	if !t.Utility() {
		return rawjson.Object{{Key: "name", Value: rawjson.Quote(t.Name)}, {Key: "arguments", Value: arguments}}, nil
	}
	given, err := rawjson.ParseObject(arguments)
	if err != nil {
		return nil, err
	}
	if target := protocol.Lookup(t.Method).Target; target != "" && given.String(target) == "" {
		return nil, fmt.Errorf("%q is required, as a string", target)
	}
	schema, _ := rawjson.ParseObject(t.InputSchema)
	params := rawjson.Object{}
	for _, property := range schema.Object("properties") {
		if value := given.Get(property.Key); value != nil && string(value) != `""` {
			params = params.With(property.Key, value)
		}
	}
	return params, nil
}

// UtilityResult turns the response to a utility tool's request into a tool result.
func (t *Tool) UtilityResult(response rawjson.Object) ([]byte, error) {
	var content [][]byte
	if t.Method == protocol.ReadResource {
		resources, err := rawjson.ParseArray(response.Get("contents"))
		if errors.Is(err, rawjson.ErrTooWide) {
			return nil, err
		}
		for _, resource := range resources {
			content = append(content, block("resource", resource))
		}
	} else {
		data := response.Without("_meta", "resultType", "ttlMs", "cacheScope").Bytes()
		content = append(content, block("text", rawjson.Quote(string(data))))
	}
	return rawjson.Object{{Key: "content", Value: rawjson.Array(content)}}.Bytes(), nil
}

func block(kind string, value []byte) []byte {
	return rawjson.Object{{Key: "type", Value: rawjson.Quote(kind)}, {Key: kind, Value: value}}.Bytes()
}

package host

import (
	"bytes"
	"encoding/json"

	"github.com/mooring/mooring/host/internal/catalog"
	"github.com/mooring/mooring/internal/mcp/rawjson"
)

// Tool is an imported tool. Its text is the server's own, except that any secret
// which the server echoed is redacted, and characters that a person cannot see are removed.
type Tool struct {
	// Name is what a model calls it by, and RemoteName what its server does.
	Name, RemoteName string
	// Server is the name of its entry, and Alias that entry's prefix.
	Server, Alias string
	Description   string
	// InputSchema is repaired where it was not JSON Schema and yet had one meaning, as PHP's "properties":[].
	InputSchema json.RawMessage
	// ReadOnly is the server's readOnlyHint.
	ReadOnly bool
	// Definition is the whole of it as the server gave it, under RemoteName.
	Definition json.RawMessage
	// Page is the URI of the app that shows its results, if it has one that may be read.
	Page string
	// AppOnly means that it is for an app to call, and not for a model.
	AppOnly bool
	// Utility means that the host provides it, for the server's resources, prompts or login.
	Utility bool
}

// A describer masks the host's secrets in a tool, and the keys of the person with that subject.
type describer func(subject string, t *catalog.Tool) Tool

func describeAll(subject string, tools []*catalog.Tool, describe describer) []Tool {
	out := make([]Tool, len(tools))
	for i, t := range tools {
		out[i] = describe(subject, t)
	}
	return out
}

func (h *Host) toolNames(subject string, t *catalog.Tool) Tool {
	return Tool{Name: t.Imported, RemoteName: h.redactor.For(subject).String(t.Name), Server: t.Server, Alias: t.Alias}
}

func (h *Host) tool(subject string, t *catalog.Tool) Tool {
	d := t.Definition
	if redactor := h.redactor.For(subject); redactor.Contains(d.Raw) {
		d = catalog.Define(redactor.Definition(d.Raw))
	}
	return Tool{
		Name: t.Imported, RemoteName: d.Name, Server: t.Server, Alias: t.Alias, Description: d.Description,
		InputSchema: bytes.Clone(d.InputSchema), ReadOnly: t.ReadOnly, Definition: bytes.Clone(d.Raw),
		Page: d.App.Page, AppOnly: t.App.NotForModels, Utility: t.Utility(),
	}
}

// MCP returns the server's whole definition, under the imported name.
func (t Tool) MCP() json.RawMessage {
	fields, _ := rawjson.ParseObject(t.Definition)
	return fields.With("name", rawjson.Quote(t.Name)).Bytes()
}

// OpenAI returns an element of the tools of OpenAI's Chat Completions API. The schema is the
// server's own, which the API may refuse. Package tooldef makes one that it takes.
func (t Tool) OpenAI() json.RawMessage {
	return rawjson.Object{
		{Key: "type", Value: rawjson.Quote("function")},
		{Key: "function", Value: t.function("parameters")},
	}.Bytes()
}

// Anthropic returns an element of the tools of Anthropic's Messages API, with the same caveat as [Tool.OpenAI].
func (t Tool) Anthropic() json.RawMessage { return t.function("input_schema") }

func (t Tool) function(schemaKey string) []byte {
	schema, _ := rawjson.ParseObject(t.InputSchema)
	if schema.Get("properties") == nil { // MCP lets it be left out, and OpenAI does not.
		schema = schema.With("properties", []byte("{}"))
	}
	return rawjson.Object{
		{Key: "name", Value: rawjson.Quote(t.Name)},
		{Key: "description", Value: rawjson.Quote(t.Description)},
		{Key: schemaKey, Value: schema.Bytes()},
	}.Bytes()
}

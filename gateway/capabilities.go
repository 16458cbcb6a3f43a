package gateway

import (
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/mcp/jsonrpc"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/text/printable"
)

// capabilities are what the gateway needs to know about a client.
type capabilities struct {
	Form          bool `json:"f,omitempty"`
	URL           bool `json:"u,omitempty"`
	Sampling      bool `json:"s,omitempty"`
	SamplingTools bool `json:"t,omitempty"`
	Roots         bool `json:"r,omitempty"`
	Apps          bool `json:"a,omitempty"`
	Tasks         bool `json:"k,omitempty"`
	// Revision is what initialize settled, if it has, and Client the name that was given there.
	Revision string `json:"v,omitempty"`
	Client   string `json:"c,omitempty"`
}

func capabilitiesOf(declared rawjson.Object) capabilities {
	elicitation, sampling := declared.Object("elicitation"), declared.Object("sampling")
	url := elicitation.Get("url") != nil
	return capabilities{
		Form:          elicitation.Get("form") != nil || elicitation != nil && !url,
		URL:           url,
		Sampling:      sampling != nil,
		SamplingTools: sampling.Get("tools") != nil,
		Roots:         declared.Get("roots") != nil,
		Apps:          protocol.HasExtension(declared, protocol.Apps),
		Tasks:         protocol.HasExtension(declared, protocol.Tasks),
	}
}

// negotiate reads the params of initialize.
func negotiate(params rawjson.Object) capabilities {
	can := capabilitiesOf(params.Object("capabilities"))
	can.Tasks, can.Client = params.Object("capabilities").Get("tasks") != nil, nameIn(params.Get("clientInfo"))
	if can.Revision = params.String("protocolVersion"); !protocol.IsLegacy(can.Revision) {
		can.Revision = protocol.LatestLegacy
	}
	return can
}

// nameIn returns a client's name, cut short, since the name travels in a session's id.
func nameIn(clientInfo []byte) string {
	return printable.Line(rawjson.String(rawjson.Find(clientInfo, "name")), 100)
}

// asModern spells the capabilities of a legacy client for a modern server. They always include tasks, since the host
// waits for a task in the client's place.
func (can capabilities) asModern() []byte {
	spelt := []byte(`{"extensions":{"` + protocol.Tasks + `":{}}`)
	add := func(has bool, member string) {
		if has {
			spelt = append(append(spelt, ','), member...)
		}
	}
	add(can.Form && !can.URL, `"elicitation":{"form":{}}`)
	add(can.URL && !can.Form, `"elicitation":{"url":{}}`)
	add(can.Form && can.URL, `"elicitation":{"form":{},"url":{}}`)
	add(can.Sampling && !can.SamplingTools, `"sampling":{}`)
	add(can.SamplingTools, `"sampling":{"tools":{}}`)
	add(can.Roots, `"roots":{}`)
	return append(spelt, '}')
}

// offered spells the capabilities on which a server's lists may depend.
func (can capabilities) offered() []byte {
	offered, _ := rawjson.ParseObject(can.asModern())
	if !can.Apps {
		return offered.Without("extensions").Bytes()
	}
	return offered.With("extensions", []byte(`{"`+protocol.Apps+`":{}}`)).Bytes()
}

// A missingCapability is why a client cannot be asked something.
type missingCapability struct{ reason, required string }

var (
	missingForm = &missingCapability{
		reason:   "the client does not offer this kind of elicitation",
		required: `{"elicitation":{"form":{}}}`,
	}
	missingURL = &missingCapability{
		reason:   missingForm.reason,
		required: `{"elicitation":{"url":{}}}`,
	}
	missingSampling = &missingCapability{
		reason:   "this client has no model to answer with",
		required: `{"sampling":{}}`,
	}
	missingSamplingTools = &missingCapability{
		reason:   "the client's model cannot be given tools",
		required: `{"sampling":{"tools":{}}}`,
	}
	missingTasks = &missingCapability{
		reason:   "the client has not declared the extension for tasks",
		required: `{"extensions":{"` + protocol.Tasks + `":{}}}`,
	}
)

// missingFor returns nil if the client can take a request.
func (can capabilities) missingFor(req host.InputRequest) *missingCapability {
	switch s, e := req.Sampling, req.Elicitation; {
	case s != nil && !can.Sampling:
		return missingSampling
	case s != nil && len(s.Params.Tools) > 0 && !can.SamplingTools:
		return missingSamplingTools
	case e != nil && e.URL == "" && !can.Form:
		return missingForm
	case e != nil && e.URL != "" && !can.URL:
		return missingURL
	}
	return nil
}

func (m *missingCapability) Error() string { return m.reason }

// refusal is the modern revision's error for a request that failed for want of the capability.
func (m *missingCapability) refusal(message string) *jsonrpc.Error {
	data := rawjson.Object{{Key: "requiredCapabilities", Value: []byte(m.required)}}
	return &jsonrpc.Error{Code: mcp.CodeMissingRequiredClientCapabilities, Message: message, Data: data.Bytes()}
}

package gateway

import (
	"context"
	"errors"

	"github.com/mooring/mooring/internal/mcp/jsonrpc"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/rawjson"
)

// What Mooring declares for several servers does not depend on them, since they may come and go while a client stays.
const (
	sharedCapabilities = `"tools":{"listChanged":true},"resources":{"subscribe":true,"listChanged":true},` +
		`"prompts":{"listChanged":true},"completions":{},"logging":{}`
	sharedExtensions   = `"` + protocol.Apps + `":{},"` + protocol.Skills + `":{"directoryRead":true}`
	modernCapabilities = `{` + sharedCapabilities +
		`,"extensions":{` + sharedExtensions + `,"` + protocol.Tasks + `":{}}}`
	legacyCapabilities = `{` + sharedCapabilities + `,"extensions":{` + sharedExtensions + `},"tasks":` + legacyTasks + `}`
	legacyTasks        = `{"list":{},"cancel":{},"requests":{"tools":{"call":{}}}}`
)

func ping(context.Context, *client, *request) (result, *jsonrpc.Error) { return result{}, nil }

func discover(ctx context.Context, c *client, r *request) (result, *jsonrpc.Error) {
	intro, err := c.introduce(ctx, r)
	if errors.Is(err, errOlderEra) {
		return result{}, failf(jsonrpc.CodeMethodNotFound, "%v", err)
	} else if err != nil {
		return result{}, c.translator(r).protocolError(err)
	}
	meta := rawjson.Object{{Key: protocol.MetaServerInfo, Value: intro.identity}}
	fields := intro.withInstructions(rawjson.Object{
		{Key: "supportedVersions", Value: supportedVersions()},
		{Key: "capabilities", Value: intro.capabilities},
		{Key: "_meta", Value: meta.Bytes()},
	})
	return result{fields: freshFor(r, 0, fields)}, nil
}

func initialize(ctx context.Context, c *client, r *request) (result, *jsonrpc.Error) {
	r.can = negotiate(r.Fields)
	c.declared.Store(new(r.can))
	if c.endpoint.local {
		c.beginSession(r.can, true)
	}
	c.rootsChanged()
	intro, err := c.introduce(ctx, r)
	if err != nil {
		return result{}, c.translator(r).protocolError(err)
	}
	fields := intro.withInstructions(rawjson.Object{
		{Key: "protocolVersion", Value: rawjson.Quote(r.revision())},
		{Key: "capabilities", Value: intro.capabilities},
		{Key: "serverInfo", Value: intro.identity},
	})
	return result{fields: fields}, nil
}

// An introduction is what an endpoint says of itself to one client.
type introduction struct {
	identity, capabilities []byte
	instructions           string
}

func (intro introduction) withInstructions(fields rawjson.Object) rawjson.Object {
	if intro.instructions == "" {
		return fields
	}
	return fields.With("instructions", rawjson.Quote(intro.instructions))
}

// introduce starts no instance of several servers for a client that may turn out to be in another project.
func (c *client) introduce(ctx context.Context, r *request) (introduction, error) {
	if c.endpoint.opts.Only != "" {
		return c.introduceOnly(ctx, r)
	}
	run := c.run()
	if !c.endpoint.local || !r.can.Roots || !run.UsesProject("") {
		_ = run.Start(ctx) // The gateway's runs are best effort.
	}
	intro := introduction{protocol.Implementation(), []byte(legacyCapabilities), run.Tools().Instructions()}
	if r.modern {
		intro.capabilities = []byte(modernCapabilities)
	}
	return intro, nil
}

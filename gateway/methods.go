package gateway

import (
	"context"
	"sync"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/mcp/jsonrpc"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/rawjson"
)

// A method is one kind of request that a client may make.
type method struct {
	eras    eras
	respond respondFunc
}

type respondFunc func(context.Context, *client, *request) (result, *jsonrpc.Error)

// eras says which clients have a method.
type eras struct{ legacy, modern bool }

var (
	legacyOnly = eras{legacy: true}
	modernOnly = eras{modern: true}
	bothEras   = eras{legacy: true, modern: true}
)

var methods = map[string]method{
	protocol.Initialize:  {legacyOnly, initialize},
	protocol.Discover:    {modernOnly, discover},
	protocol.Ping:        {legacyOnly, ping},
	protocol.SetLogLevel: {legacyOnly, setLogLevel},

	protocol.ListTools:     {bothEras, listTools},
	protocol.ListResources: {bothEras, listInPages((*host.Toolset).Resources)},
	protocol.ListTemplates: {bothEras, listInPages((*host.Toolset).ResourceTemplates)},
	protocol.ListPrompts:   {bothEras, listInPages((*host.Toolset).Prompts)},
	protocol.ListSkills:    {bothEras, listInPages((*host.Toolset).Skills)},

	protocol.CallTool:      {bothEras, forward(callTool)},
	protocol.ReadResource:  {bothEras, forward(readResource)},
	protocol.ReadDirectory: {bothEras, forward(readDirectory)},
	protocol.GetPrompt:     {bothEras, forward(getPrompt)},
	protocol.GetSkill:      {bothEras, forward(getSkill)},
	protocol.Complete:      {bothEras, forward(complete)},

	protocol.Subscribe:   {legacyOnly, subscribe},
	protocol.Unsubscribe: {legacyOnly, unsubscribe},
	protocol.Listen:      {modernOnly, listen},

	protocol.ListTasks:  {legacyOnly, listTasks},
	protocol.GetTask:    {bothEras, onTask(getTask)},
	protocol.TaskResult: {legacyOnly, onTask(taskResult)},
	protocol.UpdateTask: {modernOnly, onTask(updateTask)},
	protocol.CancelTask: {bothEras, onTask(cancelTask)},
}

// respond returns the result or the error of a request that has been checked.
func (c *client) respond(ctx context.Context, r *request) (result, *jsonrpc.Error) {
	m := methods[r.Method]
	if r.modern && !m.eras.modern || !r.modern && !m.eras.legacy {
		return result{}, failf(jsonrpc.CodeMethodNotFound, "Mooring has no method %.80q in this revision", r.Method)
	}
	if r.Method != protocol.Initialize && r.Method != protocol.Ping {
		c.followRoots()
	}
	r.claims, r.address = claimsIn(ctx), addressIn(ctx)
	if r.modern {
		r.can = capabilitiesOf(r.meta.Object(protocol.MetaCapabilities))
	} else {
		r.can = *c.declared.Load()
	}
	if c.endpoint.local && r.Method != protocol.Initialize && r.Method != protocol.Ping {
		c.beginSession(r.can, false)
	}
	if r.Method == protocol.CallTool {
		c.restoreToolName(ctx, r)
	}
	res, err := m.respond(ctx, c, r)
	if err == nil && r.modern && res.fields.Get("resultType") == nil {
		res.fields = append(res.fields, rawjson.Member{Key: "resultType", Value: []byte(`"complete"`)})
	}
	return res, err
}

// start responds to a request on a goroutine of group, and hands the response to done. A request that is cancelled
// gets no response.
func (c *client) start(ctx context.Context, r *request, group *sync.WaitGroup, done func(frame)) *jsonrpc.Error {
	requests := c.endpoint.requests
	if !requests.TryAcquire(1) {
		return failf(codeBusy, "%d requests are already open", maxRequests)
	}
	ctx, finish, err := c.begin(ctx, r.ID)
	if err != nil {
		requests.Release(1)
		return err
	}
	group.Go(func() {
		defer requests.Release(1)
		defer func() { r.forget() }()
		res, err := c.respond(ctx, r)
		answer := response(r.ID, res, err)
		cancelled := ctx.Err() != nil
		finish()
		if !cancelled {
			done(answer)
		}
	})
	return nil
}

package trial

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/mooring/mooring/host/internal/catalog"
	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/host/internal/request"
	"github.com/mooring/mooring/host/internal/rules"
	"github.com/mooring/mooring/internal/async"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/rawjson"
)

// locate gives a request its server, its tool or target, and its arguments if those are known.
// doubt says what had to be guessed.
func (t *Trial) locate(r *request.Request, c Call) (_ *fleet.Status, doubt string, refusal error) {
	if c.Server == "" {
		lack := t.own.Lack(c.Tool)
		c.Server, c.RemoteTool = lack.Server, lack.RemoteTool
	}
	s := t.own.Server(c.Server)
	switch r.Server, r.Arguments = c.Server, c.Arguments; {
	case c.Server == "":
		return nil, "", r.NotOffered(nil)
	case !s.Usable():
		return nil, "", fmt.Errorf("the config has no usable server %q", c.Server)
	case !r.View().Rights().AllowsServer(c.Server):
		return nil, "", r.NotOffered(catalog.ErrNotGranted)
	case c.Method != protocol.CallTool:
		aimAt(r, c.Target)
		return s, "", nil
	}
	own := ownName(s.Catalog, c)
	if tool, _ := s.Catalog.Find(own); tool == nil && s.Listing == nil {
		// The server is down, or only its people can sign in to it. Most of a config goes by a tool's name alone.
		supposed := *s
		own = cmp.Or(own, strings.TrimPrefix(c.Tool, s.Catalog.Prefix()))
		supposed.Catalog, supposed.Rules = s.Catalog.Suppose(own), new(async.Table[*catalog.Definition, rules.OfTool])
		s, doubt = &supposed, fmt.Sprintf("the tools of server %q cannot be listed now", c.Server)
	}
	if r.Tool, refusal = s.Catalog.Find(own); r.Tool == nil {
		return nil, "", r.NotOffered(refusal)
	}
	r.Name, r.Method = r.Tool.Imported, r.Tool.Method
	if key := protocol.Lookup(r.Method).Target; r.Tool.Utility() && key != "" {
		if r.Arguments == nil {
			return s, "what it asked for was not recorded", nil
		}
		aimAt(r, rawjson.String(rawjson.Find(r.Arguments, key)))
	}
	return s, doubt, nil
}

// ownName returns the server's own name for the tool of a call, or "" if that is not known.
func ownName(listed *catalog.Catalog, c Call) string {
	if c.RemoteTool != "" {
		return c.RemoteTool
	}
	return cmp.Or(catalog.Table{}.OwnName(listed, c.Tool), catalog.Table{Bare: true}.OwnName(listed, c.Tool))
}

// aimAt has a request meet the filter of its resource or prompt. The params of a read are known from its target.
func aimAt(r *request.Request, target string) {
	switch r.Target = target; r.Method {
	case protocol.GetPrompt:
		r.Allow = func(p catalog.Policy) error { return p.AllowPrompt(target) }
	case protocol.ReadDirectory:
		r.Allow = func(p catalog.Policy) error { return p.AllowTemplate(target) }
	case protocol.ReadResource, protocol.Subscribe, protocol.GetSkill:
		r.Allow = func(p catalog.Policy) error { return p.AllowResource(target) }
		if r.Arguments == nil {
			r.SetParams(rawjson.Object{{Key: "uri", Value: rawjson.Quote(target)}})
		}
	}
}

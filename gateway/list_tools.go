package gateway

import (
	"context"
	"hash/maphash"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/mcp/jsonrpc"
)

func listTools(ctx context.Context, c *client, r *request) (result, *jsonrpc.Error) {
	if cursor := r.Fields.Get("cursor"); cursor != nil && string(cursor) != `""` {
		const text = "the cursor is not one that Mooring gave: its list has one page"
		return result{}, failf(jsonrpc.CodeInvalidParams, text)
	}
	run := c.run()
	run.Wait(ctx)
	if err := c.endpoint.awaitRoom(ctx); err != nil {
		return result{}, busy(err)
	}
	l := c.tools(r.can.listKind())
	if r.modern {
		return l.page(r, 0, l.len(), freshFor(r, run.Tools().TTL(), nil)), nil
	}
	c.listed.Store(l)
	if c.afterList != nil {
		c.afterList()
	}
	return l.page(r, 0, l.len(), nil), nil
}

// A listKind says which of the variants of the list of tools a client gets.
type listKind int

const (
	// showsApps also gets the tools that only an app may call, which the client must keep from its model.
	showsApps listKind = 1 << iota
	// takesTasks is told which tools run only as tasks. For any other client, Mooring waits for such a task itself.
	takesTasks
	listKinds
)

func (can capabilities) listKind() (kind listKind) {
	if can.Apps {
		kind |= showsApps
	}
	if can.Tasks {
		kind |= takesTasks
	}
	return kind
}

// A toolList is a list of tools. The first client that wants it makes it, from the definitions of the list before.
type toolList struct {
	list
	kind listKind
	// wholeNames has the imported name of each tool whose name is cut to fit the room.
	room       Room
	wholeNames map[string]string
	once       sync.Once
	made       atomic.Bool
	// byDigest has each definition under a digest of the tool that the host gave. previous is the byDigest of the list
	// before, until this list is made.
	byDigest, previous map[uint64]servedTool
}

// A servedTool is a tool's definition for each era.
type servedTool struct{ modern, legacy item }

// tools returns the current list of tools for a client of one kind.
func (c *client) tools(kind listKind) *toolList {
	return c.lists().toolsAt(&c.place, kind, roomFor(c.endpoint.opts))
}

// toolsAt costs little for the tools that have not changed. No call waits for it.
func (all *lists) toolsAt(at *atomic.Pointer[place], kind listKind, room Room) *toolList {
	for {
		l := all.tools[kind].Load()
		set, version := at.Load().toolset()
		if l == nil || l.version != version {
			next := &toolList{list: list{version: version}, kind: kind, room: room}
			if l != nil && l.made.Load() {
				next.previous = l.byDigest
			}
			if !all.tools[kind].CompareAndSwap(l, next) {
				continue
			}
			l = next
		}
		l.once.Do(func() { l.make(set) })
		return l
	}
}

func (l *toolList) make(set *host.Toolset) {
	l.byDigest = make(map[uint64]servedTool, len(l.previous))
	for tool := range set.All() {
		if tool, fits := l.fitted(set, tool); fits {
			l.add(tool)
		}
	}
	if l.kind&showsApps != 0 {
		for _, tool := range set.AppOnly() {
			l.add(tool)
		}
	}
	l.previous = nil
	l.made.Store(true)
}

var toolSeed = maphash.MakeSeed()

func (l *toolList) add(tool host.Tool) {
	origin := [3]string{tool.Name, tool.Server, tool.Page}
	digest := maphash.Comparable(toolSeed, origin) ^ maphash.Bytes(toolSeed, tool.Definition)
	served, known := l.previous[digest]
	if !known {
		served = definition(tool, l.kind)
	}
	l.byDigest[digest] = served
	l.modern = append(l.modern, served.modern)
	l.legacy = append(l.legacy, served.legacy)
}

// watchTools calls changed whenever the tools come to differ from those last seen, until
// ctx ends or the endpoint closes. Changes to servers that the client cannot see do not show.
func (c *client) watchTools(ctx context.Context, seen *toolList, changed func(*toolList)) {
	for {
		select {
		case <-seen.version.stale:
		case <-seen.version.left:
		case <-ctx.Done():
			return
		case <-c.endpoint.open.Done():
			return
		}
		next := c.tools(seen.kind)
		if !slices.Equal(next.modern, seen.modern) {
			changed(next)
		}
		seen = next
	}
}

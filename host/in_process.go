package host

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/host/internal/inprocess"
)

// An InProcessServer is an MCP server inside the program, such as go-sdk's *[mcp.Server].
type InProcessServer interface {
	// Run serves one session, until ctx ends or the transport closes. It is called again for
	// each reconnection, and concurrently for the instances of an entry that is not shared.
	Run(ctx context.Context, transport mcp.Transport) error
}

// CallerFrom takes the context of a handler of an *[mcp.Server] in [Options.InProcess], and returns who has made the
// request: their Name, Client, Address, Subject, Project and Claims. It reports false for a request that is no
// one caller's, such as for the list of tools, and for one that did not come from a host.
func CallerFrom(ctx context.Context) (Caller, bool) {
	c, known := inprocess.CallerFrom(ctx)
	return Caller{
		Name: c.Name, Client: c.Client, Address: c.Address, Subject: c.Subject, Project: c.Project, Claims: c.Claims,
	}, known
}

package host

import (
	"context"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.opentelemetry.io/otel/trace"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/sdk"
)

// Options are what an embedder gives a host. Only Plugins is usually needed.
type Options struct {
	// Plugins are those inside this program: bundled.Plugins(). Any other is found
	// through the config.
	Plugins sdk.Bundle
	// InProcess has servers that run inside this program, by the names of their entries. Each takes the
	// place of its entry's command or URL, and the rest of the entry applies as to any other server.
	InProcess map[string]InProcessServer
	// Caller serves every run that does not bring its own, and logins while servers start.
	Caller Caller
	// Session, if set, is that caller's, whose instances [Host.Servers] describes and Eager starts.
	Session *Session
	// Identity is what servers are told of the client, and the name under which it asks
	// a person to sign in. Without a Name, it is Mooring's own.
	Identity mcp.Implementation
	// Standby, if set, returns who is asked in place of the default approval plugin, and
	// after one that fails. It returns nil while nobody is there.
	Standby func() Person
	// Policies check each call and result, after those that the config names.
	Policies []sdk.Policy
	// Logger receives the host's log and its servers' and plugins' output, redacted. Warnings
	// that repeat are folded, and if it falls far behind, entries are dropped and counted.
	Logger hclog.Logger
	// LookupEnv resolves the config's references. It defaults to [os.LookupEnv].
	LookupEnv func(name string) (string, bool)
	// PersonalKey returns what ${personal("NAME")} stands for in one person's instance of a server, or "" if they have
	// given no such key. It is asked whenever that instance connects. After a key changes, call [Run.LoginChanged].
	// A key is redacted in what concerns its own person, and changes nothing that other people are shown.
	PersonalKey func(ctx context.Context, subject, server, name string) (string, error)
	// StateDir holds tokens and caches. It defaults to $MOORING_STATE_DIR, else
	// mooring in the XDG state folder.
	StateDir string
	// History keeps the history of calls in StateDir, unless the config turns that off.
	History bool
	// Servers, if set, limits the host to the entries that it accepts, also after a reload.
	Servers func(*config.Server) bool
	// Eager starts lazy servers at once, like the others, and Caller's instances too.
	Eager bool
	// StartWait, if set, lets Open and Reload return while optional servers are starting.
	// [Run.Wait] then waits for them until this long after Open began, a call waits for
	// one that could have its tool, and meanwhile they have the tools that they had last time.
	StartWait time.Duration
	// OnChange is called with each change in a server's state or tools, in order, on a
	// goroutine of the host's. It may use the host, but not close it. If it falls far
	// behind, it misses some of a server's changes, but never the last.
	OnChange func(ServerReport)
	// OnCall is called with each finished call or other request, but no list, on the goroutine that made it.
	OnCall func(CallRecord)
	// Store, if set, is shared with the other replicas of a service. The labels and rates of
	// [RunOptions.Remote] callers then hold across them all, and each follows the others' logins.
	Store Store
	// TracerProvider, if set, gets a span for each call. With or without it, the
	// trace context of a call's ctx travels to the server in _meta.
	TracerProvider trace.TracerProvider
}

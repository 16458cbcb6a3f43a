package sdk

import (
	"context"
	"crypto/tls"
	"net/http"
	"os"
)

// A Transport moves JSON-RPC frames between the host and a server. It needs no
// knowledge of MCP: the host runs the handshake, timeouts and reconnecting.
type Transport interface {
	// Connect opens one connection. ctx lasts until that connection is over.
	Connect(ctx context.Context, link *Link) (Conn, error)
}

// A Confiner is a [Transport] that enforces every field of a [Sandbox], as package sandbox does.
// Any other is refused a command whose sandbox needs more than paths and TCP ports.
type Confiner interface {
	Transport
	Confines() bool
}

// Link is what the host provides for one connection. Its functions are safe for
// concurrent use.
type Link struct {
	Server Server
	// MaxMessageBytes bounds a message. See [OversizeError].
	MaxMessageBytes int
	// Log hands the host one line that the server printed. The host redacts it
	// and then shortens it, so cut a line only to bound memory, and keep more
	// than 32 KiB of each end. Of a flood, only the latest lines are passed on.
	// The last lines logged before Read fails are shown with its error.
	Log func(line string)
	// Contact tells the host of a try to reach a host from a sandbox that has [Sandbox.Hosts]. Report a
	// refusal before the server meets it, so that the host can name it in the call's error.
	Contact func(Contact)
	// Authorize gets credentials from the server's auth plugin, and is nil if it
	// has none. [Link.HTTPClient] calls it as needed. Pass a nil challenge for a
	// first try, and the server's refusal for each further one; ErrGiveUp means
	// that the refusal stands. Derive ctx from that of the Write it serves, if
	// any, so that a login reaches the caller who caused it.
	Authorize func(ctx context.Context, req Request, challenge *Challenge) (Credentials, error)
	// Observe hands the auth plugin the headers that [Credentials.Observe] asked for. It is
	// nil if Authorize is. [Link.HTTPClient] calls it before it returns the response.
	Observe func(ctx context.Context, response Response)
	// ClientCertificate is nil unless the auth plugin is a [Signer]. The key that it
	// returns has that plugin sign, until ctx ends. [Link.HTTPClient] calls it as needed.
	ClientCertificate func(ctx context.Context) (tls.Certificate, error)
}

// A Conn is a connection to one server. It may also be a [TraitsConn] and a [PipeConn].
type Conn interface {
	// Read returns the next message, which the caller then owns. It is called
	// from one goroutine. Any error but an [OversizeError] ends the connection.
	Read(ctx context.Context) ([]byte, error)
	// Write sends one frame, and never sends it twice unless the server refused
	// it unread. Calls come one at a time and in order, unless
	// [Traits.Exchanges] or [Traits.OverlapRequests] is set. ctx ends when the
	// host gives up on the frame.
	// An error fails that frame alone; tag it with [ErrNotDelivered] if the
	// server cannot have acted on it.
	Write(ctx context.Context, frame Frame) error
	// Close unblocks Read and Write and releases everything, within four
	// seconds. It is called once, also after Read has failed. The contexts of
	// Connect, Read and Write have ended by then, so a goodbye needs its own.
	Close() error
}

// A TraitsConn is a [Conn] that is more than a plain two-way stream.
type TraitsConn interface {
	Conn
	// Traits is called once, after Connect.
	Traits() Traits
}

// A PipeConn is a [Conn] whose messages are lines of JSON in two pipes or sockets. Where it can, the host takes those
// over, which spares each message its way through the plugin. The host then applies the limits, and logs the lines
// that are no messages. Elsewhere, as on Windows, Read and Write are used.
type PipeConn interface {
	Conn
	// Pipes is called at most once, before any Read or Write. If it returns files, neither of those is ever called,
	// and the caller closes the files. Leave no other copy of them open. To decline, return nil for both.
	Pipes() (fromServer, toServer *os.File)
	// Wait is then called in place of Read. It returns why the server has ended, or else the error of ctx.
	// A connection that only its pipes can end waits for ctx.
	Wait(ctx context.Context) error
}

// Traits tell the host how a connection behaves. The zero value is a plain
// two-way stream.
type Traits struct {
	// Exchanges means that each frame has a channel of its own, as an HTTP
	// request does. Writes then run concurrently. Each passes what the server
	// answers to [Frame.Reply] and returns when the exchange is over.
	Exchanges bool
	// OverlapRequests means that the Write of a request may last until the server
	// has done the work, so later frames do not wait for it.
	OverlapRequests bool
	// UsesHeaders means that [Frame.Headers] reach the server.
	UsesHeaders bool
	// LegacyOnly means that the server can only speak MCP up to 2025-11-25.
	LegacyOnly bool
	// Sandboxed confirms that [Command.Sandbox] is enforced.
	Sandboxed bool
	// ProcessGroup is killed if the plugin dies.
	ProcessGroup int
}

// A Frame is one JSON-RPC message for the server.
type Frame struct {
	// Payload is JSON with no line break. The transport may keep it.
	Payload []byte
	// Method is empty for a response.
	Method string
	// IsRequest is true if the server owes a response.
	IsRequest bool
	// ProtocolVersion is the MCP revision in use, and empty until one is chosen.
	ProtocolVersion string
	// Headers mirror parts of the payload, already encoded.
	Headers http.Header
	// Reply hands the host a message that arrived in this frame's exchange, and
	// with it the ownership of payload. It may be called until Write returns,
	// and blocks while the server sends faster than the host takes.
	Reply func(payload []byte)
}

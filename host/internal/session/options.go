package session

import (
	"context"
	"encoding/json"
	"time"

	"github.com/hashicorp/go-hclog"
	"google.golang.org/grpc"

	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/plugin/wire"
	"github.com/mooring/mooring/internal/secret/redact"
	"github.com/mooring/mooring/sdk"
)

// Plugin is the transport plugin that carries a session.
type Plugin interface {
	// Explain adds to an error what is known of the plugin's death.
	Explain(error) error
	// Adopt makes the host answerable for a process group until disown is called.
	Adopt(group int) (disown func(closed bool))
}

// Options describe a session.
type Options struct {
	Conn            grpc.ClientConnInterface
	Plugin          Plugin
	Server          sdk.Server
	Settings        json.RawMessage
	MaxMessageBytes int
	// PipeSocket is that of [wire.Dial].
	PipeSocket string
	// ConnectTimeout is what the caller allows Open, of which the probe may take half.
	ConnectTimeout time.Duration
	// Protocol is the revision to use. Empty means that the server is probed.
	Protocol string
	// Capabilities is the JSON object that is offered to the server.
	Capabilities []byte
	// Identity is the client's, and defaults to Mooring's own.
	Identity []byte
	// Roots, if set, answers every roots/list of a legacy server, whoever calls.
	Roots func(context.Context) (rawjson.Object, error)
	// HasSecrets means that a 401 ends the session, since the next may be opened with newer ones.
	HasSecrets bool
	// Authorize is nil for a server without auth. ui is nil if nobody can be asked.
	Authorize func(_ context.Context, _ sdk.Request, _ *sdk.Challenge, ui sdk.LoginUI) (sdk.Credentials, error)
	// Observe and Signer are nil unless the auth plugin may want them.
	Observe func(ctx context.Context, response sdk.Response) error
	Signer  wire.Signer
	// Listeners returns callers that take what the server sends outside any call: none, the only one,
	// or at least two. Notify hears of a changed list or resource. Neither may block.
	Listeners func() []Caller
	Notify    func(method, uri string)
	// Sandbox is nil for a server that has none.
	Sandbox *Sandbox
	// Release is called once, when the connection is over.
	Release  func()
	Log      hclog.Logger
	Redactor *redact.Redactor
}

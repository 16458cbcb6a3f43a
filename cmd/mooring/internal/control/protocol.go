package control

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/plugin/login"
	"github.com/mooring/mooring/internal/plugin/settings"
	"github.com/mooring/mooring/sdk"
)

// The worker sends a greeting, and the command an opening. Then the worker sends
// events, the last of which has the response, and the command answers its
// questions. Closing the connection cancels the request. Messages are gobs, which
// may gain fields within a version.
const protocolVersion = 5

type greeting struct{ Version int }

type opening struct {
	Request Request
	Stamp   Stamp
	Caller  string
	// CanLogIn means that the command can show a login.
	CanLogIn bool
}

// event has one part set.
type event struct {
	// Mismatch says why the worker will not serve this command.
	Mismatch string
	Progress *host.Progress
	Question *question
	// Withdraw is the ID of a question that needs no answer any more.
	Withdraw uint64
	// Standby says whose questions will follow.
	Standby *Process
	// Settled says what became of one of those questions.
	Settled *sdk.Outcome
	Outcome *outcome
}

type outcome struct {
	Response Response
	// ServerErrors stand in for those of [Response.errors].
	ServerErrors []failure
	Err          failure
}

// errors returns the Err of each server and instance.
func (r Response) errors() (all []*error) {
	for i, s := range r.Servers {
		all = append(all, &r.Servers[i].Err)
		for j := range s.Instances {
			all = append(all, &s.Instances[j].Err)
		}
	}
	return all
}

// question has one of its three parts set.
type question struct {
	ID          uint64
	Approval    *sdk.Approval
	Elicitation *sdk.Elicitation
	Login       login.Question
	// ShownURL is that of Login, without the secrets that the worker knows.
	ShownURL string
}

type answer struct {
	ID       uint64
	Decision sdk.Decision
	Answer   sdk.Answer
	Text     string
	Err      failure
}

// failure is an error on the wire. Its zero value is no error.
type failure struct {
	Message string
	// Kinds has a bit set for each of the sentinels that it matches.
	Kinds uint64
}

// sentinels are the errors that keep their identity on the wire. Within a version, new ones go at the end.
func sentinels() []error {
	return []error{
		host.ErrUnknownTool, host.ErrArguments, host.ErrDenied, host.ErrRefused, host.ErrUnavailable,
		host.ErrOutcomeUnknown, host.ErrLimit, host.ErrCollision, host.ErrClosed, sdk.ErrLoginRequired,
		settings.ErrInvalid, errors.ErrUnsupported, host.ErrNotFound,
	}
}

func pack(err error) (f failure) {
	if err == nil {
		return f
	}
	f.Message = err.Error()
	for i, kind := range sentinels() {
		if errors.Is(err, kind) {
			f.Kinds |= 1 << i
		}
	}
	return f
}

func (f failure) unpack() error {
	if f.Message == "" {
		return nil
	}
	err := errors.New(f.Message)
	for i, kind := range sentinels() {
		if f.Kinds&(1<<i) != 0 {
			err = sdk.Tag(err, kind)
		}
	}
	return err
}

// A Conn is one end of a connection. After [Attach] it carries MCP.
type Conn struct {
	*net.UnixConn
	// reader is shared with decoder, which then reads no further than each message.
	reader  *bufio.Reader
	decoder *gob.Decoder

	mu      sync.Mutex
	encoder *gob.Encoder
	// patience, if set, is how long a message may take to send.
	patience time.Duration
}

func newConn(socket *net.UnixConn) *Conn {
	reader := bufio.NewReader(socket)
	return &Conn{UnixConn: socket, reader: reader, decoder: gob.NewDecoder(reader), encoder: gob.NewEncoder(socket)}
}

func (c *Conn) Read(p []byte) (int, error) { return c.reader.Read(p) }

// closeWith closes the connection when ctx ends, unless stop is called first.
func (c *Conn) closeWith(ctx context.Context) (stop func() bool) {
	return context.AfterFunc(ctx, func() { _ = c.Close() })
}

// send may be called concurrently. Its failure shows at the next read.
func send[M greeting | opening | event | answer](c *Conn, message M) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.patience > 0 {
		_ = c.SetWriteDeadline(time.Now().Add(c.patience))
	}
	if c.encoder.Encode(message) != nil {
		_ = c.Close()
	}
}

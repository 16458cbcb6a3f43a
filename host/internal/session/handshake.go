package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/internal/mcp/jsonrpc"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/sdk"
)

// probeWait is how long a legacy server that ignores the probe holds us up.
const probeWait = 1800 * time.Millisecond

// ErrProbeFatal means that the connection ended on the probe. An old server may
// still work on a new connection, with a legacy [Options.Protocol].
var ErrProbeFatal = errors.New("the connection ended during the probe")

var errNotEnforced = errors.New("its transport does not enforce sandbox")

// legacyOnly is a modern server's word that it shares only an older revision with us.
type legacyOnly struct{ version string }

func (e legacyOnly) Error() string { return "the server speaks MCP " + e.version + " at most" }

// shakeHands settles the era and the revision of a new connection.
func shakeHands(ctx context.Context, rs *requests, caller Caller) error {
	c := rs.conn
	if command := c.opts.Server.Command; command != nil && command.Sandbox != nil && !c.traits().Sandboxed {
		return errNotEnforced
	}
	n, err := handshake{conn: c, requests: rs, caller: caller}.negotiate(ctx)
	if err != nil {
		return err
	}
	c.negotiated.Store(n)
	if n.modern() {
		return nil
	}
	return rs.notify(ctx, caller, protocol.Initialized)
}

// A handshake is made for the caller who opens the session.
type handshake struct {
	conn     *conn
	requests *requests
	caller   Caller
}

func (h handshake) negotiate(ctx context.Context) (*negotiated, error) {
	switch pinned := h.conn.opts.Protocol; {
	case pinned == protocol.Modern:
		return h.discover(ctx)
	case pinned != "", h.conn.traits().LegacyOnly:
		return h.initialize(ctx, cmp.Or(pinned, protocol.LatestLegacy))
	}
	return h.findEra(ctx)
}

// A probe is a server/discover that is under way. negotiated and err are valid once done is closed.
type probe struct {
	done       chan struct{}
	negotiated *negotiated
	err        error
}

func (p *probe) endsWithin(d time.Duration) bool {
	select {
	case <-p.done:
		return true
	case <-time.After(d):
		return false
	}
}

// findEra sends the probe, and goes on in one of two states: it is answered, or met with silence.
func (h handshake) findEra(ctx context.Context) (n *negotiated, err error) {
	probing, cancel := context.WithCancel(ctx)
	p := &probe{done: make(chan struct{})}
	go func() {
		defer close(p.done)
		p.negotiated, p.err = h.discover(probing)
	}()
	wait := min(probeWait, h.conn.opts.ConnectTimeout/2)
	if p.endsWithin(wait) || h.conn.challenged.Load() { // After a challenge, it is a login that takes the time.
		n, err = h.afterAnswer(ctx, p)
	} else {
		n, err = h.afterSilence(ctx, p, wait)
	}
	cancel()
	<-p.done
	if err != nil && h.conn.ctx.Err() != nil {
		err = sdk.Tag(err, ErrProbeFatal)
	}
	return n, err
}

// afterSilence tries initialize while the probe stays open, since the server may be an
// old one that ignores it or a new one that starts slowly.
func (h handshake) afterSilence(ctx context.Context, p *probe, wait time.Duration) (*negotiated, error) {
	n, err := h.initialize(ctx, protocol.LatestLegacy)
	if err != nil && (ModernRefusal(err) || p.endsWithin(wait) && p.err == nil) {
		return h.afterAnswer(ctx, p)
	}
	return n, err
}

// afterAnswer waits for the probe, however long it takes.
func (h handshake) afterAnswer(ctx context.Context, p *probe) (*negotiated, error) {
	<-p.done
	if p.err == nil || ctx.Err() != nil || !suggestsLegacy(p.err) {
		return p.negotiated, p.err
	}
	older, _ := errors.AsType[legacyOnly](p.err)
	return h.initialize(ctx, cmp.Or(older.version, protocol.LatestLegacy))
}

// suggestsLegacy is true of any failure of the probe, except those that only a
// modern server gives and those that initialize would meet too.
func suggestsLegacy(err error) bool {
	if ModernRefusal(err) {
		return false
	}
	switch HTTPStatus(err) {
	case 0:
		return !errors.Is(err, sdk.ErrNotDelivered)
	case http.StatusUnauthorized, http.StatusTooManyRequests, http.StatusServiceUnavailable:
		return false
	}
	return true
}

// ModernRefusal reports whether err is one that only a modern server gives.
func ModernRefusal(err error) bool {
	e, ok := errors.AsType[*jsonrpc.Error](err)
	codes := []int64{
		mcp.CodeHeaderMismatch, mcp.CodeMissingRequiredClientCapabilities, mcp.CodeUnsupportedProtocolVersion,
	}
	return ok && slices.Contains(codes, e.Code)
}

func (h handshake) discover(ctx context.Context) (*negotiated, error) {
	n := &negotiated{version: protocol.Modern, meta: rawjson.Object{
		{Key: protocol.MetaVersion, Value: rawjson.Quote(protocol.Modern)},
		{Key: protocol.MetaCapabilities, Value: h.conn.opts.Capabilities},
		{Key: protocol.MetaClientInfo, Value: h.conn.opts.Identity},
	}}
	for retried := false; ; retried = true {
		r, err := h.requests.send(ctx, h.caller, n, Request{Method: protocol.Discover})
		if err != nil {
			return nil, err
		}
		result, err := h.requests.await(ctx, r)
		listed := result.Fields.Get("supportedVersions")
		if e, ok := errors.AsType[*jsonrpc.Error](err); ok && e.Code == mcp.CodeUnsupportedProtocolVersion {
			data, _ := rawjson.ParseObject(e.Data)
			listed = data.Get("supported")
		} else if err != nil {
			return nil, err
		}
		supported := versionsIn(listed)
		shared := firstShared(protocol.Legacy(), supported)
		switch modern := slices.Contains(supported, protocol.Modern); {
		case modern && err == nil:
			n.describe(result.Fields)
			return n, nil
		case modern && !retried: // It refused a version that it lists, as it may in mid-upgrade.
		case shared != "":
			return nil, legacyOnly{shared}
		case err != nil:
			return nil, fmt.Errorf("%w; the server speaks MCP %v", err, supported)
		default:
			return nil, legacyOnly{protocol.LatestLegacy}
		}
	}
}

// draftRevision is what early SDKs called 2024-11-05.
const draftRevision, firstRevision = "2024-10-07", "2024-11-05"

func (h handshake) initialize(ctx context.Context, offer string) (*negotiated, error) {
	ask := func(offer string) (Result, error) {
		return h.requests.roundTrip(ctx, h.caller, Request{Method: protocol.Initialize, Params: rawjson.Object{
			{Key: "protocolVersion", Value: rawjson.Quote(offer)},
			{Key: "capabilities", Value: h.conn.opts.Capabilities},
			{Key: "clientInfo", Value: h.conn.opts.Identity},
		}})
	}
	result, err := ask(offer)
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code == jsonrpc.CodeInvalidParams {
		supported := versionsIn(rawjson.Find(refusal.Data, "supported"))
		if other := firstShared(append(protocol.Legacy(), draftRevision), supported); other != "" && other != offer {
			result, err = ask(other)
		} else if supported != nil {
			err = fmt.Errorf("%w; the server speaks MCP %v", err, supported)
		}
	}
	if err != nil {
		return nil, err
	}
	chosen := result.Fields.String("protocolVersion")
	if chosen == draftRevision {
		chosen = firstRevision
	}
	if !protocol.IsLegacy(chosen) {
		return nil, fmt.Errorf("the server chose MCP %q, which Mooring does not speak", chosen)
	}
	n := &negotiated{version: chosen}
	n.describe(result.Fields)
	return n, nil
}

func versionsIn(list []byte) (versions []string) {
	_ = rawjson.Decode(list, &versions) // An old server may answer anything.
	return versions
}

// firstShared returns "" if there is none.
func firstShared(ours, theirs []string) string {
	if i := slices.IndexFunc(ours, func(v string) bool { return slices.Contains(theirs, v) }); i >= 0 {
		return ours[i]
	}
	return ""
}

package gateway

import (
	"context"
	"errors"
	"net"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/internal/mcp/jsonrpc"
	"github.com/mooring/mooring/internal/mcp/mirror"
	"github.com/mooring/mooring/internal/mcp/protocol"
)

const (
	headerVersion = "Mcp-Protocol-Version"
	headerSession = "Mcp-Session-Id"
)

// ServeHTTP is the Streamable HTTP endpoint.
func (h *Handler) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	out := newResponder(w, req.Header)
	holder, req := h.authenticate(out, req)
	if holder == nil {
		return
	}
	requests := holder.endpoint.requests
	if !requests.TryAcquire(1) {
		tooMany := failf(codeBusy, "%d requests are already open for this client", maxRequests)
		out.refuse(http.StatusTooManyRequests, nil, tooMany)
		return
	}
	defer requests.Release(1)
	defer out.close()
	switch {
	case req.Method == http.MethodPost:
		holder.post(out, req)
	case req.Method != http.MethodGet && req.Method != http.MethodDelete || req.Header.Get(headerSession) == "":
		w.Header().Set("Allow", http.MethodPost)
		out.refuseInvalid(http.StatusMethodNotAllowed, nil, "this is an MCP endpoint; POST a JSON-RPC message to it")
	case checkLegacyVersion(req.Header) != nil:
		out.refuse(http.StatusBadRequest, nil, checkLegacyVersion(req.Header))
	default:
		holder.withSession(out, req, nil, func(s *session) {
			if req.Method == http.MethodDelete {
				s.end()
				s.client.run().EndSession()
				w.WriteHeader(http.StatusNoContent)
			} else {
				s.stream(contextOf(req), out)
			}
		})
	}
}

func (h *holder) post(out *responder, req *http.Request) {
	body, forget, err := h.endpoint.readBody(out.w, req)
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		out.refuse(http.StatusRequestEntityTooLarge, nil, tooLong())
		return
	} else if errors.Is(err, errBusy) {
		out.refuse(http.StatusTooManyRequests, nil, busy(err))
		return
	} else if err != nil {
		out.refuseInvalid(http.StatusBadRequest, nil, "the body did not arrive whole")
		return
	}
	ctx := contextOf(req)
	if isBatch(body) {
		defer forget()
		h.postBatch(ctx, out, req, body)
		return
	}
	m, invalid := parse(body)
	r := h.endpoint.newRequest(m, out.write, forget)
	defer func() { r.forget() }()
	r.header = req.Header
	if invalid == nil && m.Method != "" && m.ID != nil {
		invalid = h.checkHeaders(r)
	} else if invalid == nil && req.Header.Get(headerVersion) != protocol.Modern {
		invalid = checkLegacyVersion(req.Header)
	}
	switch {
	case invalid != nil:
		out.refuse(http.StatusBadRequest, m.ID, invalid)
	case r.modern || req.Header.Get(headerVersion) == protocol.Modern:
		out.serve(ctx, h.clientOf(req), r)
	case m.Method == protocol.Initialize:
		req.Header.Set(headerSession, h.sessionID(negotiate(m.Fields)))
		out.w.Header().Set(headerSession, req.Header.Get(headerSession))
		fallthrough
	default:
		h.withSession(out, req, m.ID, func(s *session) { s.serve(ctx, out, r) })
	}
}

func (h *holder) postBatch(ctx context.Context, out *responder, req *http.Request, body []byte) {
	if err := checkLegacyVersion(req.Header); err != nil || req.Header.Get(headerSession) == "" {
		const text = "batches need a session of MCP %s; send each message alone"
		out.refuseInvalid(http.StatusBadRequest, nil, text, protocol.WithBatches)
		return
	}
	h.withSession(out, req, nil, func(s *session) { s.serveBatch(ctx, out, body) })
}

func newResponder(w http.ResponseWriter, header http.Header) *responder {
	accepted := strings.ToLower(strings.Join(header["Accept"], ","))
	takesEvents := strings.Contains(accepted, "text/event-stream")
	takesJSON := strings.Contains(accepted, "application/") || strings.Contains(accepted, "*/*")
	return &responder{w: w, takesEvents: takesEvents, onlyEvents: takesEvents && !takesJSON}
}

func checkLegacyVersion(header http.Header) *jsonrpc.Error {
	if version := header.Get(headerVersion); version != "" && !protocol.IsLegacy(version) {
		return unsupportedVersion(version)
	}
	return nil
}

// checkHeaders refuses a request that a balancer may have routed by other facts than its body has.
func (h *holder) checkHeaders(r *request) *jsonrpc.Error {
	version := r.header.Get(headerVersion)
	switch {
	case !r.modern && r.Method == protocol.Initialize:
		r.header.Del(headerVersion) // It is only a wish until the handshake is over.
		return nil
	case !r.modern && version == protocol.Modern:
		return failf(jsonrpc.CodeInvalidParams, "_meta lacks %s", protocol.MetaVersion)
	case !r.modern:
		return checkLegacyVersion(r.header)
	case version != r.meta.String(protocol.MetaVersion):
		return failf(mcp.CodeHeaderMismatch, "the header %s does not match _meta", headerVersion)
	}
	if err := r.check(); err != nil {
		return err
	}
	var mirrored []mirror.Param
	if r.Method == protocol.CallTool && !h.endpoint.opts.Search {
		// If the name is unknown, the call itself reports that.
		tool, _ := h.endpoint.first.Tools().Lookup(r.Fields.String("name"))
		if params, err := mirror.Params(tool.InputSchema); err == nil {
			mirrored = params
		}
	}
	if name := mirror.Mismatch(r.header, r.Method, r.Fields, mirrored); name != "" {
		return failf(mcp.CodeHeaderMismatch, "the header %s does not match the body", name)
	}
	return nil
}

type connectionKey struct{}

// ConnContext is for [http.Server]. It makes a run of each modern client's connection.
func ConnContext(ctx context.Context, _ net.Conn) context.Context {
	return context.WithValue(ctx, connectionKey{}, new(*client))
}

// clientOf gives each request of HTTP/2 a run of its own, since a proxy may
// interleave those of several clients on one connection.
func (h *holder) clientOf(req *http.Request) *client {
	kept, ok := req.Context().Value(connectionKey{}).(**client)
	if !ok || req.ProtoMajor != 1 {
		return h.endpoint.newClient()
	}
	if *kept == nil || (*kept).endpoint != h.endpoint {
		*kept = h.endpoint.newClient()
	}
	return *kept
}

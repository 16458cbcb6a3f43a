package gateway

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/mooring/mooring/internal/secret/seal"
)

// A session is a legacy client over HTTP. Its id holds all that the handshake
// settled, so any replica can take it up, and an idle one can be forgotten.
type session struct {
	client *client
	// life ends with DELETE.
	life context.Context
	end  context.CancelFunc

	// These are guarded by the mutex of its sessions.
	users    int
	lastUsed time.Time
	// unused is set while the session has no request and no stream, and has subscriptions to give up.
	unused *time.Timer

	mu sync.Mutex
	// endStream ends the stream for notifications, if one is open.
	endStream context.CancelFunc
}

type sessions struct {
	mu   sync.Mutex
	byID map[string]*session
}

var sessionPurpose = []byte("session")

// sessionState is what the id of a session holds.
type sessionState struct {
	capabilities
	// Began is a Unix time, and Gateway is the id of the gateway that made the session. The labels of the session
	// depend on both.
	Began   int64  `json:"b,omitempty"`
	Gateway string `json:"g,omitempty"`
}

func (h *holder) sessionID(can capabilities) string {
	e := h.endpoint
	return seal.ToText(e.keys.first(), sessionPurpose, sessionState{can, time.Now().Unix(), e.gateway.id})
}

// withSession calls use with the request's session, or refuses the request.
func (h *holder) withSession(out *responder, req *http.Request, requestID []byte, use func(*session)) {
	s, status := h.join(req.Header.Get(headerSession))
	switch status {
	case http.StatusBadRequest:
		out.refuseInvalid(status, requestID, "the request has no %s; begin with initialize", headerSession)
	case http.StatusNotFound:
		out.refuseInvalid(status, requestID, "the session is unknown or over; begin again with initialize")
	case http.StatusTooManyRequests:
		out.w.Header().Del(headerSession)
		out.refuse(status, requestID, failf(codeBusy, "%d sessions are already in use for this client", maxSessions))
	default:
		defer h.sessions.leave(s)
		use(s)
	}
}

func (h *holder) join(id string) (*session, int) {
	if id == "" {
		return nil, http.StatusBadRequest
	}
	e, all := h.endpoint, &h.sessions
	all.mu.Lock()
	defer all.mu.Unlock()
	s := all.byID[id]
	if s == nil {
		state, ok := unseal[sessionState](&e.keys, sessionPurpose, id)
		if !ok {
			return nil, http.StatusNotFound
		} else if len(all.byID) == maxSessions && !all.forgetOldest() {
			return nil, http.StatusTooManyRequests
		}
		began := time.Unix(cmp.Or(state.Began, time.Now().Unix()), 0)
		s = &session{client: e.newClientOn(e.first.Continue(began, state.Gateway != e.gateway.id))}
		s.life, s.end = context.WithCancel(context.Background())
		s.client.declared.Store(&state.capabilities)
		s.client.beginSession(state.capabilities, true)
		all.byID[id] = s
	}
	if s.life.Err() != nil {
		return nil, http.StatusNotFound
	}
	s.users++
	if s.unused != nil {
		s.unused.Stop()
	}
	return s, http.StatusOK
}

func (all *sessions) leave(s *session) {
	all.mu.Lock()
	defer all.mu.Unlock()
	s.users--
	s.lastUsed = time.Now()
	if s.users > 0 || s.client.subscribed.Len() == 0 {
		return
	}
	wait := subscriptionGrace
	if s.life.Err() != nil {
		wait = 0
	}
	s.unused = time.AfterFunc(wait, s.client.suspendSubscriptions)
}

// subscriptionGrace is how long a session that may be gone for good keeps its subscriptions.
const subscriptionGrace = 30 * time.Second

func (all *sessions) forgetOldest() bool {
	oldest := ""
	for id, s := range all.byID {
		if s.users == 0 && (oldest == "" || s.lastUsed.Before(all.byID[oldest].lastUsed)) {
			oldest = id
		}
	}
	delete(all.byID, oldest)
	return oldest != ""
}

// serve also cancels a request whose connection is lost, since no stream can be resumed.
func (s *session) serve(ctx context.Context, out *responder, r *request) {
	if r.Method != "" && r.ID != nil {
		running, finish, err := s.client.begin(ctx, r.ID)
		if err != nil {
			out.refuse(http.StatusBadRequest, r.ID, err)
			return
		}
		finish = sync.OnceFunc(finish)
		defer finish()
		defer context.AfterFunc(s.life, finish)()
		ctx = running
	}
	out.serve(ctx, s.client, r)
}

func (s *session) serveBatch(ctx context.Context, out *responder, body []byte) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	defer out.streamIfSlow()()
	b, err := s.client.startBatch(ctx, body, out.write)
	if err != nil {
		out.refuse(http.StatusBadRequest, nil, err)
	} else if !b.reply(func(held io.Reader, size int64) { out.finish(http.StatusOK, held, size) }) {
		out.accept()
	}
}

// stream carries notifications until another stream takes its place, or the request's token is good no more.
func (s *session) stream(ctx context.Context, out *responder) {
	ctx, cancel := s.client.endpoint.whileAdmitted(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	s.mu.Lock()
	if s.endStream != nil {
		s.endStream()
	}
	s.endStream = cancel
	s.mu.Unlock()
	c := s.client
	c.listed.CompareAndSwap(nil, c.tools(c.declared.Load().listKind()))
	defer c.run().Hold()()
	send := func(f frame) { c.endpoint.backlog.deliver(f, out.write) }
	defer c.openChannel(send)()
	c.listenAgain()
	c.becameReachable()
	out.write(nil)
	var resuming sync.WaitGroup
	resuming.Go(func() { c.resumeSubscriptions(ctx) })
	c.announceChanges(ctx, send)
	cancel()
	resuming.Wait()
}

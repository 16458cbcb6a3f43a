package gateway

import (
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"sync"
	"time"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/mcp/jsonrpc"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/sdk/lines"
)

// afterInput is how long calls may go on after the end of input, for a client that
// has written all its requests and is still reading.
const afterInput = 2 * time.Second

// handshakeAfterInput is the same for initialize, which may have to wait for a server to start.
const handshakeAfterInput = 7 * time.Second

// StreamOptions describe the client of a stream.
type StreamOptions struct {
	// Name appears in prompts and in the audit log.
	Name string
	// Servers, if set, says which servers it may see, and is asked again after a reload.
	Servers func(*config.Server) bool
	// Project is the folder in which the client was started, as [host.Caller] names one. The client's first root
	// takes the place of that folder.
	Project string
	// Environ is the client's environment, for its instances of the servers with scope "session".
	// Nil means the host's. Session stands for those instances in reports, and defaults to Name.
	Environ []string
	Session string
	// Seen are the labels that it starts with.
	Seen []string
	// Store, if set, has the labels and rates that it shares with other streams. See [host.RunOptions].
	Store host.Store
	// Search offers the two search tools in place of all the others.
	Search bool
	// Only, if set, makes the stream that one server, with its own names, instructions, identity and capabilities.
	Only string
	// Room has the client's limits. Those on names and instructions do not apply with Only.
	Room Room
	// Leave, if set, ends the stream when it is closed, as soon as its calls have finished.
	Leave <-chan struct{}
	// Operator means that the client is the operator's own. It is asked for
	// approvals and logins, and its errors include what servers printed.
	Operator bool
	// HasApprover, if set, reports whether the host's approver can reach the
	// operator. It then serves an operator's client that cannot be asked.
	HasApprover func() bool
}

// A stream carries one client's messages, a line each.
type stream struct {
	client *client
	in     *streamInput
	// ctx bounds the requests, and fail ends it.
	ctx  context.Context
	fail context.CancelFunc

	writing sync.Mutex
	out     io.Writer

	// mu keeps work from starting once it is being waited for.
	mu   sync.Mutex
	work sync.WaitGroup
}

// ServeStream serves one client until its input ends, the gateway has drained or
// ctx ends. It may return during a Read or a Write, which closing rw ends.
func (g *Gateway) ServeStream(ctx context.Context, opts StreamOptions, rw io.ReadWriter) error {
	e, err := g.newEndpoint(opts, nil, rand.Text())
	if err != nil {
		return err
	}
	c := e.newClient()
	serveStream(ctx, c, rw, afterInput)
	c.run().EndSession()
	return nil
}

// serveStream is ServeStream for a client that has an endpoint of its own. Calls may go on for grace after the end of
// input.
func serveStream(ctx context.Context, c *client, rw io.ReadWriter, grace time.Duration) {
	e, s := c.endpoint, &stream{client: c, in: &streamInput{rw}, out: rw}
	s.ctx, s.fail = context.WithCancel(ctx)
	defer s.fail()
	c.afterList = sync.OnceFunc(func() { s.work.Go(func() { c.announceChanges(s.ctx, s.send) }) })
	defer c.run().Hold()()
	defer c.openChannel(s.send)()
	go func() {
		s.read(lines.NewReader(s.in, maxMessageBytes))
		e.close()
		time.AfterFunc(grace, s.fail)
	}()
	go func() {
		defer s.fail()
		select {
		case <-e.open.Done():
		case <-e.opts.Leave:
			e.close()
		}
		s.beginWork()() // Whoever was adding work has done so by now.
		s.work.Wait()
	}()
	<-s.ctx.Done()
	e.close()
	e.held.abandonParked()
}

func (s *stream) read(in *lines.Reader) {
	for {
		line, err := in.Next()
		if line.Cut() {
			s.send(failure(jsonrpc.Salvage(line.Text, line.Tail).ID, tooLong()))
		} else if len(bytes.TrimSpace(line.Text)) > 0 {
			s.handle(line.Text)
		}
		if err != nil {
			return
		}
	}
}

func (s *stream) handle(line []byte) {
	if isBatch(line) {
		s.handleBatch(line)
		return
	}
	c, e := s.client, s.client.endpoint
	m, err := parse(line)
	switch {
	case err != nil:
		s.send(failure(m.ID, err))
		return
	case m.Method == protocol.Drain:
		e.close()
		return
	case c.handleOneWay(m):
		return
	}
	size := int64(len(line))
	if err := e.acquireBytes(s.ctx, size); err != nil {
		s.send(failure(m.ID, busy(err)))
		return
	}
	forget := func() { e.releaseBytes(size) }
	if err := s.start(e.newRequest(m, s.write, forget)); err != nil {
		forget()
		s.send(failure(m.ID, err))
	}
}

// start responds to a request on a goroutine of its own. Only initialize is answered before start returns, since the
// requests that follow depend on it.
func (s *stream) start(r *request) *jsonrpc.Error {
	if err := r.check(); err != nil {
		return err
	}
	if r.Method == protocol.Initialize {
		stopWatching := s.in.watch(handshakeAfterInput, s.fail) // The client may give up on a server that hangs.
		res, err := s.client.respond(s.ctx, r)
		stopWatching()
		s.send(response(r.ID, res, err))
		r.forget()
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.client.endpoint.open.Err() != nil {
		return failf(codeBusy, "Mooring is stopping")
	}
	return s.client.start(s.ctx, r, &s.work, func(response frame) {
		r.reply.finish(response, func(held io.Reader, _ int64) { s.write(held) })
	})
}

func (s *stream) handleBatch(line []byte) {
	e, size := s.client.endpoint, int64(len(line))
	if err := e.acquireBytes(s.ctx, size); err != nil {
		s.send(failure(nil, busy(err)))
		return
	}
	finish := s.beginWork()
	b, err := s.client.startBatch(s.ctx, line, s.write)
	reply := func() {
		defer finish()
		defer e.releaseBytes(size)
		if err != nil {
			s.send(failure(nil, err))
		} else {
			b.reply(func(held io.Reader, _ int64) { s.write(held) })
		}
	}
	if err != nil || !b.started { // Only a request that is counted may leave a goroutine behind.
		reply()
	} else {
		go reply()
	}
}

// beginWork keeps the stream from ending until finish is called, unless it is ending already.
func (s *stream) beginWork() (finish func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.client.endpoint.open.Err() != nil {
		return func() {}
	}
	s.work.Add(1)
	return s.work.Done
}

func (s *stream) send(f frame) { s.client.endpoint.backlog.deliver(f, s.write) }

func (s *stream) write(message io.Reader) {
	s.writing.Lock()
	defer s.writing.Unlock()
	if _, err := io.Copy(s.out, message); err != nil {
		s.fail()
	}
}

package wire

import (
	"context"
	"crypto/tls"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mooring/mooring/internal/async"
	"github.com/mooring/mooring/internal/plugin/loglimit"
	"github.com/mooring/mooring/internal/plugin/procgroup"
	"github.com/mooring/mooring/sdk"
	pb "github.com/mooring/mooring/sdk/proto/mooring/transport/v1"
)

// flushTimeout fits in what [closeTimeout] leaves beyond the time of [sdk.Conn.Close].
const flushTimeout = 400 * time.Millisecond

type transportServer struct {
	pb.UnimplementedTransportServiceServer
	prototype sdk.Transport
}

func (s *transportServer) Connect(stream pb.TransportService_ConnectServer) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	open := first.GetOpen()
	ctx, cancel := context.WithCancel(stream.Context())
	defer cancel()
	c := newConnection(stream, int(open.GetMaxMessageBytes()))
	// Receiving starts first, because connecting may need credentials. It stops
	// when this method returns, which is the only way to unblock Recv.
	go func() {
		defer cancel()
		c.receive(ctx)
		c.flush()
	}()

	transport, err := configure(s.prototype, open.GetServer().GetSettings())
	if err == nil {
		err = c.run(ctx, cancel, transport, open)
	}
	c.output.Flush()
	if err != nil {
		closed := &pb.Closed{Error: errorToProto(err)}
		return c.send(&pb.ConnectResponse{Event: &pb.ConnectResponse_Closed{Closed: closed}})
	}
	return nil
}

// connection joins one gRPC stream to one [sdk.Conn].
type connection struct {
	stream pb.TransportService_ConnectServer
	limit  int
	frames *backlog[*write]
	pacer  *pacer
	output *loglimit.Limiter
	auth   async.Replies[*pb.AuthReply]
	signer async.Replies[*pb.SignerReply]

	// isPiped is set once the host has been offered the server's pipes.
	isPiped atomic.Bool

	sendMu sync.Mutex
}

func newConnection(stream pb.TransportService_ConnectServer, limit int) *connection {
	c := &connection{
		stream: stream,
		limit:  limit,
		frames: newBacklog[*write](limit, "the server is behind with the earlier ones"),
		pacer:  newPacer(),
	}
	c.output = loglimit.New(c.log)
	return c
}

// write is a frame that is waiting or being written. It is also its own context,
// so that a request for credentials can find its exchange.
type write struct {
	context.Context
	abort context.CancelFunc
	frame *pb.Send
}

type exchangeKey struct{}

func (w *write) Value(key any) any {
	if key == (exchangeKey{}) {
		return w.frame.GetExchange()
	}
	return w.Context.Value(key)
}

// run returns why the connection ended, or nil if the host ended it.
func (c *connection) run(ctx context.Context, cancel context.CancelFunc, transport sdk.Transport, open *pb.Open) error {
	link := &sdk.Link{Server: serverFromProto(open.GetServer()), MaxMessageBytes: c.limit}
	link.Log, link.Contact = c.output.Add, func(contact sdk.Contact) { c.contact(ctx, contact) }
	if open.GetHasAuth() {
		link.Authorize, link.Observe = c.authorize, c.observe
	}
	if open.GetHasSigner() {
		link.ClientCertificate = func(ctx context.Context) (tls.Certificate, error) { return RemoteCertificate(ctx, c) }
	}
	conn, err := transport.Connect(ctx, link)
	if err != nil {
		return err
	}
	var traits sdk.Traits
	if t, ok := conn.(sdk.TraitsConn); ok {
		traits = t.Traits()
	}
	// The host kills the group if the plugin dies, but may die with it.
	spareGroup := procgroup.KillOnExit(traits.ProcessGroup)
	defer spareGroup()
	offer := offerPipes(conn, traits, open.GetPipeSocket())
	c.isPiped.Store(offer != nil)
	_ = c.send(&pb.ConnectResponse{Event: &pb.ConnectResponse_Opened{Opened: &pb.Opened{
		Exchanges:    traits.Exchanges,
		UsesHeaders:  traits.UsesHeaders,
		LegacyOnly:   traits.LegacyOnly,
		Sandboxed:    traits.Sandboxed,
		ProcessGroup: int32(traits.ProcessGroup),
		OffersPipes:  offer != nil,
	}}})
	if offer != nil {
		return offer.serve(ctx, cancel)
	}
	return c.relay(ctx, cancel, conn, traits)
}

// relay carries the frames between the stream and conn, and closes conn.
func (c *connection) relay(ctx context.Context, cancel context.CancelFunc, conn sdk.Conn, traits sdk.Traits) error {
	var wg sync.WaitGroup
	send := func(w *write) {
		if err := c.write(conn, w); err != nil || traits.Exchanges {
			c.end(w, err)
		}
	}
	awaitServing := c.frames.serve(ctx, func(w *write) {
		if traits.Exchanges || traits.OverlapRequests && w.frame.GetIsRequest() {
			wg.Go(func() { send(w) })
		} else {
			send(w)
		}
	})
	wg.Add(1)
	context.AfterFunc(ctx, func() {
		defer wg.Done()
		_ = conn.Close()
	})
	err := c.read(ctx, conn)
	if ctx.Err() != nil {
		err = nil
	}
	cancel()
	awaitServing()
	wg.Wait()
	return err
}

// contact waits until the host knows of a refusal, if the server's answer could otherwise get there first.
func (c *connection) contact(ctx context.Context, contact sdk.Contact) {
	tell := func(id uint64) error {
		event := &pb.Contact{Host: contact.Host, Refused: contact.Refused, Id: id}
		return c.send(&pb.ConnectResponse{Event: &pb.ConnectResponse_Contact{Contact: event}})
	}
	if contact.Refused && c.isPiped.Load() {
		_, _ = c.auth.Ask(ctx, tell)
	} else {
		_ = tell(0)
	}
}

func (c *connection) receive(ctx context.Context) {
	for {
		request, err := c.stream.Recv()
		if err != nil {
			return
		}
		switch event := request.GetEvent().(type) {
		case *pb.ConnectRequest_Send:
			c.enqueue(ctx, event.Send)
		case *pb.ConnectRequest_Abort:
			c.abort(event.Abort.GetExchange())
		case *pb.ConnectRequest_AuthReply:
			c.auth.Deliver(event.AuthReply.GetId(), event.AuthReply)
		case *pb.ConnectRequest_SignerReply:
			c.signer.Deliver(event.SignerReply.GetId(), event.SignerReply)
		}
	}
}

// enqueue refuses a frame sooner than wait for room, which would hold up the aborts that make some.
func (c *connection) enqueue(ctx context.Context, frame *pb.Send) {
	w := &write{frame: frame}
	w.Context, w.abort = context.WithCancel(ctx)
	if frame.GetIsRequest() {
		c.pacer.expectOne()
	}
	if err := c.frames.add(frame.GetExchange(), sizeOf(frame), w); err != nil {
		w.abort()
		c.end(w, err)
	}
}

func (c *connection) abort(exchange uint64) {
	c.pacer.expectOneLess()
	w, withdrawn := c.frames.release(exchange)
	if w != nil {
		w.abort()
	}
	if withdrawn {
		c.done(exchange, sdk.ErrNotDelivered)
	}
}

// end reports what became of a frame.
func (c *connection) end(w *write, err error) {
	if err != nil && w.frame.GetIsRequest() {
		c.pacer.expectOneLess()
	}
	c.done(w.frame.GetExchange(), err)
}

// flush gives the frames that expect no response a moment to leave. The last is
// often a cancellation, without which the server would go on with the call.
func (c *connection) flush() {
	deadline := time.After(flushTimeout)
	for _, w := range c.frames.values() {
		if w.frame.GetIsRequest() {
			continue
		}
		select {
		case <-w.Done():
		case <-deadline:
			return
		}
	}
}

func (c *connection) write(conn sdk.Conn, w *write) error {
	exchange := w.frame.GetExchange()
	defer w.abort()
	defer c.frames.release(exchange)
	if w.Err() != nil {
		return sdk.ErrNotDelivered
	}
	return conn.Write(w, sdk.Frame{
		Payload:         w.frame.GetPayload(),
		Method:          w.frame.GetMethod(),
		IsRequest:       w.frame.GetIsRequest(),
		ProtocolVersion: w.frame.GetProtocolVersion(),
		Headers:         headersFromProto(w.frame.GetHeaders()),
		Reply:           func(payload []byte) { c.deliver(w, exchange, payload) },
	})
}

func (c *connection) read(ctx context.Context, conn sdk.Conn) error {
	for {
		payload, err := conn.Read(ctx)
		if err == nil {
			c.deliver(ctx, 0, payload)
		} else if _, oversize := errors.AsType[*sdk.OversizeError](err); oversize {
			c.done(0, err)
			c.pacer.pay(ctx, 0)
		} else {
			return err
		}
	}
}

// deliver pays for a message afterwards, when it no longer takes memory.
func (c *connection) deliver(ctx context.Context, exchange uint64, payload []byte) {
	defer c.pacer.pay(ctx, len(payload))
	if len(payload) > c.limit {
		c.done(exchange, oversize(payload))
		return
	}
	message := &pb.Message{Exchange: exchange, Payload: payload}
	_ = c.send(&pb.ConnectResponse{Event: &pb.ConnectResponse_Message{Message: message}})
}

func oversize(payload []byte) error {
	n := min(len(payload), 512)
	return &sdk.OversizeError{Head: payload[:n], Tail: payload[len(payload)-n:]}
}

func (c *connection) done(exchange uint64, err error) {
	done := &pb.Done{Exchange: exchange, Error: errorToProto(err)}
	_ = c.send(&pb.ConnectResponse{Event: &pb.ConnectResponse_Done{Done: done}})
}

func (c *connection) log(line string) {
	_ = c.send(&pb.ConnectResponse{Event: &pb.ConnectResponse_Log{Log: &pb.Log{Line: []byte(line)}}})
}

// send fails only when the stream is over, which receive also sees and acts on.
func (c *connection) send(response *pb.ConnectResponse) error {
	c.sendMu.Lock()
	defer c.sendMu.Unlock()
	return c.stream.Send(response)
}

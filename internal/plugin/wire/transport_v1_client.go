package wire

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"

	"github.com/mooring/mooring/sdk"
	pb "github.com/mooring/mooring/sdk/proto/mooring/transport/v1"
)

// closeTimeout is a little more than [sdk.Conn] allows Close.
const closeTimeout = 4500 * time.Millisecond

// ErrClosed means that the connection is over, and the plugin gave no reason.
var ErrClosed = errors.New("the connection was closed")

// Dial says which server to connect to, and who hears from it. Message, Done,
// Log and Contact are called in order and one at a time, and must not block.
type Dial struct {
	Server          sdk.Server
	Settings        json.RawMessage
	MaxMessageBytes int
	// PipeSocket, if set, is a free path at which the plugin may hand over the server's pipes.
	PipeSocket string

	Message func(exchange uint64, payload []byte)
	Done    func(exchange uint64, err error)
	Log     func(line string)
	// Contact may be nil.
	Contact func(sdk.Contact)
	// Authorize may block, and is nil for a server without auth.
	Authorize func(
		ctx context.Context, exchange uint64, req sdk.Request, challenge *sdk.Challenge,
	) (sdk.Credentials, error)
	// Observe may block, and may be nil.
	Observe func(ctx context.Context, response sdk.Response)
	// Signer is nil unless the auth plugin is one.
	Signer Signer
}

// oneAtATime returns d with callbacks that several goroutines may call.
func (d Dial) oneAtATime() Dial {
	var mu sync.Mutex
	given := d
	d.Message = func(exchange uint64, payload []byte) {
		mu.Lock()
		defer mu.Unlock()
		given.Message(exchange, payload)
	}
	d.Done = func(exchange uint64, err error) {
		mu.Lock()
		defer mu.Unlock()
		given.Done(exchange, err)
	}
	d.Log = func(line string) {
		mu.Lock()
		defer mu.Unlock()
		given.Log(line)
	}
	d.Contact = func(contact sdk.Contact) {
		mu.Lock()
		defer mu.Unlock()
		if given.Contact != nil {
			given.Contact(contact)
		}
	}
	return d
}

// Stream is the host's end of one connection. Its methods may be called concurrently.
type Stream struct {
	traits sdk.Traits
	// A nil request ends the host's side.
	out *backlog[*pb.ConnectRequest]
	// grpc is set before opened is closed. sending is held for each use of its sending side.
	grpc    pb.TransportService_ConnectClient
	sending sync.Mutex
	closed  bool
	// pipes is nil while the frames go through gRPC. It is set before opened is closed, with sending held.
	pipes *pipes
	// ending is why the host has ended its side, once it has.
	ending atomic.Pointer[error]

	cancel context.CancelFunc
	opened chan struct{}
	ended  context.Context
	err    error
}

// Connect opens a connection through a transport plugin. ctx bounds only the opening.
func Connect(ctx context.Context, conn grpc.ClientConnInterface, d Dial) (*Stream, error) {
	if !canPassPipes {
		d.PipeSocket = ""
	}
	life, cancel := context.WithCancel(context.WithoutCancel(ctx))
	ended, end := context.WithCancel(context.Background())
	s := &Stream{
		out: newBacklog[*pb.ConnectRequest](
			d.MaxMessageBytes, "the transport plugin has not taken the earlier ones",
		),
		cancel: cancel,
		opened: make(chan struct{}),
		ended:  ended,
	}
	s.out.addControl(&pb.ConnectRequest{Event: &pb.ConnectRequest_Open{Open: &pb.Open{
		Server:          serverToProto(d.Server, d.Settings),
		MaxMessageBytes: int64(d.MaxMessageBytes),
		HasAuth:         d.Authorize != nil,
		HasSigner:       d.Signer != nil,
		PipeSocket:      d.PipeSocket,
	}}})
	go func() {
		defer end()
		s.err = s.run(life, conn, d)
	}()
	select {
	case <-s.opened:
		return s, nil
	case <-s.Ended():
		select {
		case <-s.opened:
			return s, nil
		default:
			return nil, s.err
		}
	case <-ctx.Done():
		s.Close()
		return nil, context.Cause(ctx)
	}
}

func (s *Stream) run(ctx context.Context, conn grpc.ClientConnInterface, d Dial) error {
	var wg sync.WaitGroup
	defer wg.Wait()
	defer s.cancel()
	stream, err := pb.NewTransportServiceClient(conn).Connect(ctx, grpc.ForceCodecV2(newCodec()))
	if err != nil {
		return rpcError(ctx, err)
	}
	s.grpc = stream
	defer s.out.serve(ctx, func(request *pb.ConnectRequest) {
		s.sending.Lock()
		defer s.sending.Unlock()
		s.write(request)
		s.out.release(request.GetSend().GetExchange())
	})()
	defer s.cancel()

	listener, serverEnded := d, false
	defer func() {
		if s.pipes != nil {
			s.pipes.close(serverEnded)
		}
	}()
	for isOpen := false; ; {
		response, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return *cmp.Or(s.ending.Load(), &ErrClosed)
		} else if err != nil {
			return rpcError(ctx, err)
		}
		switch event := response.GetEvent().(type) {
		case *pb.ConnectResponse_Message:
			if m := event.Message; len(m.GetPayload()) > d.MaxMessageBytes {
				listener.Done(m.GetExchange(), oversize(m.GetPayload()))
			} else {
				listener.Message(m.GetExchange(), m.GetPayload())
			}
		case *pb.ConnectResponse_Done:
			listener.Done(event.Done.GetExchange(), errorFromProto(event.Done.GetError()))
		case *pb.ConnectResponse_Log:
			listener.Log(string(event.Log.GetLine()))
		case *pb.ConnectResponse_Contact:
			if listener.Contact != nil {
				listener.Contact(sdk.Contact{Host: event.Contact.GetHost(), Refused: event.Contact.GetRefused()})
			}
			if id := event.Contact.GetId(); id != 0 {
				s.acknowledge(id)
			}
		case *pb.ConnectResponse_AuthRequest:
			wg.Go(func() { s.authorize(ctx, d, event.AuthRequest) })
		case *pb.ConnectResponse_Observed:
			wg.Go(func() { s.observe(ctx, d, event.Observed) })
		case *pb.ConnectResponse_SignerRequest:
			wg.Go(func() { s.sign(ctx, d.Signer, event.SignerRequest) })
		case *pb.ConnectResponse_Opened:
			if isOpen {
				continue
			}
			if isOpen = true; event.Opened.GetOffersPipes() {
				listener = d.oneAtATime()
				if err := s.takePipes(ctx, listener); err != nil {
					return err
				}
			}
			s.traits = traitsFromProto(event.Opened)
			close(s.opened)
		case *pb.ConnectResponse_Closed:
			// A server that ends because the host has closed its pipe has not failed.
			if ending := s.ending.Load(); s.pipes != nil && ending != nil && errors.Is(*ending, ErrClosed) {
				return ErrClosed
			}
			serverEnded = true
			return cmp.Or(errorFromProto(event.Closed.GetError()), ErrClosed)
		}
	}
}

func (s *Stream) takePipes(ctx context.Context, d Dial) error {
	broken := func(cause error) {
		timer := time.AfterFunc(reasonWait, func() { s.end(cause) })
		s.AfterEnd(func() { timer.Stop() })
	}
	taken, err := openPipes(ctx, d, broken)
	if err != nil {
		return err
	}
	s.sending.Lock()
	defer s.sending.Unlock()
	if s.pipes = taken; s.closed {
		taken.toServer.close(0)
	}
	return nil
}

// write ignores a failure, which Recv meets too and reports.
func (s *Stream) write(request *pb.ConnectRequest) {
	switch {
	case s.closed:
	case request == nil:
		s.closed = true
		if s.pipes != nil {
			s.pipes.toServer.close(flushTimeout)
		}
		_ = s.grpc.CloseSend()
	default:
		_ = s.grpc.Send(request)
	}
}

func traitsFromProto(o *pb.Opened) sdk.Traits {
	return sdk.Traits{
		Exchanges:    o.GetExchanges(),
		UsesHeaders:  o.GetUsesHeaders(),
		LegacyOnly:   o.GetLegacyOnly(),
		Sandboxed:    o.GetSandboxed(),
		ProcessGroup: int(o.GetProcessGroup()),
	}
}

func (s *Stream) authorize(ctx context.Context, d Dial, r *pb.AuthRequest) {
	credentials, err := sdk.Credentials{}, sdk.ErrGiveUp
	if d.Authorize != nil {
		request, challenge := requestFromProto(r.GetRequest()), challengeFromProto(r.GetChallenge())
		credentials, err = d.Authorize(ctx, r.GetExchange(), request, challenge)
	}
	s.out.addControl(&pb.ConnectRequest{Event: &pb.ConnectRequest_AuthReply{AuthReply: &pb.AuthReply{
		Id: r.GetId(), Credentials: credentialsToProto(credentials), Error: errorToProto(err),
	}}})
}

func (s *Stream) observe(ctx context.Context, d Dial, o *pb.Observed) {
	if d.Observe != nil {
		d.Observe(ctx, responseFromProto(o.GetResponse()))
	}
	s.acknowledge(o.GetId())
}

func (s *Stream) acknowledge(id uint64) {
	s.out.addControl(&pb.ConnectRequest{Event: &pb.ConnectRequest_AuthReply{AuthReply: &pb.AuthReply{Id: id}}})
}

func (s *Stream) sign(ctx context.Context, signer Signer, r *pb.SignerRequest) {
	reply := &pb.SignerReply{Id: r.GetId()}
	var err error
	switch {
	case signer == nil:
		err = errors.New("the server has no auth plugin that signs")
	case r.GetDigest() == nil:
		reply.Certificate, err = signer.Certificate(ctx)
	default:
		reply.Signature, err = signer.Sign(ctx, r.GetDigest())
	}
	reply.Error = errorToProto(err)
	s.out.addControl(&pb.ConnectRequest{Event: &pb.ConnectRequest_SignerReply{SignerReply: reply}})
}

// Traits returns what the plugin said of the connection.
func (s *Stream) Traits() sdk.Traits { return s.traits }

// IsPiped reports whether the frames go straight through the server's pipes.
func (s *Stream) IsPiped() bool { return s.pipes != nil }

// Send queues a frame, and never blocks. Its Reply is not used. If there is no room
// for it, it fails with [sdk.ErrNotDelivered]: here, or later through Done.
func (s *Stream) Send(exchange uint64, f sdk.Frame) error {
	if s.pipes != nil {
		return s.pipes.send(exchange, f, false)
	}
	request := sendRequest(exchange, f)
	return s.out.add(exchange, sizeOf(request.GetSend()), request)
}

// SendFirst is Send for a caller who knows that the plugin has taken every earlier
// frame. gRPC then has room for this one, so no other goroutine need be woken.
func (s *Stream) SendFirst(exchange uint64, f sdk.Frame) error {
	if s.pipes != nil {
		return s.pipes.send(exchange, f, true)
	} else if !s.sending.TryLock() {
		return s.Send(exchange, f)
	}
	defer s.sending.Unlock()
	s.write(sendRequest(exchange, f))
	return nil
}

func sendRequest(exchange uint64, f sdk.Frame) *pb.ConnectRequest {
	return &pb.ConnectRequest{Event: &pb.ConnectRequest_Send{Send: &pb.Send{
		Exchange:        exchange,
		Payload:         f.Payload,
		Method:          f.Method,
		IsRequest:       f.IsRequest,
		ProtocolVersion: f.ProtocolVersion,
		Headers:         headersToProto(f.Headers),
	}}}
}

// Abort gives up on a frame. One that is withdrawn never left the host, and gets no Done.
func (s *Stream) Abort(exchange uint64) (withdrawn bool) {
	if s.pipes != nil {
		return s.pipes.abort(exchange)
	}
	_, withdrawn = s.out.release(exchange)
	if !withdrawn {
		s.out.addControl(&pb.ConnectRequest{Event: &pb.ConnectRequest_Abort{Abort: &pb.Abort{Exchange: exchange}}})
	}
	return withdrawn
}

// Ended is closed when the connection is over and no callback is running.
func (s *Stream) Ended() <-chan struct{} { return s.ended.Done() }

// AfterEnd then calls f, on a goroutine of its own.
func (s *Stream) AfterEnd(f func()) { context.AfterFunc(s.ended, f) }

// Err says why the connection ended. It is valid once Ended is closed.
func (s *Stream) Err() error { return s.err }

// Close ends the connection, and waits a bounded time for the plugin to release it.
func (s *Stream) Close() {
	s.end(ErrClosed)
	<-s.Ended()
}

// end has the plugin close the connection. why stands if the plugin gives no reason.
func (s *Stream) end(why error) {
	if s.ending.CompareAndSwap(nil, &why) {
		s.out.addControl(nil)
		timer := time.AfterFunc(closeTimeout, s.cancel)
		s.AfterEnd(func() { timer.Stop() })
	}
}

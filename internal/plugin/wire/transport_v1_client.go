package wire

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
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
// Log and Contact are called in order from one goroutine, and must not block.
type Dial struct {
	Server          sdk.Server
	Settings        json.RawMessage
	MaxMessageBytes int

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

// Stream is the host's end of one connection. Its methods may be called concurrently.
type Stream struct {
	traits sdk.Traits
	// A nil request ends the host's side.
	out *backlog[*pb.ConnectRequest]
	// grpc is set before opened is closed. sending is held for each use of its sending side.
	grpc    pb.TransportService_ConnectClient
	sending sync.Mutex
	closed  bool

	cancel context.CancelFunc
	opened chan struct{}
	ended  context.Context
	err    error
}

// Connect opens a connection through a transport plugin. ctx bounds only the opening.
func Connect(ctx context.Context, conn grpc.ClientConnInterface, d Dial) (*Stream, error) {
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

	var opened sync.Once
	for {
		response, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return ErrClosed
		} else if err != nil {
			return rpcError(ctx, err)
		}
		switch event := response.GetEvent().(type) {
		case *pb.ConnectResponse_Message:
			if m := event.Message; len(m.GetPayload()) > d.MaxMessageBytes {
				d.Done(m.GetExchange(), oversize(m.GetPayload()))
			} else {
				d.Message(m.GetExchange(), m.GetPayload())
			}
		case *pb.ConnectResponse_Done:
			d.Done(event.Done.GetExchange(), errorFromProto(event.Done.GetError()))
		case *pb.ConnectResponse_Log:
			d.Log(string(event.Log.GetLine()))
		case *pb.ConnectResponse_Contact:
			if d.Contact != nil {
				d.Contact(sdk.Contact{Host: event.Contact.GetHost(), Refused: event.Contact.GetRefused()})
			}
		case *pb.ConnectResponse_AuthRequest:
			wg.Go(func() { s.authorize(ctx, d, event.AuthRequest) })
		case *pb.ConnectResponse_Observed:
			wg.Go(func() { s.observe(ctx, d, event.Observed) })
		case *pb.ConnectResponse_SignerRequest:
			wg.Go(func() { s.sign(ctx, d.Signer, event.SignerRequest) })
		case *pb.ConnectResponse_Opened:
			opened.Do(func() {
				s.traits = traitsFromProto(event.Opened)
				close(s.opened)
			})
		case *pb.ConnectResponse_Closed:
			return cmp.Or(errorFromProto(event.Closed.GetError()), ErrClosed)
		}
	}
}

// write ignores a failure, which Recv meets too and reports.
func (s *Stream) write(request *pb.ConnectRequest) {
	switch {
	case s.closed:
	case request == nil:
		s.closed = true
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
	s.out.addControl(&pb.ConnectRequest{Event: &pb.ConnectRequest_AuthReply{AuthReply: &pb.AuthReply{Id: o.GetId()}}})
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

// Send queues a frame, and never blocks. Its Reply is not used. If there is no room
// for it, it fails with [sdk.ErrNotDelivered]: here, or later through Done.
func (s *Stream) Send(exchange uint64, f sdk.Frame) error {
	request := sendRequest(exchange, f)
	return s.out.add(request.GetSend(), request)
}

// SendFirst is Send for a caller who knows that the plugin has taken every earlier
// frame. gRPC then has room for this one, so no other goroutine need be woken.
func (s *Stream) SendFirst(exchange uint64, f sdk.Frame) error {
	if !s.sending.TryLock() {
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
	s.out.addControl(nil)
	timer := time.AfterFunc(closeTimeout, s.cancel)
	defer timer.Stop()
	<-s.Ended()
}

package wire

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"sync"

	"google.golang.org/grpc"

	"github.com/mooring/mooring/sdk"
	pb "github.com/mooring/mooring/sdk/proto/mooring/auth/v1"
	pluginv1 "github.com/mooring/mooring/sdk/proto/mooring/plugin/v1"
)

// AuthClient is an auth plugin, bound to one server. A method that the plugin
// lacks returns [errors.ErrUnsupported].
type AuthClient struct {
	conn   grpc.ClientConnInterface
	rpc    pb.AuthServiceClient
	server *pluginv1.Server
}

// NewAuthClient binds the plugin at conn to a server.
func NewAuthClient(conn grpc.ClientConnInterface, server sdk.Server, settings json.RawMessage) *AuthClient {
	return &AuthClient{conn, pb.NewAuthServiceClient(conn), serverToProto(server, settings)}
}

// Credentials is [sdk.Auth.Credentials].
func (c *AuthClient) Credentials(ctx context.Context, req sdk.Request) (sdk.Credentials, error) {
	reply, err := c.rpc.Credentials(ctx, &pb.CredentialsRequest{Server: c.server, Request: requestToProto(req)})
	if err != nil {
		return sdk.Credentials{}, rpcError(ctx, err)
	}
	return credentialsFromProto(reply.GetCredentials()), errorFromProto(reply.GetError())
}

// Challenge is [sdk.Challenger.Challenge].
func (c *AuthClient) Challenge(ctx context.Context, challenge sdk.Challenge, ui sdk.LoginUI) error {
	start := &pb.Start{Server: c.server, Interactive: ui != nil, Challenge: challengeToProto(&challenge)}
	_, err := converse(ctx, ui, c.rpc.Challenge, &pb.ChallengeRequest{Event: &pb.ChallengeRequest_Start{Start: start}},
		func(r *pb.Reply) *pb.ChallengeRequest {
			return &pb.ChallengeRequest{Event: &pb.ChallengeRequest_Reply{Reply: r}}
		})
	return err
}

// Observe is [sdk.Observer.Observe].
func (c *AuthClient) Observe(ctx context.Context, response sdk.Response) error {
	request := &pb.ObserveRequest{Server: c.server, Response: responseToProto(response)}
	_, err := pb.NewObserverServiceClient(c.conn).Observe(ctx, request)
	if err != nil {
		return rpcError(ctx, err)
	}
	return nil
}

// Certificate is [Signer.Certificate].
func (c *AuthClient) Certificate(ctx context.Context) (*Certificate, error) {
	request := &pb.ClientCertificateRequest{Server: c.server}
	reply, err := pb.NewSignerServiceClient(c.conn).ClientCertificate(ctx, request)
	if err != nil {
		return nil, rpcError(ctx, err)
	}
	return reply.GetCertificate(), errorFromProto(reply.GetError())
}

// Sign is [Signer.Sign].
func (c *AuthClient) Sign(ctx context.Context, digest *Digest) ([]byte, error) {
	reply, err := pb.NewSignerServiceClient(c.conn).Sign(ctx, &pb.SignRequest{Server: c.server, Digest: digest})
	if err != nil {
		return nil, rpcError(ctx, err)
	}
	return reply.GetSignature(), errorFromProto(reply.GetError())
}

// Login is [sdk.Account.Login].
func (c *AuthClient) Login(ctx context.Context, login sdk.Login) (sdk.LoginStatus, error) {
	start := &pb.Start{Server: c.server, Interactive: login.UI != nil, Flow: login.Flow}
	return converse(ctx, login.UI, c.rpc.Login, &pb.LoginRequest{Event: &pb.LoginRequest_Start{Start: start}},
		func(r *pb.Reply) *pb.LoginRequest { return &pb.LoginRequest{Event: &pb.LoginRequest_Reply{Reply: r}} })
}

// Status is [sdk.Account.Status].
func (c *AuthClient) Status(ctx context.Context) (sdk.LoginStatus, error) {
	reply, err := c.rpc.Status(ctx, &pb.StatusRequest{Server: c.server})
	if err != nil {
		return sdk.LoginStatus{}, rpcError(ctx, err)
	}
	return statusFromProto(reply.GetStatus()), errorFromProto(reply.GetError())
}

// Logout is [sdk.Account.Logout].
func (c *AuthClient) Logout(ctx context.Context) error {
	reply, err := c.rpc.Logout(ctx, &pb.LogoutRequest{Server: c.server})
	if err != nil {
		return rpcError(ctx, err)
	}
	return errorFromProto(reply.GetError())
}

// BeginLink is [sdk.Linker.BeginLink].
func (c *AuthClient) BeginLink(ctx context.Context, redirect sdk.Redirect) (sdk.PendingLink, error) {
	reply, err := pb.NewLinkServiceClient(c.conn).BeginLink(ctx, &pb.BeginLinkRequest{
		Server:            c.server,
		RedirectUri:       redirect.URI,
		State:             redirect.State,
		ClientMetadataUrl: redirect.ClientMetadataURL,
	})
	if err != nil {
		return sdk.PendingLink{}, rpcError(ctx, err)
	}
	return sdk.PendingLink{URL: reply.GetUrl(), Secret: reply.GetSecret()}, errorFromProto(reply.GetError())
}

// FinishLink is [sdk.Linker.FinishLink].
func (c *AuthClient) FinishLink(ctx context.Context, secret []byte, query url.Values) error {
	request := &pb.FinishLinkRequest{Server: c.server, Secret: secret, Query: query.Encode()}
	reply, err := pb.NewLinkServiceClient(c.conn).FinishLink(ctx, request)
	if err != nil {
		return rpcError(ctx, err)
	}
	return errorFromProto(reply.GetError())
}

// turn is a message from the plugin in a Challenge or a Login.
type turn[T any] interface {
	*T
	GetAsk() *pb.Ask
	GetResult() *pb.Result
}

// converse puts the plugin's questions to ui until it sends its result.
func converse[Request, Response any, Turn turn[Response]](
	ctx context.Context,
	ui sdk.LoginUI,
	open func(context.Context, ...grpc.CallOption) (grpc.BidiStreamingClient[Request, Response], error),
	start *Request,
	wrap func(*pb.Reply) *Request,
) (sdk.LoginStatus, error) {
	var wg sync.WaitGroup
	defer wg.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := open(ctx)
	if err != nil {
		return sdk.LoginStatus{}, rpcError(ctx, err)
	}
	// A failed Send also fails Recv, which reports it.
	_ = stream.Send(start)
	var sendMu sync.Mutex
	for {
		response, err := stream.Recv()
		if err != nil {
			return sdk.LoginStatus{}, rpcError(ctx, err)
		}
		if result := Turn(response).GetResult(); result != nil {
			return statusFromProto(result.GetStatus()), errorFromProto(result.GetError())
		}
		ask := Turn(response).GetAsk()
		wg.Go(func() {
			text, err := answer(ctx, ui, ask)
			sendMu.Lock()
			defer sendMu.Unlock()
			_ = stream.Send(wrap(&pb.Reply{Id: ask.GetId(), Text: validUTF8(text), Error: errorToProto(err)}))
		})
	}
}

func answer(ctx context.Context, ui sdk.LoginUI, ask *pb.Ask) (string, error) {
	if ui == nil {
		return "", sdk.ErrLoginRequired
	}
	switch what := ask.GetWhat().(type) {
	case *pb.Ask_OpenUrl:
		return "", ui.OpenURL(ctx, what.OpenUrl)
	case *pb.Ask_ShowCode:
		return "", ui.ShowCode(ctx, what.ShowCode.GetUrl(), what.ShowCode.GetCode())
	case *pb.Ask_Prompt:
		return ui.Prompt(ctx, what.Prompt)
	}
	return "", errors.ErrUnsupported
}

func statusFromProto(s *pb.LoginStatus) sdk.LoginStatus {
	return sdk.LoginStatus{
		LoggedIn:   s.GetLoggedIn(),
		Detail:     s.GetDetail(),
		Expires:    timeFromProto(s.GetExpiresUnixMs()),
		Document:   s.GetDocument(),
		Account:    s.GetAccount(),
		Unattended: s.GetUnattended(),
		Unrevoked:  s.GetUnrevoked(),
	}
}

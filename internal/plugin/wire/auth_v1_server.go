package wire

import (
	"context"
	"errors"
	"net/url"
	"sync"

	"google.golang.org/grpc"

	"github.com/mooring/mooring/internal/async"
	"github.com/mooring/mooring/internal/plugin/login"
	"github.com/mooring/mooring/sdk"
	pb "github.com/mooring/mooring/sdk/proto/mooring/auth/v1"
	pluginv1 "github.com/mooring/mooring/sdk/proto/mooring/plugin/v1"
)

type authServer struct {
	pb.UnimplementedAuthServiceServer
	pb.UnimplementedLinkServiceServer
	pb.UnimplementedObserverServiceServer
	pb.UnimplementedSignerServiceServer
	copies copies[sdk.Auth]
}

func registerAuth(registrar grpc.ServiceRegistrar, prototype sdk.Auth) {
	s := &authServer{copies: copies[sdk.Auth]{prototype: prototype}}
	pb.RegisterAuthServiceServer(registrar, s)
	pb.RegisterLinkServiceServer(registrar, s)
	pb.RegisterObserverServiceServer(registrar, s)
	pb.RegisterSignerServiceServer(registrar, s)
}

// authAs returns the server's copy of the plugin, if it has the methods of T.
func authAs[T any](s *authServer, server *pluginv1.Server) (T, error) {
	whose := owner{server: server.GetName(), url: server.GetUrl(), subject: server.GetSubject()}
	auth, err := s.copies.get(whose, server.GetSettings())
	able, ok := auth.(T)
	if err == nil && !ok {
		err = errUnimplemented
	}
	return able, err
}

func (s *authServer) Credentials(ctx context.Context, r *pb.CredentialsRequest) (*pb.CredentialsResponse, error) {
	auth, err := authAs[sdk.Auth](s, r.GetServer())
	if err != nil {
		return nil, err
	}
	credentials, err := auth.Credentials(ctx, serverFromProto(r.GetServer()), requestFromProto(r.GetRequest()))
	return &pb.CredentialsResponse{Credentials: credentialsToProto(credentials), Error: errorToProto(err)}, nil
}

func (s *authServer) Challenge(stream pb.AuthService_ChallengeServer) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	start := first.GetStart()
	challenger, err := authAs[sdk.Challenger](s, start.GetServer())
	if err != nil {
		return err
	}
	ui := newRemoteUI(start, stream.Recv, func(ask *pb.Ask) error {
		return stream.Send(&pb.ChallengeResponse{Event: &pb.ChallengeResponse_Ask{Ask: ask}})
	})
	var challenge sdk.Challenge
	if c := challengeFromProto(start.GetChallenge()); c != nil {
		challenge = *c
	}
	err = challenger.Challenge(stream.Context(), serverFromProto(start.GetServer()), challenge, ui.orNil())
	ui.close()
	result := &pb.Result{Error: errorToProto(err)}
	return stream.Send(&pb.ChallengeResponse{Event: &pb.ChallengeResponse_Result{Result: result}})
}

func (s *authServer) Observe(ctx context.Context, r *pb.ObserveRequest) (*pb.ObserveResponse, error) {
	observer, err := authAs[sdk.Observer](s, r.GetServer())
	if err != nil {
		return nil, err
	}
	observer.Observe(ctx, serverFromProto(r.GetServer()), responseFromProto(r.GetResponse()))
	return &pb.ObserveResponse{}, nil
}

func (s *authServer) ClientCertificate(
	ctx context.Context, r *pb.ClientCertificateRequest,
) (*pb.ClientCertificateResponse, error) {
	signer, err := authAs[sdk.Signer](s, r.GetServer())
	if err != nil {
		return nil, err
	}
	certificate, err := signer.ClientCertificate(ctx, serverFromProto(r.GetServer()))
	return &pb.ClientCertificateResponse{Certificate: certificateToProto(certificate), Error: errorToProto(err)}, nil
}

func (s *authServer) Sign(ctx context.Context, r *pb.SignRequest) (*pb.SignResponse, error) {
	signer, err := authAs[sdk.Signer](s, r.GetServer())
	if err != nil {
		return nil, err
	}
	var signature []byte
	certificate, err := signer.ClientCertificate(ctx, serverFromProto(r.GetServer()))
	if err == nil {
		signature, err = sign(certificate, r.GetDigest())
	}
	return &pb.SignResponse{Signature: signature, Error: errorToProto(err)}, nil
}

func (s *authServer) Login(stream pb.AuthService_LoginServer) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	start := first.GetStart()
	account, err := authAs[sdk.Account](s, start.GetServer())
	if err != nil {
		return err
	}
	ui := newRemoteUI(start, stream.Recv, func(ask *pb.Ask) error {
		return stream.Send(&pb.LoginResponse{Event: &pb.LoginResponse_Ask{Ask: ask}})
	})
	login := sdk.Login{Flow: start.GetFlow(), UI: ui.orNil()}
	status, err := account.Login(stream.Context(), serverFromProto(start.GetServer()), login)
	ui.close()
	result := &pb.Result{Status: statusToProto(status), Error: errorToProto(err)}
	return stream.Send(&pb.LoginResponse{Event: &pb.LoginResponse_Result{Result: result}})
}

func (s *authServer) Status(ctx context.Context, r *pb.StatusRequest) (*pb.StatusResponse, error) {
	account, err := authAs[sdk.Account](s, r.GetServer())
	if err != nil {
		return nil, err
	}
	status, err := account.Status(ctx, serverFromProto(r.GetServer()))
	return &pb.StatusResponse{Status: statusToProto(status), Error: errorToProto(err)}, nil
}

func (s *authServer) Logout(ctx context.Context, r *pb.LogoutRequest) (*pb.LogoutResponse, error) {
	account, err := authAs[sdk.Account](s, r.GetServer())
	if err != nil {
		return nil, err
	}
	return &pb.LogoutResponse{Error: errorToProto(account.Logout(ctx, serverFromProto(r.GetServer())))}, nil
}

func (s *authServer) BeginLink(ctx context.Context, r *pb.BeginLinkRequest) (*pb.BeginLinkResponse, error) {
	linker, err := authAs[sdk.Linker](s, r.GetServer())
	if err != nil {
		return nil, err
	}
	redirect := sdk.Redirect{URI: r.GetRedirectUri(), State: r.GetState(), ClientMetadataURL: r.GetClientMetadataUrl()}
	pending, err := linker.BeginLink(ctx, serverFromProto(r.GetServer()), redirect)
	if errors.Is(err, errors.ErrUnsupported) {
		return nil, errUnimplemented
	}
	return &pb.BeginLinkResponse{Url: validUTF8(pending.URL), Secret: pending.Secret, Error: errorToProto(err)}, nil
}

func (s *authServer) FinishLink(ctx context.Context, r *pb.FinishLinkRequest) (*pb.FinishLinkResponse, error) {
	linker, err := authAs[sdk.Linker](s, r.GetServer())
	if err != nil {
		return nil, err
	}
	query, err := url.ParseQuery(r.GetQuery())
	if err == nil {
		err = linker.FinishLink(ctx, serverFromProto(r.GetServer()), r.GetSecret(), query)
	}
	return &pb.FinishLinkResponse{Error: errorToProto(err)}, nil
}

func statusToProto(s sdk.LoginStatus) *pb.LoginStatus {
	return &pb.LoginStatus{
		LoggedIn:      s.LoggedIn,
		Detail:        validUTF8(s.Detail),
		ExpiresUnixMs: timeToProto(s.Expires),
		Document:      s.Document,
		Account:       validUTF8(s.Account),
		Unattended:    s.Unattended,
		Unrevoked:     s.Unrevoked,
	}
}

// remoteUI is the host's [sdk.LoginUI], as a plugin sees it.
type remoteUI struct {
	interactive bool
	replies     async.Replies[*pb.Reply]

	mu   sync.Mutex
	send func(*pb.Ask) error
}

// newRemoteUI receives replies until the stream ends.
func newRemoteUI[R interface{ GetReply() *pb.Reply }](
	start *pb.Start, recv func() (R, error), send func(*pb.Ask) error,
) *remoteUI {
	ui := &remoteUI{interactive: start.GetInteractive(), send: send}
	go func() {
		for {
			request, err := recv()
			if err != nil {
				return
			}
			ui.replies.Deliver(request.GetReply().GetId(), request.GetReply())
		}
	}()
	return ui
}

func (ui *remoteUI) orNil() sdk.LoginUI {
	if !ui.interactive {
		return nil
	}
	return login.UI(ui.ask)
}

// close frees the stream for the result.
func (ui *remoteUI) close() {
	ui.mu.Lock()
	defer ui.mu.Unlock()
	ui.send = func(*pb.Ask) error { return ErrClosed }
}

func (ui *remoteUI) ask(ctx context.Context, q login.Question) (string, error) {
	ask := &pb.Ask{What: &pb.Ask_Prompt{Prompt: q.Text}}
	switch q.Kind {
	case login.OpenURL:
		ask.What = &pb.Ask_OpenUrl{OpenUrl: q.URL}
	case login.ShowCode:
		ask.What = &pb.Ask_ShowCode{ShowCode: &pb.DeviceCode{Url: q.URL, Code: q.Text}}
	}
	reply, err := ui.replies.Ask(ctx, func(id uint64) error {
		ask.Id = id
		ui.mu.Lock()
		defer ui.mu.Unlock()
		return ui.send(ask)
	})
	if err != nil {
		return "", err
	}
	return reply.GetText(), errorFromProto(reply.GetError())
}

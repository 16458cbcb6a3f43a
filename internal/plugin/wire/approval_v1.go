package wire

import (
	"context"
	"encoding/json"

	"google.golang.org/grpc"

	"github.com/mooring/mooring/sdk"
	pb "github.com/mooring/mooring/sdk/proto/mooring/approval/v1"
)

type approvalServer struct {
	pb.UnimplementedApprovalServiceServer
	copies copies[sdk.Approver]
}

func (s *approvalServer) Approve(ctx context.Context, r *pb.ApproveRequest) (*pb.ApproveResponse, error) {
	approver, err := s.copies.get(owner{}, r.GetSettings())
	if err != nil {
		return nil, err
	}
	d, err := approver.Approve(ctx, sdk.Approval{
		Caller:      r.GetCaller(),
		Server:      r.GetServer(),
		Tool:        r.GetTool(),
		RemoteTool:  r.GetRemoteTool(),
		Description: r.GetDescription(),
		Annotations: rawJSON(r.GetAnnotations()),
		Arguments:   rawJSON(r.GetArguments()),
		Reason:      r.GetReason(),
		Client:      r.GetClient(),
		Project:     r.GetProject(),
		CallID:      r.GetCallId(),
		QuestionID:  r.GetQuestionId(),
		Subject:     r.GetSubject(),
		SubjectName: r.GetSubjectName(),
		Claims:      rawJSON(r.GetClaims()),
	})
	return &pb.ApproveResponse{
		Allow:  d.Allow,
		ForRun: d.ForRun,
		Reason: validUTF8(d.Reason),
		By:     validUTF8(d.By),
		Error:  errorToProto(err),
	}, nil
}

func (s *approvalServer) Elicit(ctx context.Context, r *pb.ElicitRequest) (*pb.ElicitResponse, error) {
	approver, err := s.copies.get(owner{}, r.GetSettings())
	if err != nil {
		return nil, err
	}
	elicitor, ok := approver.(sdk.Elicitor)
	if !ok {
		return nil, errUnimplemented
	}
	a, err := elicitor.Elicit(ctx, sdk.Elicitation{
		Caller:      r.GetCaller(),
		Server:      r.GetServer(),
		Message:     r.GetMessage(),
		Schema:      rawJSON(r.GetSchema()),
		URL:         r.GetUrl(),
		Client:      r.GetClient(),
		Project:     r.GetProject(),
		QuestionID:  r.GetQuestionId(),
		Subject:     r.GetSubject(),
		SubjectName: r.GetSubjectName(),
		Claims:      rawJSON(r.GetClaims()),
	})
	return &pb.ElicitResponse{
		Action:  string(a.Action),
		Content: validUTF8(string(a.Content)),
		AsShown: a.AsShown,
		Error:   errorToProto(err),
	}, nil
}

func (s *approvalServer) Settle(ctx context.Context, r *pb.SettleRequest) (*pb.SettleResponse, error) {
	approver, err := s.copies.get(owner{}, r.GetSettings())
	if err != nil {
		return nil, err
	}
	settler, ok := approver.(sdk.Settler)
	if !ok {
		return nil, errUnimplemented
	}
	settler.Settle(ctx, sdk.Outcome{
		QuestionID: r.GetQuestionId(),
		Ending:     sdk.Ending(r.GetEnding()),
		Taken:      r.GetTaken(),
		Summary:    r.GetSummary(),
	})
	return new(pb.SettleResponse), nil
}

func (s *approvalServer) Link(ctx context.Context, r *pb.LinkRequest) (*pb.LinkResponse, error) {
	approver, err := s.copies.get(owner{}, r.GetSettings())
	if err != nil {
		return nil, err
	}
	linker, ok := approver.(sdk.PageLinker)
	if !ok {
		return nil, errUnimplemented
	}
	url, err := linker.Link(ctx)
	return &pb.LinkResponse{Url: validUTF8(url), Error: errorToProto(err)}, nil
}

// ApprovalClient is an approval plugin with its settings.
type ApprovalClient struct {
	rpc      pb.ApprovalServiceClient
	settings string
}

// NewApprovalClient returns the plugin at conn.
func NewApprovalClient(conn grpc.ClientConnInterface, settings json.RawMessage) *ApprovalClient {
	return &ApprovalClient{pb.NewApprovalServiceClient(conn), string(settings)}
}

// Approve is [sdk.Approver.Approve].
func (c *ApprovalClient) Approve(ctx context.Context, a sdk.Approval) (sdk.Decision, error) {
	reply, err := c.rpc.Approve(ctx, &pb.ApproveRequest{
		Settings:    c.settings,
		Caller:      validUTF8(a.Caller),
		Server:      a.Server,
		Tool:        a.Tool,
		RemoteTool:  a.RemoteTool,
		Description: a.Description,
		Annotations: validUTF8(string(a.Annotations)),
		Arguments:   string(a.Arguments),
		Reason:      validUTF8(a.Reason),
		Client:      validUTF8(a.Client),
		Project:     validUTF8(a.Project),
		CallId:      a.CallID,
		QuestionId:  a.QuestionID,
		Subject:     validUTF8(a.Subject),
		SubjectName: validUTF8(a.SubjectName),
		Claims:      validUTF8(string(a.Claims)),
	})
	if err != nil {
		return sdk.Decision{}, rpcError(ctx, err)
	}
	return sdk.Decision{
		Allow:  reply.GetAllow(),
		ForRun: reply.GetForRun(),
		Reason: reply.GetReason(),
		By:     reply.GetBy(),
	}, errorFromProto(reply.GetError())
}

// Elicit is [sdk.Elicitor.Elicit]. It returns [errors.ErrUnsupported] if the plugin lacks it.
func (c *ApprovalClient) Elicit(ctx context.Context, e sdk.Elicitation) (sdk.Answer, error) {
	reply, err := c.rpc.Elicit(ctx, &pb.ElicitRequest{
		Settings:    c.settings,
		Caller:      validUTF8(e.Caller),
		Server:      e.Server,
		Message:     e.Message,
		Schema:      validUTF8(string(e.Schema)),
		Url:         e.URL,
		Client:      validUTF8(e.Client),
		Project:     validUTF8(e.Project),
		QuestionId:  e.QuestionID,
		Subject:     validUTF8(e.Subject),
		SubjectName: validUTF8(e.SubjectName),
		Claims:      validUTF8(string(e.Claims)),
	})
	if err != nil {
		return sdk.Answer{}, rpcError(ctx, err)
	}
	return sdk.Answer{
		Action:  sdk.Action(reply.GetAction()),
		Content: rawJSON(reply.GetContent()),
		AsShown: reply.GetAsShown(),
	}, errorFromProto(reply.GetError())
}

// Settle is [sdk.Settler.Settle]. A plugin that lacks it, or has gone, has no use for the outcome.
func (c *ApprovalClient) Settle(ctx context.Context, o sdk.Outcome) {
	_, _ = c.rpc.Settle(ctx, &pb.SettleRequest{
		Settings:   c.settings,
		QuestionId: o.QuestionID,
		Ending:     string(o.Ending),
		Taken:      o.Taken,
		Summary:    validUTF8(o.Summary),
	})
}

// Link is [sdk.PageLinker.Link]. It returns [errors.ErrUnsupported] if the plugin lacks it.
func (c *ApprovalClient) Link(ctx context.Context) (string, error) {
	reply, err := c.rpc.Link(ctx, &pb.LinkRequest{Settings: c.settings})
	if err != nil {
		return "", rpcError(ctx, err)
	}
	return reply.GetUrl(), errorFromProto(reply.GetError())
}

package wire

import (
	"context"
	"encoding/json"
	"errors"

	"google.golang.org/grpc"

	"github.com/mooring/mooring/sdk"
	pluginv1 "github.com/mooring/mooring/sdk/proto/mooring/plugin/v1"
	pb "github.com/mooring/mooring/sdk/proto/mooring/policy/v1"
)

type policyServer struct {
	pb.UnimplementedPolicyServiceServer
	copies copies[sdk.Policy]
}

func (s *policyServer) CheckCall(ctx context.Context, r *pb.CheckCallRequest) (*pb.CheckCallResponse, error) {
	policy, err := s.copies.forBlock(r.GetSettings())
	if err != nil {
		return nil, err
	}
	v, err := policy.CheckCall(ctx, callFromProto(r.GetCall()))
	return &pb.CheckCallResponse{Verdict: verdictToProto(v), Error: errorToProto(err)}, nil
}

func (s *policyServer) CheckResult(ctx context.Context, r *pb.CheckResultRequest) (*pb.CheckResultResponse, error) {
	policy, err := s.copies.forBlock(r.GetSettings())
	if err != nil {
		return nil, err
	}
	v, err := policy.CheckResult(ctx, callFromProto(r.GetCall()), r.GetResult())
	return &pb.CheckResultResponse{Verdict: verdictToProto(v), Error: errorToProto(err)}, nil
}

// PolicyClient is a policy plugin with its settings. It is an [sdk.Policy].
type PolicyClient struct {
	rpc      pb.PolicyServiceClient
	settings string
}

// NewPolicyClient returns the plugin at conn.
func NewPolicyClient(conn grpc.ClientConnInterface, settings json.RawMessage) *PolicyClient {
	return &PolicyClient{pb.NewPolicyServiceClient(conn), string(settings)}
}

// CheckCall is [sdk.Policy.CheckCall].
func (c *PolicyClient) CheckCall(ctx context.Context, call sdk.Call) (sdk.Verdict, error) {
	reply, err := c.rpc.CheckCall(ctx, &pb.CheckCallRequest{Settings: c.settings, Call: callToProto(call)})
	if err != nil {
		return sdk.Verdict{}, rpcError(ctx, err)
	}
	return verdictFromProto(reply.GetVerdict(), reply.GetError())
}

// CheckResult is [sdk.Policy.CheckResult].
func (c *PolicyClient) CheckResult(ctx context.Context, call sdk.Call, result json.RawMessage) (sdk.Verdict, error) {
	request := &pb.CheckResultRequest{Settings: c.settings, Call: callToProto(call), Result: result}
	reply, err := c.rpc.CheckResult(ctx, request)
	if err != nil {
		return sdk.Verdict{}, rpcError(ctx, err)
	}
	return verdictFromProto(reply.GetVerdict(), reply.GetError())
}

func callToProto(c sdk.Call) *pb.Call {
	return &pb.Call{
		Caller:      validUTF8(c.Caller),
		Subject:     validUTF8(c.Subject),
		SubjectName: validUTF8(c.SubjectName),
		Claims:      c.Claims,
		Client:      validUTF8(c.Client),
		Project:     c.Project,
		Seen:        c.Seen,
		Server:      c.Server,
		Method:      c.Method,
		Tool:        c.Tool,
		RemoteTool:  validUTF8(c.RemoteTool),
		Annotations: c.Annotations,
		Arguments:   c.Arguments,
		DryRun:      c.DryRun,
		Id:          c.ID,
	}
}

func callFromProto(c *pb.Call) sdk.Call {
	return sdk.Call{
		Caller:      c.GetCaller(),
		Subject:     c.GetSubject(),
		SubjectName: c.GetSubjectName(),
		Claims:      c.GetClaims(),
		Client:      c.GetClient(),
		Project:     c.GetProject(),
		Seen:        c.GetSeen(),
		Server:      c.GetServer(),
		Method:      c.GetMethod(),
		Tool:        c.GetTool(),
		RemoteTool:  c.GetRemoteTool(),
		Annotations: c.GetAnnotations(),
		Arguments:   c.GetArguments(),
		DryRun:      c.GetDryRun(),
		ID:          c.GetId(),
	}
}

func verdictToProto(v sdk.Verdict) *pb.Verdict {
	action := pb.Action_ACTION_ALLOW
	if v.Deny {
		action = pb.Action_ACTION_DENY
	} else if v.Ask {
		action = pb.Action_ACTION_ASK
	}
	return &pb.Verdict{Action: action, Reason: validUTF8(v.Reason), Replacement: v.Replacement}
}

func verdictFromProto(v *pb.Verdict, failure *pluginv1.Error) (sdk.Verdict, error) {
	verdict := sdk.Verdict{
		Deny:        v.GetAction() == pb.Action_ACTION_DENY,
		Ask:         v.GetAction() == pb.Action_ACTION_ASK,
		Reason:      v.GetReason(),
		Replacement: v.GetReplacement(),
	}
	if failure == nil && !verdict.Deny && !verdict.Ask && v.GetAction() != pb.Action_ACTION_ALLOW {
		return verdict, errors.New("its verdict has no action that this Mooring knows")
	}
	return verdict, errorFromProto(failure)
}

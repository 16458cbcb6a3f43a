package wire

import (
	"encoding/json"

	"google.golang.org/grpc"

	"github.com/mooring/mooring/sdk"
	approvalv1 "github.com/mooring/mooring/sdk/proto/mooring/approval/v1"
	policyv1 "github.com/mooring/mooring/sdk/proto/mooring/policy/v1"
	secretsv1 "github.com/mooring/mooring/sdk/proto/mooring/secrets/v1"
	transportv1 "github.com/mooring/mooring/sdk/proto/mooring/transport/v1"
)

// Kind is a job that a plugin can do.
type Kind string

// The kinds.
const (
	Transport Kind = "transport"
	Auth      Kind = "auth"
	Approval  Kind = "approval"
	Secrets   Kind = "secrets"
	Policy    Kind = "policy"
)

// Plugin is what one binary offers.
type Plugin struct {
	Name, Version string
	Transport     sdk.Transport
	Auth          sdk.Auth
	Approver      sdk.Approver
	Secrets       sdk.Secrets
	Policy        sdk.Policy
}

// An adapter puts the Go value of one kind on the wire.
type adapter struct {
	kind     Kind
	offered  bool
	schema   func() (json.RawMessage, error)
	register func(grpc.ServiceRegistrar)

	keepsLoginsApart, signs, confines bool
}

// adapters is the table of kinds.
func (p Plugin) adapters() []adapter {
	return []adapter{
		adapt(Transport, p.Transport, func(s grpc.ServiceRegistrar) {
			transportv1.RegisterTransportServiceServer(s, &transportServer{prototype: p.Transport})
		}),
		adapt(Auth, p.Auth, func(s grpc.ServiceRegistrar) { registerAuth(s, p.Auth) }),
		adapt(Approval, p.Approver, func(s grpc.ServiceRegistrar) {
			server := &approvalServer{copies: copies[sdk.Approver]{prototype: p.Approver}}
			approvalv1.RegisterApprovalServiceServer(s, server)
		}),
		adapt(Secrets, p.Secrets, func(s grpc.ServiceRegistrar) {
			secretsv1.RegisterSecretsServiceServer(s, &secretsServer{copies: copies[sdk.Secrets]{prototype: p.Secrets}})
		}),
		adapt(Policy, p.Policy, func(s grpc.ServiceRegistrar) {
			policyv1.RegisterPolicyServiceServer(s, &policyServer{copies: copies[sdk.Policy]{prototype: p.Policy}})
		}),
	}
}

func adapt[T comparable](kind Kind, prototype T, register func(grpc.ServiceRegistrar)) adapter {
	var none T
	multiUser, declares := any(prototype).(sdk.MultiUser)
	_, signs := any(prototype).(sdk.Signer)
	confiner, isConfiner := any(prototype).(sdk.Confiner)
	return adapter{
		kind: kind, offered: prototype != none, register: register,
		schema:           func() (json.RawMessage, error) { return settingsSchema(prototype) },
		keepsLoginsApart: kind == Auth && declares && multiUser.KeepsLoginsApart(),
		signs:            kind == Auth && signs,
		confines:         kind == Transport && isConfiner && confiner.Confines(),
	}
}

// Kinds returns the kinds that this release knows.
func Kinds() (kinds []Kind) {
	for _, a := range (Plugin{}).adapters() {
		kinds = append(kinds, a.kind)
	}
	return kinds
}

package wire

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/grpc"

	pluginv1 "github.com/mooring/mooring/sdk/proto/mooring/plugin/v1"
)

// contractVersion is the one version that each kind has so far.
const contractVersion = 1

// Register adds the plugin's services to s.
func (p Plugin) Register(s grpc.ServiceRegistrar) error {
	d := &pluginv1.DescribeResponse{Name: p.Name, Version: p.Version}
	for _, a := range p.adapters() {
		if !a.offered {
			continue
		}
		schema, err := a.schema()
		if err != nil {
			return fmt.Errorf("settings of the %s plugin: %w", a.kind, err)
		}
		d.Contracts = append(d.Contracts, &pluginv1.Contract{
			Kind: string(a.kind), Version: contractVersion, SettingsSchema: string(schema),
			KeepsLoginsApart: a.keepsLoginsApart, Signs: a.signs, Confines: a.confines,
		})
		a.register(s)
	}
	if d.Contracts == nil {
		return errors.New("the plugin offers nothing; set Transport, Auth, Approver, Secrets or Policy")
	}
	pluginv1.RegisterPluginServiceServer(s, &pluginServer{description: d})
	return nil
}

type pluginServer struct {
	pluginv1.UnimplementedPluginServiceServer
	description *pluginv1.DescribeResponse
}

func (s *pluginServer) Describe(context.Context, *pluginv1.DescribeRequest) (*pluginv1.DescribeResponse, error) {
	return s.description, nil
}

// Description is what a plugin says of itself.
type Description struct {
	Name, Version string
	Contracts     []Contract
}

// Contract is one version of one kind that a plugin serves.
type Contract struct {
	Kind    Kind
	Version uint32
	Schema  json.RawMessage
	// KeepsLoginsApart is that of [sdk.MultiUser].
	KeepsLoginsApart bool
	// Signs is set for an [sdk.Signer].
	Signs bool
	// Confines is that of [sdk.Confiner].
	Confines bool
}

// Describe asks a plugin what it offers.
func Describe(ctx context.Context, conn grpc.ClientConnInterface) (Description, error) {
	reply, err := pluginv1.NewPluginServiceClient(conn).Describe(ctx, &pluginv1.DescribeRequest{})
	if err != nil {
		return Description{}, rpcError(ctx, err)
	}
	d := Description{Name: reply.GetName(), Version: reply.GetVersion()}
	for _, c := range reply.GetContracts() {
		d.Contracts = append(d.Contracts, Contract{
			Kind: Kind(c.GetKind()), Version: c.GetVersion(), Schema: rawJSON(c.GetSettingsSchema()),
			KeepsLoginsApart: c.GetKeepsLoginsApart(), Signs: c.GetSigns(), Confines: c.GetConfines(),
		})
	}
	return d, nil
}

// Negotiate returns the contract of a kind that both sides speak.
func (d Description) Negotiate(kind Kind) (Contract, error) {
	var kinds []string
	var versions []uint32
	for _, c := range d.Contracts {
		switch {
		case c.Kind != kind:
			kinds = append(kinds, string(c.Kind))
		case c.Version == contractVersion:
			return c, nil
		default:
			versions = append(versions, c.Version)
		}
	}
	if len(versions) > 0 {
		return Contract{}, fmt.Errorf("it speaks version %d of the %s contract, and this Mooring speaks version %d; "+
			"upgrade Mooring, or install an older build of the plugin",
			slices.Min(versions), kind, contractVersion)
	}
	offered := cmp.Or(strings.Join(slices.Compact(kinds), " and "), "nothing")
	return Contract{}, fmt.Errorf("it offers %s, not %s; name it in a block of its own kind", offered, kind)
}

package contract

import (
	"context"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"

	pluginv1 "github.com/mooring/mooring/sdk/proto/mooring/plugin/v1"
)

// largestMessage is the default of max_message_bytes.
const largestMessage = 64 << 20

// largeMessageCheck is for the kinds that are sent a call's arguments or its result. The bulk is in a field that no
// plugin knows, so the check costs a plugin no work, and shows nothing to a person.
func largeMessageCheck() Check {
	return Check{"its gRPC server takes a message of 64 MiB", func(ctx context.Context, s Subject) error {
		request := new(pluginv1.DescribeRequest)
		field := protowire.AppendTag(nil, protowire.MaxValidNumber, protowire.BytesType)
		request.ProtoReflect().SetUnknown(protowire.AppendBytes(field, make([]byte, largestMessage)))
		_, err := pluginv1.NewPluginServiceClient(s.Conn).Describe(ctx, request)
		if status.Code(err) == codes.ResourceExhausted {
			return fmt.Errorf("lift its gRPC library's limit on the size of a message: %s", status.Convert(err).Message())
		}
		return err
	}}
}

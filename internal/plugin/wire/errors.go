package wire

import (
	"context"
	"errors"
	"fmt"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/mooring/mooring/sdk"
	pluginv1 "github.com/mooring/mooring/sdk/proto/mooring/plugin/v1"
)

var (
	// ErrPluginLost means that the plugin's process stopped answering.
	ErrPluginLost = errors.New("the plugin stopped")
	// ErrPluginFailed means that the plugin broke off a call, where it should
	// have answered with an error.
	ErrPluginFailed = errors.New("the plugin failed")
)

func errorToProto(err error) *pluginv1.Error {
	if err == nil {
		return nil
	}
	e := &pluginv1.Error{
		Message:        validUTF8(err.Error()),
		NotDelivered:   errors.Is(err, sdk.ErrNotDelivered),
		SessionExpired: errors.Is(err, sdk.ErrSessionExpired),
		LoginRequired:  errors.Is(err, sdk.ErrLoginRequired),
		GiveUp:         errors.Is(err, sdk.ErrGiveUp),
		LoginFault:     pluginv1.LoginFault(sdk.LoginFaultOf(err)),
	}
	if h, ok := errors.AsType[*sdk.HTTPError](err); ok {
		e.Http = &pluginv1.HttpError{Status: int32(h.Status), RetryAfterMs: h.RetryAfter.Milliseconds(), Body: h.Body}
	}
	if o, ok := errors.AsType[*sdk.OversizeError](err); ok {
		e.Oversize = &pluginv1.Oversize{Head: o.Head, Tail: o.Tail}
	}
	return e
}

func errorFromProto(e *pluginv1.Error) error {
	if e == nil {
		return nil
	}
	var kinds []error
	for kind, is := range map[error]bool{
		sdk.ErrNotDelivered:   e.GetNotDelivered(),
		sdk.ErrSessionExpired: e.GetSessionExpired(),
		sdk.ErrLoginRequired:  e.GetLoginRequired(),
		sdk.ErrGiveUp:         e.GetGiveUp(),
	} {
		if is {
			kinds = append(kinds, kind)
		}
	}
	if fault := e.GetLoginFault(); fault != pluginv1.LoginFault_LOGIN_FAULT_UNSPECIFIED {
		kinds = append(kinds, sdk.LoginFault(fault))
	}
	if h := e.GetHttp(); h != nil {
		kinds = append(kinds, &sdk.HTTPError{
			Status:     int(h.GetStatus()),
			RetryAfter: time.Duration(h.GetRetryAfterMs()) * time.Millisecond,
			Body:       h.GetBody(),
		})
	}
	if o := e.GetOversize(); o != nil {
		kinds = append(kinds, &sdk.OversizeError{Head: o.GetHead(), Tail: o.GetTail()})
	}
	return sdk.Tag(errors.New(e.GetMessage()), kinds...)
}

// rpcError puts a failure of gRPC itself in plain terms. A method that the
// plugin lacks gives [errors.ErrUnsupported].
func rpcError(ctx context.Context, err error) error {
	s := status.Convert(err)
	if _, bounded := ctx.Deadline(); bounded && s.Code() == codes.DeadlineExceeded {
		<-ctx.Done() // The plugin's clock can fire a moment before ours.
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case s.Code() == codes.Unimplemented:
		return errors.ErrUnsupported
	case s.Code() == codes.Unavailable, s.Code() == codes.Canceled:
		return ErrPluginLost
	}
	return fmt.Errorf("%w: %s", ErrPluginFailed, s.Message())
}

var errUnimplemented = status.Error(codes.Unimplemented, "the plugin does not offer this")

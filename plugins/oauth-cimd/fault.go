package oauthcimd

import (
	"context"
	"errors"
	"net/url"

	"github.com/mooring/mooring/sdk"
)

// An unavailable is the failure of a host that could not be reached, did not answer, or is out of order.
type unavailable struct {
	host  string
	cause error
}

func (u *unavailable) Error() string { return u.cause.Error() }
func (u *unavailable) Unwrap() error { return u.cause }

// addFault tags the error of a login or a logout with the party that is to blame, if there is one.
func addFault(err *error, server sdk.Server) {
	if fault := faultOf(*err, server); fault != 0 {
		*err = sdk.Tag(*err, fault)
	}
}

func faultOf(err error, server sdk.Server) sdk.LoginFault {
	switch {
	case isOutage(err):
		return sdk.LoginStoreFailed
	case errors.Is(err, errCodeExpired):
		return sdk.LoginExpired
	case hasCode(err, "access_denied"):
		return sdk.LoginDeclined
	case isRefusal(err) && isPassing(err):
		return sdk.LoginProviderFailed
	case isRefusal(err), errors.Is(err, errNoMetadata):
		return sdk.LoginProviderRefused
	}
	down, ok := errors.AsType[*unavailable](err)
	if !ok {
		return 0
	}
	u, _ := url.Parse(server.URL) // A request has been made, so it is valid.
	switch isServer, isSilent := down.host == u.Host, errors.Is(down, context.DeadlineExceeded); {
	case isServer && isSilent:
		return sdk.LoginServerSilent
	case isServer:
		return sdk.LoginServerFailed
	case isSilent:
		return sdk.LoginProviderSilent
	}
	return sdk.LoginProviderFailed
}

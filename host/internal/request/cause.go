package request

import (
	"errors"
	"fmt"

	"github.com/mooring/mooring/host/internal/catalog"
	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/internal/state/audit"
	"github.com/mooring/mooring/sdk"
)

// A Cause is what a record says of a request that has failed. The error that the caller gets may quote
// an argument, a plugin or a server, and a cause never does.
type Cause struct {
	// By is empty if no part of the config has stopped the request.
	By    audit.Stop
	Words string
}

func (c Cause) Error() string { return c.Words }

// Because returns err, with a [Cause] that [errors.As] finds.
func Because(err error, by audit.Stop, format string, args ...any) error {
	return sdk.Tag(err, Cause{by, fmt.Sprintf(format, args...)})
}

// NotOffered returns the cause of a request for something that its caller is not offered. reason is a
// filter's or the lock's, or is nil if there is no such thing.
func (r *Request) NotOffered(reason error) Cause {
	switch {
	case reason == nil:
		return Cause{audit.ByFilter, "no server has a tool of this name"}
	case errors.Is(reason, fleet.ErrNotExposed):
		return Cause{Words: reason.Error()}
	case errors.Is(reason, catalog.ErrNotGranted):
		return Cause{audit.ByFilter, fmt.Sprintf("the client %q is not allowed to use it", r.Who.Name)}
	}
	return Cause{audit.ByFilter, "it is not offered: " + reason.Error()}
}

package host

import (
	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/host/internal/guard"
	"github.com/mooring/mooring/host/internal/record"
)

// A state is all that one config has put in force. It is never changed, so a request needs no lock.
type state struct {
	generation *fleet.Generation
	guard      *guard.Guard
	plugins    *Plugins
	recorder   *record.Recorder
	routes     routes
}

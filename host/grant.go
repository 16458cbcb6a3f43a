package host

import (
	"context"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/catalog"
	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/host/internal/guard"
)

// A Grant lets a run use some servers, or a part of what they offer. It adds nothing to what their entries allow.
type Grant struct {
	// Servers are the names of entries. Nil means all of them.
	Servers []string
	// Tools match imported names, and their Enabled is not used. The tool for signing in always stays.
	// Resources and Prompts are as in a server's entry: unless they say otherwise, they are off for
	// each server whose tools the grant restricts.
	Tools, Resources, Prompts config.Filter
	// ApprovesOwnCalls has [Caller.SelfApprover] asked about the requests that this grant allows.
	ApprovesOwnCalls bool
}

// SetGrants replaces [RunOptions.Grants], for the run and all its forks. A call that is
// running finishes, but one that may become a task is cancelled if it has lost its right.
func (r *Run) SetGrants(grants []Grant) { r.view().SetRights(rightsOf(grants)) }

// rightsOf returns nil, which allows everything, for nil.
func rightsOf(grants []Grant) *catalog.Rights {
	if grants == nil {
		return nil
	}
	converted := make([]catalog.Grant, len(grants))
	for i, g := range grants {
		converted[i] = catalog.Grant(g)
	}
	return catalog.NewRights(converted)
}

// mayCall reports whether the run's rights and the config in force allow a tool of any tool set.
func (r *Run) mayCall(t *catalog.Tool) bool {
	_, refusal := r.view().Permit(r.view().Server(t.Server), t)
	return refusal == nil
}

// whileGranted returns a context that also ends if the run loses its right to the operation's tool.
func (op *operation) whileGranted(ctx context.Context, s *fleet.Status) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		if op.View().AwaitLoss(ctx, s, op.Tool) {
			cancel(guard.ErrRightLost)
		}
	}()
	return ctx, func() { cancel(nil) }
}

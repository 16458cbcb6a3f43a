package guard

import (
	"fmt"

	"github.com/mooring/mooring/host/internal/failure"
	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/host/internal/request"
	"github.com/mooring/mooring/sdk"
)

// permitStage applies the caller's rights, and the filters and the lock of the server's entry.
// The stages after it can count on a usable server.
type permitStage struct{ guard *Guard }

func (stage permitStage) Check(r *request.Request, s *fleet.Status) (request.Wait, error) {
	if stage.guard.Life.Err() != nil {
		return nil, failure.ErrClosed
	}
	needsApproval, err := stage.permit(r, s)
	r.Settled.NeedsApproval, r.Settled.Asks = needsApproval, nil
	if err != nil {
		r.Settled.Decision = request.Refused
	}
	return nil, err
}

func (stage permitStage) permit(r *request.Request, s *fleet.Status) (needsApproval bool, err error) {
	switch {
	case r.Tool != nil:
		if needsApproval, err = r.View().Permit(s, r.Tool); err != nil {
			shown := fmt.Errorf("the tool %s is no longer available: %w", r.Name, err)
			return false, sdk.Tag(shown, failure.ErrUnknownTool, r.NotOffered(err))
		}
	case !s.Usable():
		err := failure.NotFound("its server was removed")
		return false, sdk.Tag(err, r.NotOffered(err))
	default:
		needsApproval = s.Catalog.NeedsApproval(r.Method)
	}
	if r.Allow == nil {
		return needsApproval, nil
	}
	if err := r.Allow(r.View().Policy(s)); err != nil {
		target := stage.guard.redactor(r).Excerpt(r.Target, 200)
		shown := fmt.Errorf("%s is not available: %w", target, err)
		return false, sdk.Tag(shown, failure.ErrNotFound, r.NotOffered(err))
	}
	return needsApproval, nil
}

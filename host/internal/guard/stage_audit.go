package guard

import (
	"fmt"

	"github.com/mooring/mooring/host/internal/failure"
	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/host/internal/request"
	"github.com/mooring/mooring/internal/state/audit"
)

// auditStage denies every request while the audit log cannot be written.
type auditStage struct{ log *audit.Log }

func (stage auditStage) Check(r *request.Request, _ *fleet.Status) (request.Wait, error) {
	if err := stage.log.Err(); err != nil {
		err = fmt.Errorf("%w, since calls cannot be recorded: %w", failure.ErrDenied, err)
		return nil, decide(r, request.Because(err, "", "the audit log could not be written"))
	}
	return nil, nil
}

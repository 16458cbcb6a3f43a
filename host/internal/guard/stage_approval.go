package guard

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/mooring/mooring/host/internal/catalog"
	"github.com/mooring/mooring/host/internal/failure"
	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/host/internal/request"
	"github.com/mooring/mooring/internal/state/audit"
	"github.com/mooring/mooring/sdk"
)

const defaultApprovalTimeout = 5 * time.Minute

// approvalStage waits for a person if the entry, a rule or a policy asks for one.
type approvalStage struct{ guard *Guard }

func (stage approvalStage) Check(r *request.Request, s *fleet.Status) (request.Wait, error) {
	settled := &r.Settled
	approved := settled.Decision == request.Approved || settled.Decision == request.ApprovedForRun
	if len(settled.Asks) > 0 || settled.NeedsApproval && !approved {
		return func(ctx context.Context) error { return stage.approve(ctx, r, s) }, nil
	}
	if settled.Decision == request.Refused {
		settled.Decision = request.Allowed
	}
	return nil, nil
}

// approve returns nil once a person has allowed the request. What they allowed for the run answers no objection.
// Nor does it cover a request that was already waiting, which the person may not have seen.
func (stage approvalStage) approve(ctx context.Context, r *request.Request, s *fleet.Status) error {
	settled, approvals := &r.Settled, r.Who.Run.Approvals
	settled.Decision, settled.History = request.Denied, nil // The history may change during the wait.
	key := request.Approval{Server: r.Server, Definition: string(definitionOf(r).Raw), Instance: s.Key()}
	key.BySelf = approvesOwn(r)
	if approver, approved := approvals.Approved.Get(key); approved && len(settled.Asks) == 0 {
		settled.Verdicts.Waive(approver, nil)
		settled.Decision = request.ApprovedForRun
		return nil
	}
	if r.Record != nil {
		r.Record.NoteAsking()
	}
	forRun, err := stage.guard.askPerson(ctx, r, settled.Asks)
	switch {
	case err != nil:
	case forRun && len(settled.Asks) == 0:
		approvals.Approved.Set(key, settled.Verdicts.Approver())
		settled.Decision = request.ApprovedForRun
	default:
		settled.Decision = request.Approved
	}
	return err
}

func definitionOf(r *request.Request) *catalog.Definition {
	return cmp.Or(r.Definition(), new(catalog.Definition))
}

// askPerson asks as the config in force says. It waives the objections, if the answer is yes.
func (g *Guard) askPerson(ctx context.Context, r *request.Request, asks []request.Objection) (forRun bool, _ error) {
	g = g.inForce()
	limit := cmp.Or(g.config().ApprovalTimeout, defaultApprovalTimeout)
	late := fmt.Errorf("nobody answered within %v (approval_timeout)", limit)
	if own := r.Who.Run.MaxApprovalWait; 0 < own && own < limit {
		limit, late = own, fmt.Errorf("nobody answered within %v, which is as long as this client waits", own)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limit, late)
	defer cancel()
	defer context.AfterFunc(g.Life, cancel)()
	if len(asks) > 0 {
		r.Settled.Verdicts.Note(asks[0].Rule)
	}
	bySelf := approvesOwn(r)
	approver, directions := g.approverOf(r, bySelf)
	if directions != "" && r.Who.Waiting != nil {
		r.Who.Waiting(fmt.Sprintf("The call to %s needs approval. %s.", r.Name, directions))
	}
	decision, err := approver.Approve(ctx, g.approvalOf(r, asks))
	if deadline, _ := ctx.Deadline(); err != nil && !time.Now().Before(deadline) {
		<-ctx.Done() // An approver in another process has the same deadline, and may notice it first.
	}
	who := g.Dialer.Redactor.Excerpt(cmp.Or(decision.By, "the program's own approver"), 200)
	switch isLate := errors.Is(context.Cause(ctx), late); {
	case isLate && directions != "":
		return false, notApproved(r, fmt.Errorf("%w. %s", late, directions), asks, late.Error())
	case isLate:
		return false, notApproved(r, late, asks, late.Error())
	case ctx.Err() != nil:
		return false, notApproved(r, context.Cause(ctx), asks, "it was cancelled before anybody answered")
	case err != nil:
		return false, notApproved(r, err, asks, who+" could not be asked")
	case !decision.Allow:
		reason := errors.New(cmp.Or(decision.Reason, "the approver gave no reason"))
		return false, notApproved(r, reason, asks, who+" did not give it")
	case bySelf && !approvesOwn(r):
		const lost = "the caller may no longer give it"
		return false, notApproved(r, errors.New("it needs approval, and "+lost), asks, lost)
	}
	r.Settled.Verdicts.Waive(who, asks)
	return decision.ForRun, nil
}

func (g *Guard) approvalOf(r *request.Request, asks []request.Objection) sdk.Approval {
	tool, redactor := definitionOf(r), g.redactor(r)
	return sdk.Approval{
		Caller:      r.Who.Name,
		Client:      r.Who.Client,
		Subject:     r.Who.Subject(),
		SubjectName: g.SubjectName(r.Who),
		Claims:      bytes.Clone(r.Who.Claims),
		Project:     r.View().Project(),
		Server:      r.Server,
		Tool:        r.Name,
		RemoteTool:  g.Dialer.Redactor.Named(tool.Name),
		Description: redactor.Named(tool.Description),
		Annotations: bytes.Clone(redactor.NamedJSON(tool.Annotations)),
		Arguments:   bytes.Clone(redactor.NamedJSON(r.Arguments)),
		Reason:      redactor.Named(explain(asks)),
		CallID:      r.ID,
	}
}

// notApproved takes the words for the record too, since an approver's own may quote the call.
func notApproved(r *request.Request, cause error, asks []request.Objection, recorded string) error {
	if len(asks) > 0 {
		cause = fmt.Errorf("%w. %s", cause, explain(asks))
	}
	err := fmt.Errorf("the call to %s was %w: %w", r.Name, failure.ErrDenied, cause)
	return request.Because(err, audit.ByApproval, "it needs approval, and %s", recorded)
}

func explain(asks []request.Objection) string {
	reasons := make([]string, len(asks))
	for i, o := range asks {
		reasons[i] = fmt.Sprintf("Approval is required by %s: %s", o.Source(), o.Reason)
	}
	return strings.Join(reasons, " ")
}

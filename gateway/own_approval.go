package gateway

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/async"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/sdk"
)

// An ApprovalPage is where a person who has signed in answers for a call of their own.
type ApprovalPage interface {
	// Take returns the person's decision on a call, if they have made one, and uses that decision up. Otherwise it has
	// the call wait on the page until ctx's deadline, and returns the address. Calls have the same key if a person
	// would be shown the same of them. Any replica may be asked about a key.
	Take(ctx context.Context, key string, call sdk.Approval) (_ *sdk.Decision, url string, _ error)
}

// pageInterval is how often a call looks for the answer that its person gives on the page.
const pageInterval = 500 * time.Millisecond

// An ownApprover asks the person at a remote client about their own call, in the first way that the client allows:
//
//   - by the client's form;
//   - on the page, which the client opens while the call waits;
//   - on the page, whose address the call fails with. The same call then runs when it is made again.
type ownApprover struct {
	asker *asker
	// page is nil if the person cannot sign in to one.
	page ApprovalPage
	// brought is nil unless the request has the answer to a question that another replica has asked.
	brought *broughtAnswer
}

// ownApprover returns nil if the client's person may not be asked, or cannot be.
func (f forwarder) ownApprover(a *asker) sdk.Approver {
	e := f.client.endpoint
	rights := e.rights.Load()
	if rights == nil || !rights.ApproveOwnCalls() || !a.can.Form && e.remote.approvalPage == nil {
		return nil
	}
	return &ownApprover{asker: a, page: e.remote.approvalPage, brought: f.brought}
}

func (o *ownApprover) Approve(ctx context.Context, call sdk.Approval) (sdk.Decision, error) {
	key := approvalKey(call)
	ask := func(ctx context.Context, e sdk.Elicitation) (sdk.Answer, error) {
		result, isBrought := o.brought.take(key)
		if isBrought {
			return answerIn(result), nil
		}
		q := o.asker.question(host.InputRequest{Elicitation: &e})
		q.approval = key
		result, err := o.asker.ask(ctx, q)
		return answerIn(result), err
	}
	person := cmp.Or(call.SubjectName, fmt.Sprintf("the holder of the token %q", call.Caller))
	if !o.asker.can.Form {
		return o.approveOnPage(ctx, key, call, person, ask)
	}
	decision, err := approveByForm(ctx, call, ask)
	decision.By = person + " in " + cmp.Or(call.Client, "the client")
	return decision, err
}

func (o *ownApprover) approveOnPage(
	ctx context.Context, key string, call sdk.Approval, person string, ask elicitFunc,
) (sdk.Decision, error) {
	for isOpen := false; ; isOpen = true {
		decision, url, err := o.page.Take(ctx, key, call)
		switch {
		case err != nil:
			return sdk.Decision{By: person}, err
		case decision != nil:
			return *decision, nil
		case !o.asker.can.URL:
			o.asker.approvalURL.Store(&url)
			const reason = "it needs the user's approval first"
			return sdk.Decision{Reason: reason, By: person + ", who was sent a link,"}, nil
		case isOpen:
			err = async.Sleep(ctx, pageInterval)
		default:
			var answer sdk.Answer
			message := fmt.Sprintf("Mooring: the call to %s needs your approval, on your account page.", call.Tool)
			answer, err = ask(ctx, sdk.Elicitation{Message: message, URL: url})
			if err == nil && answer.Action != sdk.Accept {
				return sdk.Decision{Reason: "the person did not open the page to approve it", By: person}, nil
			}
		}
		if err != nil {
			return sdk.Decision{By: person}, err
		}
	}
}

// withApprovalLink adds the address at which the person can approve a call that has failed for want of that. The
// address cannot be in the host's own error, where it would be masked like a credential.
func (a *asker) withApprovalLink(err error) error {
	url := a.approvalURL.Load()
	if url == nil || !errors.Is(err, host.ErrDenied) {
		return err
	}
	const advice = "Give the user this link. Once they have allowed the call there, " +
		"make it again with the same arguments."
	return fmt.Errorf("%w\n%s\n%s", err, advice, *url)
}

// approvalKey is the same for two calls only if an approval of one is an approval of the other.
func approvalKey(call sdk.Approval) string {
	sum := sha256.New()
	texts := [...]string{call.Subject, call.Server, call.Tool, call.RemoteTool, call.Description, call.Reason}
	for _, text := range texts {
		sum.Write(rawjson.Quote(text))
	}
	for _, value := range [...][]byte{call.Annotations, call.Arguments} {
		if sum.Write([]byte{0}); len(value) > 0 {
			rawjson.WriteCanonical(sum, value)
		}
	}
	return hex.EncodeToString(sum.Sum(nil))
}

package account

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/mooring/mooring/internal/secret/seal"
	"github.com/mooring/mooring/sdk"
)

const (
	// A person's calls are in one record, and the oldest make room when it has more than either limit.
	maxApprovals, maxApprovalBytes = 32, 1 << 20
	// longestApprovalWait bounds approval_timeout, and decisionLifetime is how long a decision waits for its call.
	longestApprovalWait, decisionLifetime = time.Hour, 10 * time.Minute

	approvalPurpose = "approval"
)

// An approval is a call that its own person has been asked about. It waits, then has a decision, and then is used.
type approval struct {
	// ID is in its link. Key is the same for each call that it would cover.
	ID  string `json:"id"`
	Key string `json:"key"`

	Tool      string          `json:"tool"`
	Server    string          `json:"server"`
	Client    string          `json:"client"`
	Reason    string          `json:"reason"`
	Arguments json.RawMessage `json:"arguments"`

	// Expires is the end of the wait for a decision, and then of the wait for the call.
	Expires time.Time `json:"expires"`
	// By is empty until there is a decision.
	By      string `json:"by"`
	Allowed bool   `json:"allowed"`
	Used    bool   `json:"used"`
}

// approvals has a list for each subject, oldest first.
var approvals = records[[]approval]{"approvals 1", longestApprovalWait + decisionLifetime}

// isOpen reports whether a person's answer or a call could still change it.
func (a approval) isOpen() bool { return !a.Used && time.Now().Before(a.Expires) }

func (a approval) isWaiting() bool { return a.isOpen() && a.By == "" }

// An approvalLink is given to a person's agent. It opens only in a browser that signs in as that person.
type approvalLink struct {
	ID      string `json:"i"`
	Subject string `json:"p"`
}

// Approvals are the calls that wait on the page. They are a [gateway.ApprovalPage].
type Approvals struct{ page *Page }

// ApprovalsOn returns those of a page.
func ApprovalsOn(p *Page) Approvals { return Approvals{p} }

var errApprovalsAway = errors.New("it needs the user's approval, and the account page cannot take that now; try again")

// Take writes to the store only to add a call or to use a decision, since a call that waits asks often.
func (all Approvals) Take(ctx context.Context, key string, call sdk.Approval) (*sdk.Decision, string, error) {
	if len(call.Arguments) > maxApprovalBytes/2 {
		const text = "it needs approval, and its arguments are more than the %d KiB that the account page shows"
		return nil, "", fmt.Errorf(text, maxApprovalBytes/2>>10)
	}
	covers := func(a approval) bool { return a.Key == key && a.isOpen() }
	found, err := all.find(ctx, call.Subject, covers)
	if err == nil && !found.isWaiting() {
		err = all.change(ctx, call.Subject, func(list []approval) []approval {
			i := slices.IndexFunc(list, covers)
			if i < 0 {
				found = newApproval(ctx, key, call)
				return withRoom(append(list, found))
			}
			found, list[i].Used = list[i], list[i].By != ""
			return list
		})
	}
	switch {
	case err != nil:
		all.page.warn("a call could not wait on the account page", err)
		return nil, "", errApprovalsAway
	case found.By == "":
		return nil, all.page.site.url + all.pathOf(call.Subject, found.ID), nil
	case found.Allowed:
		return &sdk.Decision{Allow: true, By: found.By}, "", nil
	}
	return &sdk.Decision{Reason: "the user denied it on their account page", By: found.By}, "", nil
}

func newApproval(ctx context.Context, key string, call sdk.Approval) approval {
	a := approval{
		ID: rand.Text(), Key: key, Expires: time.Now().Add(longestApprovalWait),
		Tool: call.Tool, Server: call.Server, Client: call.Client, Reason: call.Reason, Arguments: call.Arguments,
	}
	if deadline, has := ctx.Deadline(); has && deadline.Before(a.Expires) {
		a.Expires = deadline
	}
	return a
}

// withRoom drops the oldest approvals until the list is within its limits, first those that are over.
func withRoom(list []approval) []approval {
	size := 0
	for _, a := range list {
		size += len(a.Arguments)
	}
	for len(list) > maxApprovals || size > maxApprovalBytes {
		oldest := max(slices.IndexFunc(list, func(a approval) bool { return !a.isOpen() }), 0)
		size -= len(list[oldest].Arguments)
		list = slices.Delete(list, oldest, oldest+1)
	}
	return list
}

func (all Approvals) pathOf(subject, id string) string {
	sealed := seal.ToText(all.page.site.key, []byte(approvalPurpose), approvalLink{id, subject})
	return Path + "/approve/" + url.PathEscape(sealed)
}

// find returns the zero value if the person has none that matches.
func (all Approvals) find(ctx context.Context, subject string, matches func(approval) bool) (approval, error) {
	list, err := approvals.get(ctx, all.page.Store, subject)
	if list != nil {
		if i := slices.IndexFunc(*list, matches); i >= 0 {
			return (*list)[i], nil
		}
	}
	return approval{}, err
}

func (all Approvals) change(ctx context.Context, subject string, edit func([]approval) []approval) error {
	return approvals.update(ctx, all.page.Store, subject, func(old *[]approval) *[]approval {
		if old == nil {
			return new(edit(nil))
		}
		return new(edit(*old))
	})
}

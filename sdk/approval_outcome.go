package sdk

import "context"

// A Settler is an [Approver] that tells the person what became of each question. Only the host knows that,
// since a question may be cancelled, or answered somewhere else, while the person's answer is on its way.
type Settler interface {
	// Settle is called for each question that has a QuestionID, once the host has stopped waiting for its answer.
	// The Approve or Elicit of a question that was withdrawn may not have returned yet. The call waits for Settle,
	// so return quickly.
	Settle(ctx context.Context, outcome Outcome)
}

// Outcome is what became of a question.
type Outcome struct {
	QuestionID string
	Ending     Ending
	// Taken means that the answer which counted was this approver's.
	Taken bool
	// Summary is the ending in a sentence for the person. Show it as text.
	Summary string
}

// Ending is the way in which a question has ended. Later releases may add others.
type Ending string

// The first three endings are those of a call that was answered, and the next two those of a server's question.
const (
	Allowed       Ending = "allowed"
	AllowedForRun Ending = "allowed_for_run"
	Denied        Ending = "denied"
	Accepted      Ending = "accepted"
	Declined      Ending = "declined"
	// Cancelled means that the caller no longer wants an answer, or that the person has cancelled a server's question.
	Cancelled Ending = "cancelled"
	Expired   Ending = "expired"
	// Failed means that nobody could be asked, or that an answer did not fit its form.
	Failed Ending = "failed"
)

// A PageLinker is an [Approver] whose questions are on a page.
type PageLinker interface {
	// Link returns an address that leads there. The host gives it only to the operator.
	Link(ctx context.Context) (url string, _ error)
}

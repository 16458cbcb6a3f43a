package approvalweb

import (
	"crypto/sha256"
	"slices"
	"sync"
	"time"

	"github.com/mooring/mooring/sdk"
)

const (
	// maxEnded is how many outcomes are kept for the tabs that have not yet asked for them.
	maxEnded = 200
	// outcomeWait is how long the host has to say what became of a question.
	outcomeWait = 3 * time.Second
)

// A board has the questions that have no outcome yet, and the latest outcomes. Both are in the order of their arrival.
type board struct {
	mu      sync.Mutex
	waiting []*question
	ended   []ended
	added   int
}

// ended is what is kept of a question.
type ended struct {
	sdk.Outcome
	// answer is the digest of the answer that the page has handed over, if it has.
	answer digest
}

type digest = [sha256.Size]byte

func (b *board) add(q *question) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.added++
	q.Number, b.waiting = b.added, append(b.waiting, q)
}

// remove takes off a question that nobody has seen.
func (b *board) remove(q *question) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.waiting = slices.DeleteFunc(b.waiting, func(other *question) bool { return other == q })
}

// awaitOutcome gives a question an outcome with this summary, unless the host gives it one soon. It does not wait.
func (b *board) awaitOutcome(q *question, summary string) {
	wait := outcomeWait
	if !q.getsOutcome {
		wait = 0
	}
	time.AfterFunc(wait, func() { b.settle(sdk.Outcome{QuestionID: q.ID, Taken: q.isAnswered(), Summary: summary}) })
}

// settle returns once a tab that has answered the question has been sent the outcome,
// since a command's host stops this process as soon as its call is over.
func (b *board) settle(outcome sdk.Outcome) {
	if q := b.end(outcome); q != nil {
		close(q.settled)
		q.reporting.Lock()
		defer q.reporting.Unlock()
	}
}

// end returns nil if no such question is waiting.
func (b *board) end(outcome sdk.Outcome) *question {
	b.mu.Lock()
	defer b.mu.Unlock()
	i := slices.IndexFunc(b.waiting, func(q *question) bool { return q.ID == outcome.QuestionID })
	if i < 0 {
		return nil
	}
	q, e := b.waiting[i], ended{Outcome: outcome}
	if answer := q.answer.Load(); answer != nil {
		e.answer = *answer
	}
	b.waiting = slices.Delete(b.waiting, i, i+1)
	b.ended = append(b.ended[max(len(b.ended)-maxEnded+1, 0):], e)
	return q
}

func (b *board) all() ([]*question, []ended) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.waiting), slices.Clone(b.ended)
}

// find returns nil unless the question is waiting.
func (b *board) find(id string) *question {
	waiting, _ := b.all()
	if i := slices.IndexFunc(waiting, func(q *question) bool { return q.ID == id }); i >= 0 {
		return waiting[i]
	}
	return nil
}

// outcomeOf takes a question that is not waiting.
func (b *board) outcomeOf(id string) ended {
	_, all := b.all()
	if i := slices.IndexFunc(all, func(e ended) bool { return e.QuestionID == id }); i >= 0 {
		return all[i]
	}
	return ended{Outcome: sdk.Outcome{QuestionID: id, Summary: "It is no longer waiting."}}
}

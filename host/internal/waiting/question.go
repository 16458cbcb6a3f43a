package waiting

import (
	"cmp"
	"context"
	"crypto/rand"
	"sync"
	"time"

	"github.com/mooring/mooring/host/internal/input"
	"github.com/mooring/mooring/sdk"
)

// settleTimeout is how long a call waits for the views to take the news of its question.
const settleTimeout = 2 * time.Second

// Approve puts a call on the list until it is answered.
func (l *List) Approve(ctx context.Context, plugin Plugin, call sdk.Approval) (sdk.Decision, error) {
	call.QuestionID = rand.Text()
	q := &question{id: call.QuestionID, plugin: &pluginView{plugin: plugin}}
	q.put = func(ctx context.Context, view View) (r reply) {
		r.decision, r.err = view.Approve(ctx, call)
		r.ending, r.summary = endingOfCall(call, r.decision)
		return r
	}
	r := q.ask(ctx, l)
	return r.decision, r.err
}

// Elicit puts a server's question on the list until it is answered.
func (l *List) Elicit(ctx context.Context, plugin Plugin, e sdk.Elicitation) (sdk.Answer, error) {
	e.QuestionID = rand.Text()
	q := &question{id: e.QuestionID, plugin: &pluginView{plugin: plugin}}
	q.put = func(ctx context.Context, view View) (r reply) {
		r.answer, r.err = view.Elicit(ctx, e)
		r.ending, r.summary = endingOfElicitation(r.answer, input.Check(ctx, r.answer))
		return r
	}
	r := q.ask(ctx, l)
	return r.answer, r.err
}

// A question is used by the goroutine that asks it. Each view is waited for on a goroutine of its own.
type question struct {
	id     string
	put    func(context.Context, View) reply
	plugin *pluginView

	// seats has an entry for each attendant that has been shown the question, and for the plugin under the key nil.
	seats   map[*attendant]*seat
	replies chan reply
	showing sync.WaitGroup
}

// A seat is one view's part in a question.
type seat struct {
	view View
	// err is why the view no longer shows the question.
	err error
	// links is that of the audience when the view was last shown the question.
	links int
}

// A reply is what a view has returned. Without a seat, it is the list's own.
type reply struct {
	from     *seat
	decision sdk.Decision
	answer   sdk.Answer
	err      error
	ending   sdk.Ending
	summary  string
}

func (q *question) ask(ctx context.Context, l *List) reply {
	q.seats, q.replies = map[*attendant]*seat{}, make(chan reply)
	asking, withdraw := context.WithCancel(ctx)
	r := q.await(asking, l)
	withdraw()
	q.showing.Wait()
	q.settle(ctx, r)
	return r
}

// await returns the first answer, or else why there is none.
func (q *question) await(ctx context.Context, l *List) reply {
	var failure reply
	for {
		now := l.audience()
		if q.showTo(ctx, now); !q.isShown() {
			return unanswerable(failure)
		}
		select {
		case <-now.changed:
		case <-ctx.Done():
			return unanswered(ctx)
		case r := <-q.replies:
			if isOver(ctx) {
				return unanswered(ctx)
			} else if r.err == nil {
				return r
			}
			r.from.err, failure = r.err, r
		}
	}
}

// isOver also waits out a deadline that has passed, since a plugin has the same one and may notice it first.
func isOver(ctx context.Context) bool {
	if deadline, has := ctx.Deadline(); has && !time.Now().Before(deadline) {
		<-ctx.Done()
	}
	return ctx.Err() != nil
}

// showTo shows the question to each view that should have it and does not.
func (q *question) showTo(ctx context.Context, now audience) {
	role, atPlugin := q.plugin.plugin.role(), q.seats[nil]
	isFirst := len(q.seats) == 0 && (role != lastResort || len(now.attendants) == 0)
	isRetry := atPlugin != nil && atPlugin.err != nil && atPlugin.links < now.links
	if isFirst || isRetry {
		atPlugin = &seat{view: q.plugin, links: now.links}
		q.seats[nil] = atPlugin
		q.show(ctx, ctx, atPlugin)
	}
	if role == soleAuthority && atPlugin.err == nil {
		return
	}
	for _, a := range now.attendants {
		if q.seats[a] == nil {
			q.seats[a] = &seat{view: a.view}
			q.show(ctx, a.present, q.seats[a])
		}
	}
}

func (q *question) show(ctx, present context.Context, at *seat) {
	q.showing.Go(func() {
		whilePresent, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(present, cancel)()
		r := q.put(whilePresent, at.view)
		r.from = at
		select {
		case q.replies <- r:
		case <-ctx.Done():
		}
	})
}

func (q *question) isShown() bool {
	for _, s := range q.seats {
		if s.err == nil {
			return true
		}
	}
	return false
}

func (q *question) settle(ctx context.Context, r reply) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), settleTimeout)
	defer cancel()
	var telling sync.WaitGroup
	defer telling.Wait()
	for _, s := range q.seats {
		outcome := sdk.Outcome{QuestionID: q.id, Ending: r.ending, Taken: s == r.from, Summary: r.summary}
		if r.from != nil && !outcome.Taken {
			outcome.Summary += " The answer came from " + cmp.Or(r.decision.By, "somewhere else") + "."
		}
		if settler, ok := s.view.(sdk.Settler); ok {
			telling.Go(func() { settler.Settle(ctx, outcome) })
		}
	}
}

package serve

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
	"github.com/mooring/mooring/cmd/mooring/internal/control"
	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/async"
	"github.com/mooring/mooring/internal/text/printable"
	"github.com/mooring/mooring/sdk"
)

// A promptQueue puts the questions of all workers to the terminal, one at a time. It says what became of
// each question before it shows the next.
type promptQueue struct {
	env     *command.Env
	tty     host.Person
	prompts *async.Queue[*prompt]
	// open counts the prompts that have no outcome yet.
	open atomic.Int64
	// printing is held while a line of JSON is written.
	printing sync.Mutex
}

// A prompt is a waiting question. Its outcome is set before settled ends.
type prompt struct {
	question control.Waiting
	settled  context.Context
	settle   context.CancelFunc
	outcome  sdk.Outcome
}

func newPromptQueue(env *command.Env, tty host.Person) *promptQueue {
	return &promptQueue{env: env, tty: tty, prompts: async.NewQueue[*prompt]()}
}

// run returns when ctx ends.
func (q *promptQueue) run(ctx context.Context) {
	q.prompts.Drain(ctx, func(p *prompt) {
		if p.settled.Err() == nil {
			if others := q.open.Load() - 1; others > 0 {
				q.env.Stderr.Note("%d more waiting after this one", others)
			}
			p.question.Ask(p.settled, q.tty)
		}
		if <-p.settled.Done(); ctx.Err() == nil {
			q.env.Stderr.Note("%s: %s", printable.Line(p.title(), 200), printable.Line(p.outcome.Summary, 500))
		}
	})
}

func (p *prompt) title() string {
	if call := p.question.Call(); call != nil {
		return call.Tool
	}
	return "The question from " + p.question.Server()
}

// attend takes a worker's questions for as long as that process lasts.
func (q *promptQueue) attend(ctx context.Context, worker control.Client) {
	from := &workerPrompts{ctx: ctx, queue: q, byID: map[string]*prompt{}}
	worker.Attendant = from
	_, _ = worker.Do(ctx, control.Request{Op: control.StandBy}) // It ends only by losing its connection.
	if ctx.Err() != nil {
		return
	}
	for id := range from.byID {
		const summary = "The connection to its mooring serve was lost."
		from.Settled(sdk.Outcome{QuestionID: id, Ending: sdk.Failed, Summary: summary})
	}
}

// printJSON prints a line for a call, with --json.
func (q *promptQueue) printJSON(call *sdk.Approval, o sdk.Outcome) {
	if call == nil || !q.env.JSON {
		return
	}
	q.printing.Lock()
	defer q.printing.Unlock()
	forRun := o.Ending == sdk.AllowedForRun
	_ = show.JSON(q.env.Stdout, struct {
		Tool         string     `json:"tool"`
		Client       string     `json:"client"`
		Allowed      bool       `json:"allowed"`
		ForRun       bool       `json:"for_run"`
		Outcome      sdk.Ending `json:"outcome"`
		AnsweredHere bool       `json:"answered_here"`
	}{call.Tool, call.Client, forRun || o.Ending == sdk.Allowed, forRun, o.Ending, o.Taken})
}

// workerPrompts are the open prompts of one worker. They are a [control.Attendant].
type workerPrompts struct {
	ctx   context.Context
	queue *promptQueue
	byID  map[string]*prompt
}

func (w *workerPrompts) Joined(p control.Process) {
	w.queue.env.Stderr.Note("Answering for process %d", p.PID)
}

func (w *workerPrompts) Asked(question control.Waiting) {
	p := &prompt{question: question}
	p.settled, p.settle = context.WithCancel(w.ctx)
	w.byID[question.ID()] = p
	w.queue.open.Add(1)
	w.queue.prompts.Push(p)
}

func (w *workerPrompts) Settled(o sdk.Outcome) {
	if p := w.byID[o.QuestionID]; p != nil {
		delete(w.byID, o.QuestionID)
		w.queue.open.Add(-1)
		w.queue.printJSON(p.question.Call(), o)
		p.outcome = o
		p.settle()
	}
}

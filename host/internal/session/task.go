package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/host/internal/clock"
	"github.com/mooring/mooring/internal/mcp/jsonrpc"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/rawjson"
)

const (
	// A server's interval between polls is held between the first two, and is the third if it gives none.
	leastPollInterval, longestPollInterval, defaultPollInterval = 50 * time.Millisecond, time.Minute, time.Second
	// maxTaskQuestions bounds what one task may ask in all.
	maxTaskQuestions = 256
)

// Task is what a server last said of one.
type Task struct {
	Status, Message string
	// TTL is zero if it has no limit.
	TTL, PollInterval time.Duration
}

// A task is one that a call waits for.
type task struct {
	// request stands for the call, to which the task's questions, progress and log messages go.
	request  *request
	requests *requests
	taskID   string
	// poll is the model of the requests about it.
	poll Request
	// wake has it polled at once. outcome, of request, ends the wait.
	wake chan struct{}
	// work counts the goroutines that answer its questions or fetch its result.
	work sync.WaitGroup

	last Task
	// asked has what withdraws each question, by its key.
	asked    map[string]context.CancelFunc
	fetching bool
}

func taskParams(ttl time.Duration) []byte {
	if ttl <= 0 {
		return []byte("{}")
	}
	return fmt.Appendf(nil, `{"ttl":%d}`, ttl.Milliseconds())
}

func requiresTasks(err error) bool {
	refusal, ok := errors.AsType[*jsonrpc.Error](err)
	if !ok || refusal.Code != mcp.CodeMissingRequiredClientCapabilities {
		return false
	}
	required, _ := rawjson.ParseObject(rawjson.Find(refusal.Data, "requiredCapabilities"))
	return protocol.HasExtension(required, protocol.Tasks)
}

// RunsTasks reports whether the server may make a task of a tool's call. support is what the tool says.
func (s *Session) RunsTasks(support string) bool {
	n := s.conn.negotiated.Load()
	if n.modern() {
		return protocol.HasExtension(n.capabilities, protocol.Tasks)
	}
	return support != "" && protocol.HasLegacyTasks(n.capabilities)
}

// awaitTask returns the result of the task that created describes, or created itself if it describes none.
func (rs *requests) awaitTask(ctx context.Context, caller Caller, req Request, created Result) (Result, error) {
	state := created.Fields.Object("task")
	if rs.conn.modern() {
		if state = created.Fields; state.String("resultType") != "task" {
			return created, nil
		}
	} else if state == nil {
		return created, nil
	}
	if caller.Task != nil { // It is for the caller to give up.
		defer clock.Pause(ctx)()
	}
	ctx, cancel := context.WithCancel(ctx)
	t := &task{
		request:  &request{ctx: ctx, caller: caller, id: created.id, outcome: make(chan outcome, 1)},
		requests: rs,
		taskID:   state.String("taskId"),
		poll:     Request{Capabilities: req.Capabilities, AsTask: true, Restartable: req.Restartable},
		wake:     make(chan struct{}, 1),
		asked:    map[string]context.CancelFunc{},
	}
	defer t.work.Wait()
	defer cancel()
	if caller.Progress != nil {
		t.request.progress = make(chan Progress, 32)
	}
	if !rs.ledger.addTask(t) {
		return Result{}, oddResponse("the server made a task with no id, or with that of another")
	}
	defer rs.ledger.removeTask(t)
	result, err := t.follow(ctx, state)
	if err != nil && !t.over() {
		rs.conn.spawn(t.cancel)
	}
	return result, err
}

func (t *task) over() bool {
	return slices.Contains([]string{protocol.TaskCompleted, protocol.TaskFailed, protocol.TaskCancelled}, t.last.Status)
}

// send makes a request about the task.
func (t *task) send(ctx context.Context, method string, more ...rawjson.Member) (Result, error) {
	req := t.poll
	req.Method, req.Params = method, append(rawjson.Object{{Key: "taskId", Value: rawjson.Quote(t.taskID)}}, more...)
	caller := t.request.caller
	caller.Progress, caller.Sending, caller.Suspend = nil, nil, nil
	if method != protocol.TaskResult { // That one lasts as long as the task.
		var cancel context.CancelFunc
		ctx, cancel = clock.WithTimeout(ctx, t.requests.conn.timeout())
		defer cancel()
	}
	return t.requests.exchange(ctx, caller, req)
}

func (t *task) cancel() {
	if _, err := t.send(t.requests.conn.ctx, protocol.CancelTask); err != nil {
		t.requests.conn.opts.Log.Debug("a task was not cancelled", "error", err)
	}
}

package gateway

import (
	"context"
	"errors"
	"slices"

	"github.com/mooring/mooring/internal/mcp/jsonrpc"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/rawjson"
)

// A taskMethod answers a request about one task.
type taskMethod func(context.Context, *client, *request, *task) (rawjson.Object, *jsonrpc.Error)

// onTask returns the method that calls respond with the task that a request names.
func onTask(respond taskMethod) respondFunc {
	return func(ctx context.Context, c *client, r *request) (result, *jsonrpc.Error) {
		if r.modern && !r.can.Tasks {
			return result{}, missingTasks.refusal(missingTasks.reason)
		}
		t := c.endpoint.held.task(r.Fields.String("taskId"))
		if t == nil || t.isModern() != r.modern {
			const text = "this client has no such task; it may have expired, or be at another replica"
			return result{}, failf(jsonrpc.CodeInvalidParams, text)
		}
		fields, err := respond(ctx, c, r, t)
		return result{fields: fields}, err
	}
}

func getTask(ctx context.Context, c *client, r *request, t *task) (rawjson.Object, *jsonrpc.Error) {
	if err := c.endpoint.awaitRoom(ctx); err != nil {
		return nil, busy(err)
	}
	t.mu.Lock()
	state, final, result, failure := t.state(), t.final, t.result, t.failure
	var questions []keyedQuestion
	for _, q := range t.open {
		questions = append(questions, keyedQuestion{q.key, q.question})
	}
	t.mu.Unlock()

	switch {
	case !r.modern:
	case final == protocol.TaskCompleted:
		state = state.With("result", result.With("resultType", rawjson.Quote("complete")).Bytes())
	case final == protocol.TaskFailed:
		state = state.With("error", jsonrpc.ErrorFields(failure).Bytes())
	case final == "" && questions != nil:
		state = state.With("inputRequests", inputRequests(questions))
	}
	return state, nil
}

// updateTask ignores a response to anything but an open question.
func updateTask(_ context.Context, _ *client, r *request, t *task) (rawjson.Object, *jsonrpc.Error) {
	responses := map[string]rawjson.Object{}
	for _, m := range r.Fields.Object("inputResponses") {
		responses[m.Key], _ = rawjson.ParseObject(m.Value)
	}
	t.update(func() {
		t.open = slices.DeleteFunc(t.open, func(q taskQuestion) bool {
			result := responses[q.key]
			if result != nil {
				q.answer <- answer{result: result}
			}
			return result != nil
		})
	})
	return nil, nil
}

func cancelTask(_ context.Context, _ *client, r *request, t *task) (rawjson.Object, *jsonrpc.Error) {
	t.mu.Lock()
	final := t.final
	t.mu.Unlock()
	t.cancel("the client cancelled it")
	switch {
	case r.modern:
		return nil, nil
	case final != "":
		return nil, failf(jsonrpc.CodeInvalidParams, "the task is already %s", final)
	}
	return t.describe(), nil
}

// taskResult waits for a task's outcome, and meanwhile puts its questions to the legacy client.
func taskResult(ctx context.Context, c *client, r *request, t *task) (rawjson.Object, *jsonrpc.Error) {
	if err := c.endpoint.awaitRoom(ctx); err != nil {
		return nil, busy(err)
	}
	for {
		t.mu.Lock()
		open, changed, final, result, failure := t.open, t.changed, t.final, t.result, t.failure
		t.open, t.sent = nil, append(t.sent, open...)
		t.mu.Unlock()
		if final != "" {
			return t.related(result), failure
		}
		for _, q := range open {
			go putDuring(ctx, c, r, t, q)
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, failf(jsonrpc.CodeInternalError, "the wait for the task was cancelled")
		}
	}
}

// putDuring asks a legacy client. If r ends before the client answers, the question waits for the next request.
func putDuring(ctx context.Context, c *client, r *request, t *task, q taskQuestion) {
	asking, cancel := context.WithCancel(q.ctx)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	result, err := c.ask(asking, r.reply.send, question{method: q.method, params: t.related(q.params)})
	if !errors.Is(err, context.Canceled) || q.ctx.Err() != nil {
		q.answer <- answer{result, err}
		return
	}
	t.update(func() {
		t.sent = slices.DeleteFunc(t.sent, func(sent taskQuestion) bool { return sent.key == q.key })
		t.open = append(t.open, q)
	})
}

// listTasks has one page, since a client has few tasks.
func listTasks(_ context.Context, c *client, _ *request) (result, *jsonrpc.Error) {
	var states [][]byte
	for _, t := range c.endpoint.held.tasksOf(c) {
		states = append(states, t.describe().Bytes())
	}
	return result{fields: rawjson.Object{{Key: "tasks", Value: rawjson.Array(states)}}}, nil
}

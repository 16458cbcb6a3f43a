// Package relay carries an agent's MCP stream to a worker, a line at a time, and on
// to the next worker when that one goes. The agent sees one unbroken server.
package relay

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mooring/mooring/internal/async"
	"github.com/mooring/mooring/internal/mcp/jsonrpc"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/sdk/lines"
)

// maxMessageBytes is the gateway's limit on what a client sends.
const maxMessageBytes = 64 << 20

// A Worker is a stream to a gateway. Close must end a Read or a Write that is waiting.
type Worker interface {
	io.ReadWriteCloser
	// CloseWrite ends the gateway's input.
	CloseWrite() error
}

// Options say what a relay connects.
type Options struct {
	// Agent may still be in a Read or a Write when Run returns.
	Agent io.ReadWriter
	// Next returns the worker that takes over from one that has gone. Its error ends the relay.
	Next func(context.Context) (Worker, error)
	// Drain is how long calls may go on once the context has ended.
	Drain time.Duration
}

type relay struct {
	conversation *conversation
	// idle has the link to the worker while that can take a line. The goroutine that reads from the agent takes the link
	// for each line and writes that itself, since handing a line to another goroutine would wake another thread.
	idle    chan *link
	toAgent *lineWriter
	// left means that the agent has asked for the end, so no worker is to follow.
	left atomic.Bool
}

// A link is the way to one worker.
type link struct {
	worker Worker
	out    *lineWriter
	// spent is closed in place of giving back a link that takes no more lines.
	spent chan struct{}
}

// Run returns when the agent has left, or ctx has ended and the calls have drained.
// It closes each worker.
func Run(ctx context.Context, worker Worker, opts Options) error {
	r := &relay{conversation: newConversation(), idle: make(chan *link, 1), toAgent: newLineWriter(opts.Agent)}
	running, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(opts.Drain, abort) })()
	go r.readAgent(running, opts.Agent)
	for {
		// An agent that does not read cannot keep the relay past the drain.
		goOn, _ := async.Interruptibly(running, func() (bool, error) { return r.serve(ctx, worker), nil })
		if !goOn {
			_ = worker.Close()
			return nil
		}
		next, err := opts.Next(ctx)
		if err != nil {
			return err
		}
		worker = next
	}
}

// readAgent holds one line at most, so an agent waits while there is no worker.
func (r *relay) readAgent(ctx context.Context, agent io.Reader) {
	for in := lines.NewReader(agent, maxMessageBytes); ctx.Err() == nil; {
		line, err := in.Next()
		if len(line.Text) > 0 {
			r.withLink(ctx, func(l *link) error { return r.forward(line, l.out) })
		}
		if err != nil {
			r.withLink(ctx, func(*link) error {
				r.left.Store(true)
				return io.EOF
			})
			return
		}
	}
}

// withLink waits for a worker, unless ctx ends.
func (r *relay) withLink(ctx context.Context, use func(*link) error) {
	select {
	case l := <-r.idle:
		r.giveBack(l, use(l))
	case <-ctx.Done():
	}
}

// giveBack ends the worker's input if the link's use has failed. What the worker has already said is still read.
func (r *relay) giveBack(l *link, failure error) {
	if failure == nil {
		r.idle <- l
		return
	}
	_ = l.worker.CloseWrite()
	close(l.spent)
}

// serve relays until the worker's stream ends, and reports whether another is wanted.
func (r *relay) serve(ctx context.Context, worker Worker) bool {
	l, replay := &link{worker, newLineWriter(worker), make(chan struct{})}, r.conversation.replay()
	serving, end := context.WithCancel(ctx)
	var sending sync.WaitGroup
	sending.Go(func() {
		r.giveBack(l, l.out.write(replay...))
		if <-serving.Done(); ctx.Err() != nil {
			_ = l.out.write(jsonrpc.Request(nil, protocol.Drain, nil)) // That fails only if the worker is ending anyway.
		}
	})
	err := r.sendToAgent(ctx, worker)
	end()
	_ = worker.Close()
	sending.Wait()
	select { // No line is on its way after this.
	case <-r.idle:
	case <-l.spent:
	}
	if err != nil || r.ending(ctx) {
		return false
	}
	return r.toAgent.write(r.conversation.workerGone()...) == nil
}

func (r *relay) ending(ctx context.Context) bool { return r.left.Load() || ctx.Err() != nil }

// sendToAgent fails only if the agent cannot be written to.
func (r *relay) sendToAgent(ctx context.Context, worker Worker) error {
	in := lines.NewReader(worker, math.MaxInt) // The worker has applied each server's own limit.
	for {
		line, err := in.Next()
		if err != nil {
			return nil // A line without its ending is dropped.
		}
		if frame := r.conversation.fromWorker(line.Text, r.ending(ctx)); frame != nil {
			if err := r.toAgent.write(frame); err != nil {
				return err
			}
		}
	}
}

func (r *relay) forward(line lines.Line, worker *lineWriter) error {
	if line.Cut() {
		message := fmt.Sprintf("the message is longer than %d bytes", maxMessageBytes)
		id := jsonrpc.Salvage(line.Text, line.Tail).ID
		return r.toAgent.write(refusal(id, message))
	}
	if batch, err := rawjson.ParseArray(line.Text); err == nil && r.conversation.takesBatchOf(len(batch)) {
		return r.forwardBatch(batch, worker)
	}
	m, err := jsonrpc.Parse(line.Text)
	if err != nil { // The worker says what is wrong with it.
		return worker.write(line.Text)
	}
	if m.Method == protocol.Drain {
		r.left.Store(true)
	}
	if response := r.conversation.fromAgent(m, line.Text); response != nil {
		return r.toAgent.write(response)
	}
	return worker.write(line.Text)
}

// forwardBatch leaves out the requests that no worker is to get.
func (r *relay) forwardBatch(batch [][]byte, worker *lineWriter) error {
	var refusals [][]byte
	batch = slices.DeleteFunc(batch, func(message []byte) bool {
		m, err := jsonrpc.Parse(message)
		if err != nil {
			return false
		}
		response := r.conversation.fromAgent(m, bytes.Clone(message))
		if response != nil {
			refusals = append(refusals, response)
		}
		return response != nil
	})
	if err := r.toAgent.write(refusals...); err != nil || len(batch) == 0 {
		return err
	}
	return worker.write(rawjson.Array(batch))
}

// A lineWriter may be used concurrently.
type lineWriter struct {
	mu  sync.Mutex
	out *bufio.Writer
}

func newLineWriter(w io.Writer) *lineWriter { return &lineWriter{out: bufio.NewWriter(w)} }

func (w *lineWriter) write(frames ...[]byte) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, frame := range frames {
		_, _ = w.out.Write(frame) // Flush reports a failure.
		_ = w.out.WriteByte('\n')
	}
	return w.out.Flush()
}

package wire

import (
	"os"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/mooring/mooring/sdk"
)

// batchBytes is about as much as leaves the backlog for one write. Until then a frame can be withdrawn.
const batchBytes = 16 << 10

// A line is a frame on its way into a pipe.
type line struct {
	exchange  uint64
	payload   []byte
	isRequest bool
}

// A pipeWriter writes frames in order, each whole and on a line of its own, and never makes a sender wait.
// A lone frame is written by its sender. Frames that arrive together leave in one write, which spares the server a
// wake-up for each. Its methods may be called concurrently.
type pipeWriter struct {
	file *os.File
	raw  syscall.RawConn
	// unsent is told of a frame of which the server has got nothing, and broken that the pipe takes no more.
	unsent func(exchange uint64, err error)
	broken func()

	mu      sync.Mutex
	waiting *backlog[line]
	// isWriting is true while somebody has the pipe, and idle is done when nobody has.
	isWriting bool
	idle      sync.WaitGroup
	// refusal is set once no more frames are taken, and then never changes.
	refusal error
}

func newPipeWriter(file *os.File, maxMessageBytes int, unsent func(uint64, error), broken func()) *pipeWriter {
	w := &pipeWriter{file: file, unsent: unsent, broken: broken}
	w.raw, _ = file.SyscallConn() // It fails only for nil.
	w.waiting = newBacklog[line](maxMessageBytes, "the server is behind with the earlier ones")
	return w
}

// send fails only with [sdk.ErrNotDelivered]. isFirst means that no other frame is likely to follow at once.
func (w *pipeWriter) send(l line, isFirst bool) error {
	w.mu.Lock()
	if w.refusal != nil {
		defer w.mu.Unlock()
		return w.refusal
	}
	isFree := !w.isWriting
	if isFree {
		w.isWriting = true
		w.idle.Add(1)
	}
	if isFree && isFirst && len(l.payload) <= smallFrame {
		w.mu.Unlock()
		w.writeDirectly(l)
		return nil
	}
	defer w.mu.Unlock()
	if isFree {
		go w.drain(nil, 0)
	}
	return w.waiting.add(l.exchange, frameOverhead+len(l.payload), l)
}

// writeDirectly leaves to another goroutine whatever would make the sender wait.
func (w *pipeWriter) writeDirectly(l line) {
	text := slices.Concat(l.payload, []byte{'\n'})
	if written := writeAtOnce(w.raw, text); written < len(text) {
		go w.drain([]line{l}, written)
	} else if batch := w.takeOrFinish(nil); batch != nil {
		go w.drain(batch, 0)
	}
}

// drain writes a batch, of which some bytes have been written already, and then all that waits.
func (w *pipeWriter) drain(batch []line, written int) {
	var buffer []byte
	for {
		if batch != nil {
			buffer = w.write(buffer[:0], batch, written)
		}
		runtime.Gosched() // Callers that are ready to run add their frames first.
		if batch, written = w.takeOrFinish(batch[:0]), 0; batch == nil {
			return
		}
	}
}

// takeOrFinish returns the next frames. If there are none, it gives up the pipe and returns nil.
func (w *pipeWriter) takeOrFinish(batch []line) []line {
	w.mu.Lock()
	defer w.mu.Unlock()
	for size := 0; size < batchBytes; {
		l, ok := w.waiting.take()
		if !ok {
			break
		}
		w.waiting.release(l.exchange)
		batch, size = append(batch, l), size+len(l.payload)
	}
	if len(batch) > 0 {
		return batch
	}
	w.isWriting = false
	w.idle.Done()
	return nil
}

// write returns its buffer, to be used again. Only the last frame of a batch can be large, and that is not copied.
func (w *pipeWriter) write(buffer []byte, batch []line, written int) []byte {
	last := batch[len(batch)-1].payload
	for _, l := range batch[:len(batch)-1] {
		buffer = append(append(buffer, l.payload...), '\n')
	}
	parts := [][]byte{buffer, last, {'\n'}}
	if len(last) <= batchBytes {
		buffer = append(append(buffer, last...), '\n')
		parts = [][]byte{buffer[written:]}
	}
	for _, part := range parts {
		n, err := w.file.Write(part)
		if written += n; err != nil {
			w.fail(batch, written)
			break
		}
	}
	return buffer
}

// fail reports the frames that begin after the bytes which were written. The server may have acted on any other.
func (w *pipeWriter) fail(batch []line, written int) {
	if w.refuse(errInputClosed) {
		w.broken()
	}
	for _, l := range batch {
		if written <= 0 {
			w.unsent(l.exchange, w.refusal)
		}
		written -= len(l.payload) + 1
	}
}

// refuse sets the refusal, unless that is set already.
func (w *pipeWriter) refuse(cause error) (isFirst bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if isFirst = w.refusal == nil; isFirst {
		w.refusal = sdk.Tag(cause, sdk.ErrNotDelivered)
	}
	return isFirst
}

// withdraw reports whether a frame was still waiting, and so will not be written.
func (w *pipeWriter) withdraw(exchange uint64) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, wasWaiting := w.waiting.release(exchange)
	return wasWaiting
}

// close ends the server's input. The frames that expect no response are first given some time to leave, since the
// last is often a cancellation, without which the server would go on with the call.
func (w *pipeWriter) close(patience time.Duration) {
	w.refuse(ErrClosed)
	for _, l := range w.waiting.values() {
		if l.isRequest && w.withdraw(l.exchange) {
			w.unsent(l.exchange, w.refusal)
		}
	}
	_ = w.file.SetWriteDeadline(time.Now().Add(patience))
	w.idle.Wait()
	_ = w.file.Close()
}

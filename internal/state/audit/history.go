package audit

import (
	"bytes"
	"fmt"
	"sync"
	"time"
)

const (
	// gatherTime is how long the lines that follow a write wait for each other. Their journal has them meanwhile.
	gatherTime = 50 * time.Millisecond
	// retryTime is the wait after a write that has failed, and closeTime the longest wait for the last write.
	retryTime, closeTime = time.Second, 2 * time.Second
	// maxWaiting is how many bytes of lines may wait. Further lines are dropped, and counted.
	maxWaiting = 4 << 20
)

// A History appends lines to a [Folder] on a goroutine of its own. It touches no file before its first line.
// Its methods may be called concurrently.
type History struct {
	folder  Folder
	journal *journal
	warn    func(error)
	// wake tells the writer that lines wait. closing ends the writer, which then closes done.
	wake, closing, done chan struct{}

	mu              sync.Mutex
	waiting         waitingLines
	dropped         int
	started, closed bool
}

// waitingLines are lines, and the slot of each in the journal.
type waitingLines struct {
	data  []byte
	slots []slot
}

// NewHistory returns a history that must be closed. warn is told when lines begin to wait for the disk, or are lost.
func NewHistory(folder Folder, warn func(error)) *History {
	return &History{
		folder:  folder,
		journal: &journal{dir: folder.Dir},
		warn:    warn,
		wake:    make(chan struct{}, 1),
		closing: make(chan struct{}),
		done:    make(chan struct{}),
	}
}

// Begin notes the line that a call is to have if this process is killed before [History.Write].
func (h *History) Begin(line *Line) Flight { return h.journal.begin(line) }

// Write appends a line in place of its flight. It waits for no disk, unless the history is closed, as it may be
// for a call that the closing of its host has ended.
func (h *History) Write(line *Line, flight Flight) {
	defer flight.End()
	withEncoded(line, func(encoded []byte) {
		if !h.enqueue(encoded) {
			_, _ = h.folder.append(encoded) // There is nobody left to warn.
		}
	})
}

// enqueue reports false if the history is closed.
func (h *History) enqueue(line []byte) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return false
	} else if len(h.waiting.data)+len(line) > maxWaiting {
		h.dropped++
		return true
	}
	if !h.started {
		h.started = true
		go h.writeUntilClosed()
	}
	if len(h.waiting.slots) == 0 {
		h.wakeWriter()
	}
	h.waiting.data = append(h.waiting.data, line...)
	h.waiting.slots = append(h.waiting.slots, h.journal.put(markFinished, line))
	return true
}

func (h *History) wakeWriter() {
	select {
	case h.wake <- struct{}{}:
	default:
	}
}

func (h *History) writeUntilClosed() {
	defer close(h.done)
	h.folder.pruneSiblings()
	_ = h.folder.adoptOrphans() // They stay for the next process, and the first write reports what is wrong.
	var batch waitingLines
	for failed := false; ; {
		isLast := false
		select {
		case <-h.wake:
		case <-h.closing:
			isLast = true
		}
		err := h.writeWaiting(&batch)
		if err != nil && !failed {
			h.warn(err)
		}
		pause := gatherTime
		if failed = err != nil; isLast {
			return
		} else if failed {
			pause = retryTime
			h.wakeWriter()
		}
		select {
		case <-time.After(pause):
		case <-h.closing:
			_ = h.writeWaiting(&batch) // What is left stays in the journal.
			return
		}
	}
}

// writeWaiting writes what is left in batch from a write that has failed, and then the lines that wait.
// batch keeps what it cannot write, and otherwise only its memory.
func (h *History) writeWaiting(batch *waitingLines) error {
	if err := h.writeBatch(batch); err != nil {
		return err
	}
	h.mu.Lock()
	dropped := h.dropped
	*batch, h.waiting, h.dropped = h.waiting, *batch, 0
	h.mu.Unlock()
	if dropped > 0 {
		h.warn(fmt.Errorf("the lines of %d calls were dropped", dropped))
	}
	return h.writeBatch(batch)
}

func (h *History) writeBatch(batch *waitingLines) error {
	if len(batch.data) == 0 {
		return nil
	}
	rest, err := h.folder.append(batch.data)
	written := len(batch.slots) - bytes.Count(rest, []byte("\n"))
	h.journal.drop(batch.slots[:written]...)
	batch.data, batch.slots = append(batch.data[:0], rest...), append(batch.slots[:0], batch.slots[written:]...)
	return err
}

// Close tries the lines that wait once more. Those that it cannot write stay in the journal, for a later process.
func (h *History) Close() {
	h.mu.Lock()
	isWriting := h.started && !h.closed
	h.closed = true
	h.mu.Unlock()
	if isWriting {
		close(h.closing)
		select {
		case <-h.done:
		case <-time.After(closeTime):
		}
	}
	h.journal.close()
}

package audit

import "runtime"

// maxBatch is the most that a pipe takes in one piece.
const maxBatch = 4096

// A batch is the lines of calls that end together. The first of them writes it, and the others wait for that.
type batch struct {
	data []byte
	// sent is set if any of those calls was.
	sent bool
	done chan struct{}
}

func (l *Log) join(line []byte, sent bool) (b *batch, first bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	first = l.open == nil || len(l.open.data)+len(line) > maxBatch
	if first {
		l.open = &batch{done: make(chan struct{})}
	}
	b = l.open
	b.data, b.sent = append(b.data, line...), b.sent || sent
	return b, first
}

// gather lets the calls that are ready join b, and then closes it to others.
func (l *Log) gather(b *batch) {
	runtime.Gosched()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open == b {
		l.open = nil
	}
}

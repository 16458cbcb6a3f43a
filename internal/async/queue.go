// Package async has what goroutines use to wait for each other.
package async

import (
	"context"
	"sync"
	"time"
)

// A Queue hands values to one consumer, in order, without ever blocking a producer.
// Its owner bounds what is pushed.
type Queue[T any] struct {
	mu sync.Mutex
	// ring is before the first entry and after the last.
	ring  Entry[T]
	ready chan struct{}
	// resume is set while Serve has no goroutine, and starts one.
	resume func()
}

// An Entry is a value's place in a queue.
type Entry[T any] struct {
	value      T
	prev, next *Entry[T]
}

// NewQueue returns an empty queue.
func NewQueue[T any]() *Queue[T] {
	q := &Queue[T]{ready: make(chan struct{}, 1)}
	q.ring.prev, q.ring.next = &q.ring, &q.ring
	return q
}

// Push adds a value.
func (q *Queue[T]) Push(value T) *Entry[T] {
	q.mu.Lock()
	e := &Entry[T]{value: value, prev: q.ring.prev, next: &q.ring}
	e.prev.next, e.next.prev = e, e
	if resume := q.resume; resume != nil {
		q.resume = nil
		resume()
	}
	q.mu.Unlock()
	select {
	case q.ready <- struct{}{}:
	default:
	}
	return e
}

// Remove takes a value back, and reports whether it was still waiting.
func (q *Queue[T]) Remove(e *Entry[T]) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if e.next == nil {
		return false
	}
	e.unlink()
	return true
}

// Drain calls consume for each value until ctx ends.
func (q *Queue[T]) Drain(ctx context.Context, consume func(T)) {
	for {
		select {
		case <-q.ready:
		case <-ctx.Done():
			return
		}
		for value, ok := q.Pop(); ok; value, ok = q.Pop() {
			consume(value)
		}
	}
}

// linger is how long the goroutine of Serve waits for more.
const linger = time.Second

// Serve is Drain on a goroutine that runs only while values keep coming, so that a
// quiet queue costs no stack. Call wait once ctx has ended.
func (q *Queue[T]) Serve(ctx context.Context, consume func(T)) (wait func()) {
	var wg sync.WaitGroup
	var start func()
	start = func() {
		wg.Go(func() {
			for more := true; more && ctx.Err() == nil; more = !q.pause(ctx, start) {
				awhile, cancel := context.WithTimeout(ctx, linger)
				q.Drain(awhile, consume)
				cancel()
			}
		})
	}
	start()
	return func() {
		q.mu.Lock()
		q.resume = nil
		q.mu.Unlock()
		wg.Wait()
	}
}

// pause reports whether the queue is empty, and then has the next Push call resume.
func (q *Queue[T]) pause(ctx context.Context, resume func()) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	empty := q.ring.next == &q.ring
	if empty && ctx.Err() == nil {
		q.resume = resume
	}
	return empty
}

// Pop takes the first value, for a consumer that never waits.
func (q *Queue[T]) Pop() (value T, ok bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	first := q.ring.next
	if first == &q.ring {
		return value, false
	}
	value = first.value
	first.unlink()
	return value, true
}

// unlink also lets go of the value, since the producer may keep the entry.
func (e *Entry[T]) unlink() {
	e.prev.next, e.next.prev = e.next, e.prev
	*e = Entry[T]{}
}

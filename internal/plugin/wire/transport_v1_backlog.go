package wire

import (
	"context"
	"fmt"
	"sync"

	"github.com/mooring/mooring/internal/async"
	"github.com/mooring/mooring/sdk"
	pb "github.com/mooring/mooring/sdk/proto/mooring/transport/v1"
)

// What each end of a stream holds for one server. Small frames have room of their
// own, so that large ones cannot keep out a ping or a cancellation.
const (
	smallFrame = 4 << 10
	smallRoom  = 8 << 20
	// largeRoom grows with max_message_bytes, so that any one frame fits.
	largeRoom = 64 << 20
	// frameOverhead is about what it takes to keep track of a frame.
	frameOverhead = 512
)

// A backlog is a queue whose frames are bounded in bytes, and can be withdrawn. A
// frame has its room from add until release. Its methods may be called concurrently.
type backlog[T any] struct {
	// full says what it means that there is no room.
	full  string
	queue *async.Queue[T]

	mu           sync.Mutex
	small, large room
	frames       map[uint64]heldFrame[T] // by exchange
}

type room struct{ used, size int }

type heldFrame[T any] struct {
	value T
	entry *async.Entry[T]
	room  *room
	bytes int
}

func newBacklog[T any](maxMessageBytes int, full string) *backlog[T] {
	return &backlog[T]{
		full:   full,
		queue:  async.NewQueue[T](),
		small:  room{size: smallRoom},
		large:  room{size: max(largeRoom, maxMessageBytes)},
		frames: map[uint64]heldFrame[T]{},
	}
}

// add queues a value that carries a frame, or fails with [sdk.ErrNotDelivered].
func (b *backlog[T]) add(exchange uint64, size int, value T) error {
	held := heldFrame[T]{value: value, room: &b.large, bytes: size}
	if held.bytes <= smallFrame {
		held.room = &b.small
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if used := held.room.used; used > 0 && used+held.bytes > held.room.size {
		err := fmt.Errorf("the message was not sent: %s, and no more than %d MiB may wait", b.full, held.room.size>>20)
		return sdk.Tag(err, sdk.ErrNotDelivered)
	}
	held.room.used += held.bytes
	held.entry = b.queue.Push(value)
	b.frames[exchange] = held
	return nil
}

func sizeOf(frame *pb.Send) int {
	size := frameOverhead + len(frame.GetPayload())
	for _, header := range frame.GetHeaders() {
		size += len(header.GetName()) + len(header.GetValue())
	}
	return size
}

// addControl queues a value that takes no room, because each answers to a frame that did.
func (b *backlog[T]) addControl(value T) { b.queue.Push(value) }

// serve is [async.Queue.Serve].
func (b *backlog[T]) serve(ctx context.Context, consume func(T)) (wait func()) {
	return b.queue.Serve(ctx, consume)
}

// take is [async.Queue.Pop].
func (b *backlog[T]) take() (T, bool) { return b.queue.Pop() }

// release frees a frame's room, and returns its value if it had any. withdrawn
// means that it was still waiting, and will not be consumed.
func (b *backlog[T]) release(exchange uint64) (value T, withdrawn bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	held, ok := b.frames[exchange]
	if !ok {
		return value, false
	}
	delete(b.frames, exchange)
	held.room.used -= held.bytes
	return held.value, b.queue.Remove(held.entry)
}

// values returns those of the frames that have not been released, in no order.
func (b *backlog[T]) values() []T {
	b.mu.Lock()
	defer b.mu.Unlock()
	values := make([]T, 0, len(b.frames))
	for _, held := range b.frames {
		values = append(values, held.value)
	}
	return values
}

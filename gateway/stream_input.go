package gateway

import (
	"io"
	"sync/atomic"
	"time"
)

// While a handshake waits, at most so many chunks of this size are read ahead.
const maxChunksAhead, chunkSize = 64, 1024

// A streamInput is a client's input, whose end can be noticed while its reader is busy. One goroutine uses it.
type streamInput struct{ source io.Reader }

func (in *streamInput) Read(p []byte) (int, error) { return in.source.Read(p) }

// watch reads ahead until stop is called. If the input ends, and stop is not called within grace, it calls giveUp.
func (in *streamInput) watch(grace time.Duration, giveUp func()) (stop func()) {
	var stopped atomic.Bool
	source, ahead := in.source, &chunkReader{chunks: make(chan []byte, maxChunksAhead)}
	in.source = io.MultiReader(ahead, source)
	go func() {
		defer close(ahead.chunks)
		for i := 0; i < maxChunksAhead && !stopped.Load(); i++ {
			chunk := make([]byte, chunkSize)
			n, err := source.Read(chunk)
			if ahead.chunks <- chunk[:n]; err != nil {
				time.AfterFunc(grace, func() {
					if !stopped.Load() {
						giveUp()
					}
				})
				return
			}
		}
	}()
	return func() { stopped.Store(true) }
}

// A chunkReader reads from a channel until that is closed.
type chunkReader struct {
	chunks chan []byte
	rest   []byte
}

func (r *chunkReader) Read(p []byte) (int, error) {
	for len(r.rest) == 0 {
		var isOpen bool
		if r.rest, isOpen = <-r.chunks; !isOpen {
			return 0, io.EOF
		}
	}
	n := copy(p, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}

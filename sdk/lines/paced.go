package lines

import (
	"bytes"
	"io"
	"time"

	"golang.org/x/time/rate"
)

// These allow 32 MiB, or half a million lines, in a second.
const (
	bytesPerSecond = 32 << 20
	burst          = 4 << 20
	lineOverhead   = 64
)

// A Paced reader keeps a server whose output is of no use from taking the time of other servers. It slows its source
// down, and drops nothing. Bytes that may yet turn out to be one message pass at full speed.
type Paced struct {
	src    io.Reader
	budget *rate.Limiter
	// free is what is left of maxMessage since the last message.
	maxMessage, free int
}

// NewPaced returns a reader for messages of up to maxMessage bytes.
func NewPaced(src io.Reader, maxMessage int) *Paced {
	return &Paced{src: src, budget: rate.NewLimiter(bytesPerSecond, burst), maxMessage: maxMessage, free: maxMessage}
}

// FoundMessage says that what was read held a message.
func (r *Paced) FoundMessage() { r.free = r.maxMessage }

func (r *Paced) Read(b []byte) (int, error) {
	n, err := r.src.Read(b)
	lines := max(bytes.Count(b[:n], []byte("\n")), bytes.Count(b[:n], []byte("\r")))
	free := min(n, r.free)
	r.free -= free
	cost := min(n-free+lines*lineOverhead, burst)
	now := time.Now()
	time.Sleep(r.budget.ReserveN(now, cost).DelayFrom(now))
	return n, err
}

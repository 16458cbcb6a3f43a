package streamablehttp

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/mooring/mooring/plugins/internal/mcphttp"
	"github.com/mooring/mooring/plugins/internal/ssestream"
	"github.com/mooring/mooring/sdk"
)

const (
	minDelay = 100 * time.Millisecond
	maxDelay = 30 * time.Second
	// A stream that stayed open this long was working, even if it said nothing.
	healthyAfter = 5 * time.Second
	// maxFruitless bounds the attempts in a row to resume a response.
	maxFruitless = 4
	// defaultStreamWait is short, since some servers send no headers until they have an event.
	defaultStreamWait = 250 * time.Millisecond
)

const toolsChanged = `{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`

var errNoStream = errors.New("the server offers no event stream")

// A resumer paces the GET requests that continue one stream.
type resumer struct {
	cursor    ssestream.Cursor
	fruitless int           // attempts in a row that brought nothing
	asked     time.Duration // the last Retry-After
}

// advance records where a stream ended, and how long it had been open.
func (r *resumer) advance(cursor ssestream.Cursor, lasted time.Duration) {
	if cursor.LastID != r.cursor.LastID || lasted >= healthyAfter {
		r.fruitless = 0
	}
	r.cursor = cursor
}

// wait sleeps for as long as the server asked, and for longer as failures mount.
func (r *resumer) wait(ctx context.Context) error {
	backoff := min(minDelay<<min(r.fruitless, 10), maxDelay)
	backoff += rand.N(backoff / 4)
	timer := time.NewTimer(max(backoff, r.cursor.Retry, r.asked))
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (r *resumer) open(ctx context.Context, c *conn, s session) (io.ReadCloser, error) {
	r.fruitless++
	r.asked = 0
	resp, err := c.request(ctx, http.MethodGet, s, r.cursor.LastID)
	if err != nil {
		if refusal, ok := errors.AsType[*sdk.HTTPError](err); ok {
			r.asked = refusal.RetryAfter
		}
		return nil, err
	}
	if mcphttp.MediaType(resp) != mcphttp.EventStream {
		_ = resp.Body.Close()
		return nil, errNoStream
	}
	return resp.Body, nil
}

// resume reopens a response's stream, or gives up.
func (r *resumer) resume(ctx context.Context, c *conn, s session) (body io.ReadCloser, err error) {
	err = errors.New("the server sent nothing more")
	for r.fruitless < maxFruitless {
		if err := r.wait(ctx); err != nil {
			return nil, err
		}
		if body, err = r.open(ctx, c, s); err == nil || isFinal(err) {
			break
		}
	}
	return body, err
}

// isFinal reports whether asking again for a stream is pointless.
func isFinal(err error) bool {
	refusal, ok := errors.AsType[*sdk.HTTPError](err)
	if !ok {
		return errors.Is(err, errNoStream)
	}
	switch refusal.Status {
	case http.StatusUnauthorized, // until the next login
		http.StatusConflict, // until the server notices that the last stream is dead
		http.StatusRequestTimeout, http.StatusTooManyRequests:
		return false
	}
	return refusal.Status < http.StatusInternalServerError || refusal.Status == http.StatusNotImplemented
}

// startListening opens the GET stream in the background.
func (c *conn) startListening(s session) {
	opening, answered := context.WithTimeout(c.ctx, c.streamWait)
	c.opening.Store(new(opening.Done()))
	c.spawn(func() { c.listen(s, answered) })
}

// awaitStream lets the first GET go ahead of a call. A server may put a call's
// question on that stream, and drops the question if the stream is not open yet.
func (c *conn) awaitStream(ctx context.Context) error {
	if opening := c.opening.Load(); opening != nil {
		select {
		case <-*opening:
		case <-ctx.Done():
			return sdk.Tag(ctx.Err(), sdk.ErrNotDelivered)
		}
	}
	return nil
}

// listen keeps the optional GET stream open until Close, or until the server
// shows that it has none. Nothing that happens to it ends the connection.
// It calls answered after each attempt.
func (c *conn) listen(s session, answered func()) {
	var r resumer
	for first := true; ; first = false {
		body, err := r.open(c.ctx, c, s)
		answered()
		switch {
		case err == nil:
			if !first && r.cursor.LastID == "" { // Nothing will replay a change that was announced in the gap.
				c.hand(received{payload: []byte(toolsChanged)})
			}
			opened := time.Now()
			r.advance(c.forward(body, r.cursor), time.Since(opened))
		case !isFinal(err):
		case r.cursor.LastID == "":
			return
		default:
			r.cursor.LastID = "" // it may only be the replay that the server refuses
		}
		if r.wait(c.ctx) != nil {
			return
		}
	}
}

// forward hands a stream's messages to Read, and returns where it ended.
func (c *conn) forward(body io.ReadCloser, from ssestream.Cursor) ssestream.Cursor {
	defer body.Close()
	events := ssestream.NewReader(body, c.limit)
	events.Cursor = from
	for {
		event, err := events.Next()
		if _, oversize := errors.AsType[*sdk.OversizeError](err); !oversize {
			if err != nil {
				return events.Cursor
			}
			if !event.IsMessage() {
				continue
			}
		}
		if !c.hand(received{event.Data, err}) {
			return events.Cursor
		}
	}
}

package streamablehttp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/segmentio/encoding/json"

	"github.com/mooring/mooring/plugins/internal/mcphttp"
	"github.com/mooring/mooring/plugins/internal/ssestream"
	"github.com/mooring/mooring/sdk"
)

// How long, and for how many bytes, a finished exchange waits for the end of its
// body, without which its connection cannot be used again.
const (
	lingerTime  = time.Second
	lingerBytes = 64 << 10
)

// maxDepth is the deepest nesting that the host accepts. A tokenizer's memory grows with it.
const maxDepth = 1000

var errNoResponse = errors.New("the server ended the exchange without a response")

func (c *conn) Write(ctx context.Context, frame sdk.Frame) error {
	if err := errors.Join(ctx.Err(), c.ctx.Err()); err != nil {
		return sdk.Tag(err, sdk.ErrNotDelivered)
	}
	// The request outlives ctx by the time that it lingers.
	reqCtx, abort := context.WithCancel(context.WithoutCancel(ctx))
	detach := context.AfterFunc(ctx, abort)
	release := context.AfterFunc(c.ctx, abort)
	rest, err := c.exchange(reqCtx, frame)
	detach()
	if rest == nil {
		release()
		abort()
		// net/http may report only the closed socket.
		if ended := cmp.Or(ctx.Err(), c.ctx.Err()); err != nil && ended != nil {
			return sdk.Tag(err, ended)
		}
		return err
	}
	c.spawn(func() {
		defer release()
		defer abort()
		defer time.AfterFunc(lingerTime, abort).Stop()
		_, _ = io.CopyN(io.Discard, rest, lingerBytes)
		_ = rest.Close()
	})
	return nil
}

// exchange posts frame and relays the answer. On success it may return a body
// that has nothing more of interest, but is still open.
func (c *conn) exchange(ctx context.Context, frame sdk.Frame) (rest io.ReadCloser, err error) {
	req, err := mcphttp.NewPost(ctx, c.url, frame)
	if err != nil {
		return nil, err
	}
	if frame.Method == "tools/call" {
		if err := c.awaitStream(ctx); err != nil {
			return nil, err
		}
	}
	s := c.sessionFor(frame)
	if s.id != "" {
		req.Header.Set(sessionHeader, s.id)
	}
	resp, err := mcphttp.Do(c.client, req, s.id != "")
	if err != nil {
		return nil, err
	}
	switch frame.Method {
	case "initialize":
		s = c.startSession(resp.Header.Get(sessionHeader))
	case "notifications/initialized":
		if s.version < firstSessionless {
			c.listening.Do(func() { c.startListening(s) })
		}
	}
	if !frame.IsRequest {
		return resp.Body, nil
	}
	empty := resp.StatusCode == http.StatusAccepted || resp.ContentLength == 0
	if empty && mcphttp.MediaType(resp) != mcphttp.EventStream {
		_ = resp.Body.Close()
		return nil, fmt.Errorf("%w (HTTP %d)", errNoResponse, resp.StatusCode)
	}
	switch trueMediaType(resp) {
	case mcphttp.EventStream:
		return c.relayStream(ctx, resp.Body, s, frame.Reply)
	case mcphttp.JSON:
		return nil, c.relayJSON(resp, frame.Reply)
	}
	return nil, mcphttp.NotMCP(resp)
}

func (c *conn) relayJSON(resp *http.Response, reply func([]byte)) (err error) {
	defer resp.Body.Close()
	var payload []byte
	switch {
	case resp.ContentLength > int64(c.limit):
		return &sdk.OversizeError{}
	case resp.ContentLength > 0:
		payload = make([]byte, resp.ContentLength)
		_, err = io.ReadFull(resp.Body, payload)
	default:
		payload, err = io.ReadAll(io.LimitReader(resp.Body, int64(c.limit)+1))
	}
	switch {
	case err != nil:
		return fmt.Errorf("reading the response: %w", err)
	case len(payload) > c.limit:
		return &sdk.OversizeError{}
	case len(bytes.TrimSpace(payload)) == 0:
		return errNoResponse
	}
	reply(payload)
	return nil
}

// relayStream passes on messages up to the response, resuming the stream if it
// breaks and the server has made that possible.
func (c *conn) relayStream(
	ctx context.Context, body io.ReadCloser, s session, reply func([]byte),
) (io.ReadCloser, error) {
	var r resumer
	for {
		events := ssestream.NewReader(body, c.limit)
		events.Cursor = r.cursor
		opened := time.Now()
		err := c.relayEvents(events, reply)
		if err == nil {
			return body, nil
		}
		_ = body.Close()
		if _, oversize := errors.AsType[*sdk.OversizeError](err); oversize {
			return nil, err
		}
		if errors.Is(err, io.EOF) {
			err = errNoResponse
		} else {
			err = fmt.Errorf("the response was cut off: %w", err)
		}
		if events.Cursor.LastID == "" || s.version >= firstSessionless || ctx.Err() != nil {
			return nil, err
		}
		if r.advance(events.Cursor, time.Since(opened)); r.cursor.Retry > 0 {
			r.fruitless = 0 // The server asked to be polled, so only the call's timeout ends that.
		}
		var failure error
		if body, failure = r.resume(ctx, c, s); failure != nil {
			// The request was delivered, whatever became of the GET, so failure is not wrapped.
			err = fmt.Errorf("%w; resuming it failed: %s", err, failure.Error())
			if errors.Is(failure, sdk.ErrSessionExpired) {
				err = sdk.Tag(err, sdk.ErrSessionExpired)
			}
			return nil, err
		}
	}
}

// relayEvents returns nil once it has passed on a response.
func (c *conn) relayEvents(events *ssestream.Reader, reply func([]byte)) error {
	for {
		event, err := events.Next()
		if oversize, ok := errors.AsType[*sdk.OversizeError](err); ok && namesMethod(oversize.Head) {
			c.hand(received{err: err}) // It is not the response, which may still come.
			continue
		} else if err != nil {
			return err
		}
		if !event.IsMessage() {
			continue
		}
		last := holdsResponse(event.Data)
		reply(event.Data)
		if last {
			return nil
		}
	}
}

// namesMethod reports whether head is the start of a request or a notification.
func namesMethod(head []byte) bool {
	for t := json.NewTokenizer(head); t.Next(); {
		if t.IsKey && t.Depth == 1 && string(t.Value) == `"method"` {
			t.Next() // the colon
			return t.Next() && t.Value.String()
		}
	}
	return false
}

// holdsResponse reports whether payload is a response, or a batch with one. It
// stops at the key that tells, so a large result is never scanned.
func holdsResponse(payload []byte) bool {
	depth := 1
	if bytes.HasPrefix(bytes.TrimSpace(payload), []byte("[")) {
		depth = 2
	}
	for t := json.NewTokenizer(payload); t.Next() && t.Depth <= maxDepth; {
		if !t.IsKey || t.Depth != depth {
			continue
		}
		switch string(t.Value) {
		case `"result"`, `"error"`:
			return true
		case `"method"`:
			if depth == 1 {
				return false
			}
		}
	}
	return false
}

package inprocess

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/sdk"
	"github.com/mooring/mooring/sdk/lines"
)

// stopTimeout is within what [sdk.Conn] allows Close. A handler that ignores its context is then left running.
const stopTimeout = 3 * time.Second

type transport struct{ server Server }

// A conn is a pair of pipes, as a child process has.
type conn struct {
	requests *io.PipeWriter
	replies  *io.PipeReader
	lines    *lines.Reader
	// err is set before stopped is closed.
	stopped chan struct{}
	err     error
}

func (t transport) Connect(ctx context.Context, link *sdk.Link) (sdk.Conn, error) {
	input, requests := io.Pipe()
	replies, output := io.Pipe()
	c := &conn{requests: requests, replies: replies, stopped: make(chan struct{})}
	c.lines = lines.NewReader(replies, link.MaxMessageBytes)
	go func() {
		ctx := context.WithValue(ctx, hostSessionKey{}, true)
		c.err = t.server.Run(ctx, &mcp.IOTransport{Reader: input, Writer: output, MaxLineLength: -1})
		close(c.stopped)
		_, _ = input.Close(), output.Close()
	}()
	return c, nil
}

func (c *conn) Read(ctx context.Context) ([]byte, error) {
	line, err := c.lines.Next()
	switch {
	case line.Cut():
		return nil, &sdk.OversizeError{Head: line.Text, Tail: line.Tail}
	case err == nil:
		return line.Text, nil
	}
	select {
	case <-c.stopped:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if c.err != nil {
		return nil, fmt.Errorf("it stopped: %w", c.err)
	}
	return nil, errors.New("it ended the session")
}

func (c *conn) Write(_ context.Context, frame sdk.Frame) error {
	n, err := c.requests.Write(append(slices.Clip(frame.Payload), '\n'))
	if err != nil && n == 0 {
		return sdk.Tag(err, sdk.ErrNotDelivered)
	}
	return err
}

func (c *conn) Close() error {
	_, _ = c.requests.Close(), c.replies.Close()
	select {
	case <-c.stopped:
	case <-time.After(stopTimeout):
	}
	return nil
}

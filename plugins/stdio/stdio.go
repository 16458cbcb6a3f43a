// Package stdio is the transport plugin that runs a server as a child process
// and exchanges lines of JSON with it. Where the host can take the child's pipes, it does that itself.
package stdio

import (
	"context"
	"errors"
	"io"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/mooring/mooring/sdk"
	"github.com/mooring/mooring/sdk/lines"
	"github.com/mooring/mooring/sdk/serve"
)

// Plugin returns the plugin.
func Plugin() serve.Plugin { return serve.Plugin{Name: "stdio", Transport: &transport{}} }

// Main serves the plugin and exits.
func Main() {
	// It only moves bytes. On one thread a frame passes between goroutines without waking another core.
	runtime.GOMAXPROCS(1)
	serve.Main(Plugin())
}

const (
	// statusWait is how long the end of a pipe waits for an exit status to explain it.
	statusWait = time.Second
	// Close waits so long for the last frames to be written, and for the last of stderr to be logged.
	flushWait = 100 * time.Millisecond
	drainWait = 250 * time.Millisecond
)

type transport struct {
	Relay bool `json:"relay,omitempty" jsonschema:"Pass each message through the plugin, as on Windows, and do not give the host the server's pipes"`
}

func (*transport) Confines() bool { return true }

func (t *transport) Connect(ctx context.Context, link *sdk.Link) (sdk.Conn, error) {
	if link.Server.Command == nil {
		return nil, errors.New("the stdio transport needs a command")
	}
	child, err := startProcess(ctx, link)
	if err != nil {
		return nil, err
	}
	c := &conn{
		link:    link,
		child:   child,
		relays:  t.Relay,
		stdout:  lines.NewMessages(child.stdout, link.MaxMessageBytes, link.Log),
		stdin:   newInput(),
		closing: make(chan struct{}),
		drained: make(chan struct{}),
	}
	go c.drainStderr()
	c.feeding.Go(c.feedStdin)
	return c, nil
}

var _ sdk.PipeConn = (*conn)(nil)

type conn struct {
	link      *sdk.Link
	child     *process
	relays    bool
	stdout    *lines.Messages
	stdin     *input
	feeding   sync.WaitGroup
	closing   chan struct{}
	drained   chan struct{} // closed once all of stderr is logged
	lastLines lastLines     // read only once drained is closed
	closeOnce sync.Once
}

func (c *conn) Traits() sdk.Traits {
	return sdk.Traits{ProcessGroup: c.child.group.id(), Sandboxed: c.link.Server.Command.Sandbox != nil}
}

func (c *conn) Read(ctx context.Context) ([]byte, error) {
	defer context.AfterFunc(ctx, c.child.stdout.close)()
	frame, err := c.stdout.Next()
	if _, isOversize := errors.AsType[*sdk.OversizeError](err); err != nil && !isOversize {
		err = c.explainEnd(ctx)
	}
	return frame, err
}

func (c *conn) Pipes() (fromServer, toServer *os.File) {
	if c.relays || !c.child.releaseStdin() {
		return nil, nil
	}
	return c.child.stdout.file, c.child.stdin
}

func (c *conn) Wait(ctx context.Context) error {
	select {
	case <-c.child.exited:
		return c.exitStatus()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// exitStatus is for a server that has exited. It returns once the server's last words are logged.
func (c *conn) exitStatus() error {
	<-c.drained
	return withAdvice(c.child.status, c.lastLines.missingCredentials(c.link.Server.Command.Env))
}

// explainEnd says why a pipe ended.
func (c *conn) explainEnd(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if closedWithin(c.child.exited, statusWait) {
		return c.exitStatus()
	} else if closed(c.stdin.stopped) {
		return errors.New("the server closed its stdin")
	}
	return errors.New("the server closed its stdout")
}

// feedStdin ends the connection if a write fails, since frames may have been lost.
func (c *conn) feedStdin() {
	if c.stdin.copyTo(c.child.stdin, c.closing) != nil && !closedWithin(c.child.exited, statusWait) {
		c.child.stdout.close()
	}
}

func (c *conn) drainStderr() {
	defer close(c.drained)
	lines.Log(c.child.stderr, func(line string) {
		if c.lastLines.add(line); c.link.Log != nil {
			c.link.Log(line)
		}
	})
}

func (c *conn) Write(ctx context.Context, frame sdk.Frame) error {
	err := ctx.Err()
	if closed(c.child.exited) || closed(c.stdin.stopped) {
		err = io.ErrClosedPipe
	} else if err == nil {
		err = c.stdin.put(ctx, frame.Payload)
	}
	if err == nil {
		return nil
	} else if errors.Is(err, io.ErrClosedPipe) {
		err = c.explainEnd(ctx)
	}
	return sdk.Tag(err, sdk.ErrNotDelivered)
}

func (c *conn) Close() error {
	c.closeOnce.Do(func() {
		close(c.closing)
		closedWithin(c.stdin.stopped, flushWait)
		c.child.stop()
		closedWithin(c.drained, drainWait)
		c.child.stdout.close()
		c.child.stderr.close()
		<-c.drained
		c.feeding.Wait()
	})
	return nil
}

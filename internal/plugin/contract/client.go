package contract

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/plugin/wire"
	"github.com/mooring/mooring/sdk"
)

const (
	protocolVersion = "2025-11-25"
	largeLimit      = 1 << 20
	// unawaited starts the id of a request whose response need not come.
	unawaited = "unawaited "
)

// A client is the least MCP client that can try a transport. Every server repeats
// a request's id, so ids show what a transport does to bytes.
// Its methods are for one goroutine.
type client struct {
	stream    *wire.Stream
	exchanges uint64

	mu      sync.Mutex
	ids     []string // of responses that nothing has awaited yet
	failure error    // the first that nothing has awaited yet
	// done holds the exchanges that have ended, and abandoned those that may fail.
	done, abandoned map[uint64]bool
	news            chan struct{}
}

// connect opens a stream with the subject's server and settings, and the rest of d.
func connect(ctx context.Context, s Subject, d wire.Dial) (c *client, err error) {
	c = &client{done: map[uint64]bool{}, abandoned: map[uint64]bool{}, news: make(chan struct{}, 1)}
	d.Server, d.Settings = s.Server, s.Settings
	d.Message, d.Log = c.receive, func(string) {}
	d.Done = c.end
	if s.socketDir != "" {
		d.PipeSocket = filepath.Join(s.socketDir, rand.Text()[:6])
	}
	c.stream, err = wire.Connect(ctx, s.Conn, d)
	return c, err
}

func (c *client) receive(_ uint64, payload []byte) {
	var message struct {
		ID     json.RawMessage
		Method string
	}
	var id string
	if err := json.Unmarshal(payload, &message); err != nil {
		c.record("", fmt.Errorf("it delivered %.40q, which is not one JSON-RPC message", payload))
	} else if message.Method == "" && json.Unmarshal(message.ID, &id) == nil && !strings.HasPrefix(id, unawaited) {
		c.record(id, nil)
	}
}

func (c *client) end(exchange uint64, err error) {
	c.mu.Lock()
	c.done[exchange] = true
	if c.abandoned[exchange] {
		err = nil
	}
	c.mu.Unlock()
	c.record("", err)
}

func (c *client) record(id string, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if id != "" {
		c.ids = append(c.ids, id)
	}
	if c.failure == nil {
		c.failure = err
	}
	select {
	case c.news <- struct{}{}:
	default:
	}
}

// send makes a request, or a notification if id is empty. No id needs escaping.
func (c *client) send(id, method, params string) {
	frame := sdk.Frame{Method: method, IsRequest: id != "", ProtocolVersion: protocolVersion}
	if method == protocol.Initialize {
		frame.ProtocolVersion = ""
	}
	if frame.IsRequest {
		id = `"id":"` + id + `",`
	}
	frame.Payload = fmt.Appendf(nil, `{"jsonrpc":"2.0",%s"method":"%s","params":%s}`, id, method, params)
	c.exchanges++
	if err := c.stream.Send(c.exchanges, frame); err != nil {
		c.end(c.exchanges, err)
	}
}

func (c *client) handshake(ctx context.Context) error {
	const rest = `"capabilities":{},"clientInfo":{"name":"mooring-contract","version":"1"}`
	c.send("hello", protocol.Initialize, `{"protocolVersion":"`+protocolVersion+`",`+rest+`}`)
	if err := c.await(ctx, "hello"); err != nil {
		return err
	}
	c.send("", protocol.Initialized, "{}")
	return nil
}

// ping sends a request for each id, and then waits for them all.
func (c *client) ping(ctx context.Context, ids ...string) error {
	for _, id := range ids {
		c.send(id, protocol.Ping, "{}")
	}
	return c.await(ctx, ids...)
}

// await waits for one response to each id, in any order, and for no other.
func (c *client) await(ctx context.Context, ids ...string) error {
	ids = slices.Clone(ids)
	for ended := false; ; {
		c.mu.Lock()
		arrived, failure := c.ids, c.failure
		c.ids, c.failure = nil, nil
		c.mu.Unlock()
		for _, id := range arrived {
			i := slices.Index(ids, id)
			if i < 0 {
				const message = "a response came with the id %.40q, which no request awaits: " +
					"a frame was changed or repeated"
				return fmt.Errorf(message, id)
			}
			ids = slices.Delete(ids, i, i+1)
		}
		switch {
		case failure != nil, len(ids) == 0:
			return failure
		case ended:
			return fmt.Errorf("the connection ended: %w", c.stream.Err())
		}
		select {
		case <-c.news:
		case <-c.stream.Ended():
			ended = true
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// abandon aborts each exchange from first on. If the transport has exchanges, it waits for their ends.
func (c *client) abandon(ctx context.Context, first uint64) error {
	c.mu.Lock()
	for exchange := first; exchange <= c.exchanges; exchange++ {
		c.abandoned[exchange] = true
		if c.stream.Abort(exchange) {
			c.done[exchange] = true
		}
	}
	c.mu.Unlock()
	for deadline := time.After(releaseTimeout); c.stream.Traits().Exchanges && first <= c.exchanges; {
		c.mu.Lock()
		done := c.done[first]
		c.mu.Unlock()
		if done {
			first++
			continue
		}
		select {
		case <-c.news:
		case <-c.stream.Ended():
			return fmt.Errorf("the connection ended when the host gave up on a request: %w", c.stream.Err())
		case <-deadline:
			return errors.New("an exchange went on after the host gave up on it: " +
				"Write must return when its context ends")
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

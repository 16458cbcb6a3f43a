package contract

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/mooring/mooring/internal/plugin/wire"
	"github.com/mooring/mooring/sdk"
)

func transportChecks() []Check {
	return []Check{
		sessionCheck("it carries a request and its response", largeLimit,
			func(ctx context.Context, _ Subject, c *client) error {
				return c.ping(ctx, "one")
			}),
		sessionCheck("it carries a large message unchanged", largeLimit,
			func(ctx context.Context, _ Subject, c *client) error {
				return c.ping(ctx, strings.Repeat("Größe 大 <&> ", 5_000))
			}),
		sessionCheck("it carries many requests at once, each once", largeLimit, manyRequests),
		sessionCheck("an oversize message fails one call and no more", smallLimit, oversizeMessage),
		sessionCheck("requests that the host gives up on fail alone", largeLimit, abandonedRequests),
		sessionCheck("its connections are independent", largeLimit, twoConnections),
		sessionCheck("it closes within four seconds", largeLimit, closes),
		webCheck("it sends the server's headers and credentials, and reports a refusal", authorized),
		webCheck("it sends nothing when credentials cannot be had", unauthorized),
		webCheck("it stops waiting for a server when the host gives up", stalledServer),
	}
}

// hasNoServer allows, as a config does, that settings alone say where to go.
func (s Subject) hasNoServer() bool {
	return s.Server.URL == "" && s.Server.Command == nil && string(s.Settings) == "{}"
}

// sessionCheck runs on a connection that has been through MCP's handshake. If the transport hands over the server's
// pipes, the check runs again without that, since not every host can take them.
func sessionCheck(name string, limit int, run func(context.Context, Subject, *client) error) Check {
	return Check{name, func(ctx context.Context, s Subject) error {
		if s.hasNoServer() {
			return ErrNeedsServer
		}
		try := func() (wasPiped bool, _ error) {
			c, err := connect(ctx, s, wire.Dial{MaxMessageBytes: limit})
			if err != nil {
				return false, err
			}
			defer c.stream.Close()
			if err = c.handshake(ctx); err == nil {
				err = run(ctx, s, c)
			}
			return c.stream.IsPiped(), err
		}
		switch wasPiped, err := try(); {
		case !wasPiped:
			return err
		case err != nil:
			return fmt.Errorf("through the pipes that it has handed over: %w", err)
		}
		s.socketDir = ""
		_, err := try()
		return err
	}}
}

func manyRequests(ctx context.Context, _ Subject, c *client) error {
	ids := make([]string, concurrency)
	for i := range ids {
		ids[i] = strconv.Itoa(i)
	}
	if err := c.ping(ctx, ids...); err != nil {
		return err
	}
	return c.ping(ctx, "last") // A repeated response comes before this one.
}

const smallLimit = 32 << 10

func oversizeMessage(ctx context.Context, _ Subject, c *client) error {
	err := c.ping(ctx, strings.Repeat("x", 2*smallLimit))
	if _, oversize := errors.AsType[*sdk.OversizeError](err); !oversize {
		return fmt.Errorf("a message over MaxMessageBytes gave no OversizeError, but: %w", err)
	}
	return c.ping(ctx, "after")
}

func twoConnections(ctx context.Context, s Subject, first *client) error {
	second, err := connect(ctx, s, wire.Dial{MaxMessageBytes: largeLimit})
	if err != nil {
		return fmt.Errorf("a second connection: %w", err)
	}
	err = second.handshake(ctx)
	second.stream.Close()
	if err != nil {
		return fmt.Errorf("a second connection: %w", err)
	}
	if err := first.ping(ctx, "still"); err != nil {
		return fmt.Errorf("after another connection was closed: %w", err)
	}
	return nil
}

func closes(_ context.Context, _ Subject, c *client) error {
	c.stream.Close()
	if errors.Is(c.stream.Err(), context.Canceled) {
		return errors.New("the connection is still open: Close must return, and must unblock Read and Write")
	}
	return broken(c.stream.Err())
}

// webCheck points a transport whose url is HTTP or WebSocket at a refuser. Any
// other kind of transport owes nothing here.
func webCheck(name string, run func(context.Context, Subject, *refuser) error) Check {
	return Check{name, func(ctx context.Context, s Subject) error {
		if s.hasNoServer() {
			return ErrNeedsServer
		}
		scheme, _, _ := strings.Cut(s.Server.URL, ":")
		plain := map[string]string{"http": "http", "https": "http", "ws": "ws", "wss": "ws"}[scheme]
		if plain == "" {
			return nil
		}
		r, err := startRefuser()
		if err != nil {
			return err
		}
		defer r.close()
		s.Server.URL, s.Server.Headers = r.url(plain), http.Header{"X-Contract": {"header"}}
		return run(ctx, s, r)
	}}
}

// attempt returns what stops a handshake, whether on connecting or on sending.
func attempt(ctx context.Context, s Subject, authorize func(*sdk.Challenge) (sdk.Credentials, error)) error {
	c, err := connect(ctx, s, wire.Dial{
		MaxMessageBytes: largeLimit,
		Authorize: func(_ context.Context, _ uint64, _ sdk.Request, challenge *sdk.Challenge) (sdk.Credentials, error) {
			return authorize(challenge)
		},
	})
	if err != nil {
		return err
	}
	defer c.stream.Close()
	return c.handshake(ctx)
}

func authorized(ctx context.Context, s Subject, r *refuser) error {
	err := attempt(ctx, s, func(challenge *sdk.Challenge) (sdk.Credentials, error) {
		switch {
		case challenge == nil:
			return sdk.Credentials{Headers: http.Header{"Authorization": {"first"}}}, nil
		case challenge.Attempt == 1:
			return sdk.Credentials{Headers: http.Header{"Authorization": {"second"}}}, nil
		}
		return sdk.Credentials{}, sdk.ErrGiveUp
	})
	refusal, _ := errors.AsType[*sdk.HTTPError](err)
	switch sent := r.last.Load(); {
	case broken(err) != nil:
		return err
	case sent == nil || sent.Get("X-Contract") == "":
		return errors.New("the server's headers were not sent; use Link.HTTPClient")
	case sent.Get("Authorization") != "second":
		return errors.New("it did not ask for credentials, and again after a 401; use Link.HTTPClient")
	case refusal == nil || refusal.Status != http.StatusUnauthorized:
		return errors.New("a 401 was not reported as an HTTPError; use sdk.NewHTTPError")
	}
	return nil
}

func unauthorized(ctx context.Context, s Subject, r *refuser) error {
	needLogin := func(*sdk.Challenge) (sdk.Credentials, error) { return sdk.Credentials{}, sdk.ErrLoginRequired }
	err := attempt(ctx, s, needLogin)
	switch {
	case broken(err) != nil:
		return err
	case r.last.Load() != nil:
		return errors.New("it sent a request although Authorize had failed")
	case !errors.Is(err, sdk.ErrLoginRequired):
		return errors.New("the error from Authorize lost its identity; wrap it with %w")
	}
	return nil
}

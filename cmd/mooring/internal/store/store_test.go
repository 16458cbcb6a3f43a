package store

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/mooring/mooring/internal/testing/expect"
)

func set(value string) changeFunc {
	return func([]byte) ([]byte, error) { return []byte(value), nil }
}

func TestAValueInMemoryLastsForItsTTL(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m Memory
		expect.OK(t, m.Update(t.Context(), "key", time.Minute, set("value")))
		time.Sleep(time.Minute - time.Second)
		expect.Equal(t, string(expect.Value(m.Get(t.Context(), "key"))(t)), "value")
		time.Sleep(time.Second)
		expect.Equal(t, expect.Value(m.Get(t.Context(), "key"))(t), nil)

		time.Sleep(sweepInterval)
		expect.OK(t, m.Update(t.Context(), "other", time.Minute, set("value")))
		expect.Equal(t, len(m.values), 1)
	})
}

func TestUpdatesInMemoryAreAtomic(t *testing.T) {
	var m Memory
	var updating sync.WaitGroup
	for range 50 {
		updating.Go(func() {
			grow := func(old []byte) ([]byte, error) { return append(slices.Clone(old), '+'), nil }
			if err := m.Update(t.Context(), "key", time.Hour, grow); err != nil {
				t.Error(err)
			}
		})
	}
	updating.Wait()

	refused := errors.New("refused")
	err := m.Update(t.Context(), "key", time.Hour, func([]byte) ([]byte, error) { return nil, refused })
	expect.Error(t, err, refused)
	expect.Equal(t, len(expect.Value(m.Get(t.Context(), "key"))(t)), 50)
}

// opened returns a store that has made no connection.
func opened(t *testing.T, address string, log hclog.Logger, keys ...string) *Postgres {
	p := expect.Value(Open("postgres://user:hunter2@"+address+"/db?sslmode=disable", keys, log))(t)
	t.Cleanup(p.Close)
	return p
}

func TestASealedValueOpensOnlyUnderItsNameAndWithItsKey(t *testing.T) {
	withKeys := func(keys ...string) *Postgres { return opened(t, "127.0.0.1", hclog.NewNullLogger(), keys...) }
	sealed := withKeys("old").seal("name", []byte("a label"))
	expect.Lacks(t, string(sealed), "a label")

	rotated := withKeys("new", "old")
	expect.Equal(t, string(expect.Value(rotated.open("name", sealed))(t)), "a label")
	_, err := rotated.open("another name", sealed)
	expect.Contains(t, fmt.Sprint(err), "does not open")
	_, err = withKeys("new").open("name", sealed)
	expect.Contains(t, fmt.Sprint(err), "store_other_keys")
	_, err = rotated.open("name", append([]byte{formatVersion + 1}, sealed[1:]...))
	expect.Contains(t, fmt.Sprint(err), "newer Mooring")
}

func TestAnOutageIsLoggedOnceAndShowsNoPassword(t *testing.T) {
	listener := expect.Value(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer listener.Close()
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			_ = conn.Close()
		}
	}()
	var logged strings.Builder
	p := opened(t, listener.Addr().String(), hclog.New(&hclog.LoggerOptions{Output: &logged}), "key")

	for range maxConnections + 1 { // A failed connection must give its place in the pool back.
		err := p.Update(t.Context(), "name", time.Minute, set("value"))
		expect.Contains(t, fmt.Sprint(err), "cannot use the store, PostgreSQL at "+listener.Addr().String())
		expect.Lacks(t, fmt.Sprint(err), "hunter2", "in time")
	}
	expect.Equal(t, strings.Count(logged.String(), "until the store is back"), 1)
}

func TestABadURLIsNotQuoted(t *testing.T) {
	_, err := Open("postgres://user:hunter2@127.0.0.1:port/db", []string{"key"}, hclog.NewNullLogger())
	expect.Contains(t, fmt.Sprint(err), "not a usable PostgreSQL URL")
	expect.Lacks(t, fmt.Sprint(err), "hunter2")
}

func TestTheNextHostIsTriedInTimeIfTheFirstIsSilent(t *testing.T) {
	silent := expect.Value(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer silent.Close()
	next := expect.Value(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer next.Close()
	var wasTried atomic.Bool
	go func() {
		for conn, err := next.Accept(); err == nil; conn, err = next.Accept() {
			wasTried.Store(true)
			_ = conn.Close()
		}
	}()
	url := fmt.Sprintf("postgres://%s,%s/mooring?connect_timeout=10", silent.Addr(), next.Addr())
	p := expect.Value(Open(url, []string{"key"}, hclog.NewNullLogger()))(t)
	defer p.Close()
	_, err := p.Get(t.Context(), "name")
	expect.Error(t, err, nil, "cannot use the store")
	expect.Equal(t, wasTried.Load(), true)
}

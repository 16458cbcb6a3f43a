// Package store keeps values that expire: in PostgreSQL for replicas, in files for one machine, and in memory for
// one process.
package store

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/mooring/mooring/internal/secret/seal"
)

const (
	// timeout bounds each Get and Update, with its waits.
	timeout = 5 * time.Second
	// sweepInterval is how often expired rows are deleted.
	sweepInterval = 10 * time.Minute

	formatVersion = 1
)

// Statements have only numbers in them, and are sent as text. So each is one
// round trip, and needs nothing of a connection that a pooler would not keep.
const (
	createTable = `SELECT pg_advisory_xact_lock(7885642897286850407);
		CREATE TABLE IF NOT EXISTS mooring_state
		(name bytea PRIMARY KEY, sealed bytea NOT NULL, expires timestamptz NOT NULL)`
	selectValue = `SELECT encode(sealed, 'base64') FROM mooring_state
		WHERE name = decode('%x', 'hex') AND expires > clock_timestamp()`
	// The timeouts free a lock whose holder hangs or is cut off. At a stricter isolation level, the statement would
	// read the value from before the wait for the lock.
	lockValue = `BEGIN ISOLATION LEVEL READ COMMITTED;
		SET LOCAL idle_in_transaction_session_timeout = '3s'; SET LOCAL lock_timeout = '5s';
		SELECT pg_advisory_xact_lock(%d); ` + selectValue
	commitValue = `INSERT INTO mooring_state
		VALUES (decode('%x', 'hex'), decode('%x', 'hex'), clock_timestamp() + %d * interval '1 millisecond')
		ON CONFLICT (name) DO UPDATE SET sealed = excluded.sealed, expires = excluded.expires; COMMIT`
	commitRemoval = `DELETE FROM mooring_state WHERE name = decode('%x', 'hex'); COMMIT`
	deleteExpired = `DELETE FROM mooring_state
		WHERE name IN (SELECT name FROM mooring_state WHERE expires < now() FOR UPDATE SKIP LOCKED)`

	undefinedTable = "42P01"
)

// Postgres is a [host.Store]. The database sees neither keys nor values.
type Postgres struct {
	pool *pool
	// keys has first the one that seals.
	keys []seal.Key
	log  hclog.Logger
	// turns keep the updates of one key from each taking a connection to wait in.
	turns [256]chan struct{}
	down  atomic.Bool

	stop     context.CancelFunc
	sweeping sync.WaitGroup
}

// Open makes no connection. keys has first the one that encrypts, and then any that only decrypt.
func Open(url string, keys []string, log hclog.Logger) (*Postgres, error) {
	pool, err := newPool(url)
	if err != nil {
		return nil, err
	}
	p := &Postgres{pool: pool, log: log}
	for _, key := range keys {
		p.keys = append(p.keys, seal.NewKey(key, "mooring store 1"))
	}
	for i := range p.turns {
		p.turns[i] = make(chan struct{}, 1)
	}
	life, stop := context.WithCancel(context.Background())
	p.stop = stop
	p.sweeping.Go(func() { p.sweep(life) })
	return p, nil
}

// Close ends the connections that are not in use.
func (p *Postgres) Close() {
	p.stop()
	p.sweeping.Wait()
	p.pool.close()
}

// Get is that of [host.Store].
func (p *Postgres) Get(ctx context.Context, key string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	conn, sealed, err := p.read(ctx, fmt.Sprintf(selectValue, sha256.Sum256([]byte(key))))
	if err != nil {
		return nil, err
	}
	p.pool.release(conn)
	return p.open(key, sealed)
}

// Update is that of [host.Store].
func (p *Postgres) Update(ctx context.Context, key string, ttl time.Duration, change changeFunc) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	name := sha256.Sum256([]byte(key))
	select {
	case p.turns[name[0]] <- struct{}{}:
		defer func() { <-p.turns[name[0]] }()
	case <-ctx.Done():
		return p.failed(ctx, ctx.Err())
	}
	conn, sealed, err := p.read(ctx, fmt.Sprintf(lockValue, int64(binary.BigEndian.Uint64(name[:])>>1), name))
	if err != nil {
		return err
	}
	defer p.pool.release(conn)
	value, err := p.open(key, sealed)
	if err == nil {
		value, err = change(value)
	}
	if err != nil {
		_, _ = query(ctx, conn, "ROLLBACK") // Otherwise the connection is not kept.
		return err
	}
	commit := fmt.Sprintf(commitRemoval, name)
	if value != nil {
		commit = fmt.Sprintf(commitValue, name, p.seal(key, value), ttl.Milliseconds())
	}
	if _, err = query(ctx, conn, commit); err != nil {
		return p.failed(ctx, err)
	}
	return nil
}

// read runs statements that can be tried again. Unless it fails, the caller releases the connection.
func (p *Postgres) read(ctx context.Context, sql string) (*pgconn.PgConn, []byte, error) {
	for created := false; ; {
		conn, reused, err := p.pool.acquire(ctx)
		if err != nil {
			return nil, nil, p.failed(ctx, err)
		}
		value, err := query(ctx, conn, sql)
		if err == nil {
			if p.down.CompareAndSwap(true, false) {
				p.log.Warn("the store is back")
			}
			return conn, value, nil
		}
		again := reused && conn.IsClosed() && ctx.Err() == nil // The server may have restarted since.
		if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == undefinedTable && !created {
			_, _ = query(ctx, conn, "ROLLBACK")
			_, err = query(ctx, conn, createTable)
			created, again = true, err == nil
		}
		p.pool.release(conn)
		if !again {
			return nil, nil, p.failed(ctx, err)
		}
	}
}

// failed logs the first failure of an outage.
func (p *Postgres) failed(ctx context.Context, cause error) error {
	if errors.Is(cause, context.DeadlineExceeded) { // A host that has gone silent would do the same to each connection.
		p.pool.close()
	}
	err := p.pool.describe(cause)
	if !errors.Is(ctx.Err(), context.Canceled) && p.down.CompareAndSwap(false, true) {
		p.log.Warn("calls that a rule judges by labels or rates are denied until the store is back", "error", err)
	}
	return err
}

// seal binds a value to its key, so that nobody who can write to the database can move it to another key.
func (p *Postgres) seal(key string, value []byte) []byte {
	return append([]byte{formatVersion}, p.keys[0].Seal([]byte(key), value)...)
}

func (p *Postgres) open(key string, sealed []byte) ([]byte, error) {
	if len(sealed) == 0 {
		return nil, nil
	} else if sealed[0] != formatVersion {
		return nil, fmt.Errorf("the store has a value of format %d, from a newer Mooring", sealed[0])
	}
	for _, k := range p.keys {
		if value, ok := k.Open([]byte(key), sealed[1:]); ok {
			return append([]byte{}, value...), nil
		}
	}
	return nil, errOtherKey
}

func (p *Postgres) sweep(life context.Context) {
	for ticks := time.Tick(sweepInterval); ; {
		select {
		case <-ticks:
		case <-life.Done():
			return
		}
		ctx, cancel := context.WithTimeout(life, time.Minute)
		if conn, _, err := p.read(ctx, deleteExpired); err == nil {
			p.pool.release(conn)
		}
		cancel()
	}
}

package store

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/go-hclog"
	"golang.org/x/time/rate"
)

const deleteValue = `DELETE FROM mooring_state WHERE name = decode('%x', 'hex')`

var errOtherKey = errors.New("store_key does not open a value in the store: " +
	"add the key that saved it to store_other_keys")

// Replaceable is a [host.Store] for what a person can make anew, as by signing in again.
// A value that no key opens counts as none, and stays as it is until it is updated.
type Replaceable struct {
	postgres *Postgres
	lost     *lostValues
}

// NewReplaceable keeps its values in p.
func NewReplaceable(p *Postgres) *Replaceable {
	const advice = "store_key or $MOORING_SERVE_KEY has changed; unless the earlier key is in store_other_keys, " +
		"people must sign in, link and enter their keys again"
	return &Replaceable{p, newLostValues(p.log, advice)}
}

// Get is that of [host.Store].
func (r *Replaceable) Get(ctx context.Context, key string) ([]byte, error) {
	value, err := r.postgres.Get(ctx, key)
	if errors.Is(err, errOtherKey) {
		r.lost.warn()
		return nil, nil
	}
	return value, err
}

// Update is that of [host.Store].
func (r *Replaceable) Update(ctx context.Context, key string, ttl time.Duration, change changeFunc) error {
	if err := r.postgres.Update(ctx, key, ttl, change); !errors.Is(err, errOtherKey) {
		return err
	}
	r.lost.warn()
	deleting, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	conn, _, err := r.postgres.read(deleting, fmt.Sprintf(deleteValue, sha256.Sum256([]byte(key))))
	if err != nil {
		return err
	}
	r.postgres.pool.release(conn)
	return r.postgres.Update(ctx, key, ttl, change)
}

// lostValues tells the operator, once a minute at most, of values that a store cannot open.
type lostValues struct {
	log       hclog.Logger
	advice    string
	sometimes rate.Sometimes
}

func newLostValues(log hclog.Logger, advice string) *lostValues {
	return &lostValues{log: log, advice: advice, sometimes: rate.Sometimes{Interval: time.Minute}}
}

func (l *lostValues) warn() {
	l.sometimes.Do(func() { l.log.Warn("a stored value was sealed with another key", "advice", l.advice) })
}

package account

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/sdk"
)

// records are the values of one type in the store. kind has their format's version in it.
type records[T any] struct {
	kind     string
	lifetime time.Duration
}

func (r records[T]) key(id string) string { return r.kind + " " + id }

// errStore marks each failure to read or change a record.
var errStore = errors.New("the store has failed")

// get returns nil if there is none.
func (r records[T]) get(ctx context.Context, store host.Store, id string) (*T, error) {
	data, err := store.Get(ctx, r.key(id))
	if err != nil {
		return nil, sdk.Tag(err, errStore)
	}
	return r.decode(data)
}

// update keeps what change returns. Either value is nil for none.
func (r records[T]) update(ctx context.Context, store host.Store, id string, change func(old *T) *T) error {
	err := store.Update(ctx, r.key(id), r.lifetime, func(data []byte) ([]byte, error) {
		value, err := r.decode(data)
		if err != nil {
			return nil, err
		} else if value = change(value); value == nil {
			return nil, nil
		}
		return json.Marshal(value)
	})
	if err != nil {
		return sdk.Tag(err, errStore)
	}
	return nil
}

func (r records[T]) put(ctx context.Context, store host.Store, id string, value *T) error {
	return r.update(ctx, store, id, func(*T) *T { return value })
}

func (records[T]) decode(data []byte) (value *T, err error) {
	if data != nil {
		err = json.Unmarshal(data, &value)
	}
	return value, err
}

// accountID names one person's account at one server. No server's name has a control character.
func accountID(subject, server string) string { return server + "\n" + subject }

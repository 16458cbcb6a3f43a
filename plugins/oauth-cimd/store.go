package oauthcimd

import (
	"context"
	"time"

	"github.com/mooring/mooring/sdk"
)

// A store keeps records that any number of processes share. One that does not
// exist is nil.
type store interface {
	// read returns the latest record, and never half of an update.
	read(ctx context.Context, key string) ([]byte, error)
	// recent is read for the path of a call: rather than wait, it returns a token
	// that may have been replaced since.
	recent(ctx context.Context, key string) ([]byte, error)
	// update replaces a record with what change returns, unless that fails. No
	// other update of that key runs meanwhile, anywhere. Once change has been
	// called, its result is saved even if ctx ends.
	update(ctx context.Context, key string, change func(old []byte) ([]byte, error)) error
	// reserve is for a change to call before it spends a token. It fails if the
	// result could not be saved. Otherwise that is kept until it has been.
	reserve() error
	// put is update for a new login, which must not be lost. If the latest record cannot be had, change
	// gets the last that was known. It may be called twice.
	put(ctx context.Context, key string, change func(old []byte) ([]byte, error)) error
	// patience is how long a call that could do without an update should wait for its lock.
	patience() time.Duration
}

const (
	lockPoll = 10 * time.Millisecond
	lockWait = 2 * time.Minute
	// retryInterval is the pause between attempts to save what a store missed.
	retryInterval = time.Second
)

// openStore makes no connection.
func (s *settings) openStore(server sdk.Server) (store, error) {
	files := folder{server.StateDir}
	if s.Store == "" {
		return newFileStore(files), nil
	}
	db, err := newDatabase(s.Store)
	if err != nil {
		return nil, err
	}
	keys, err := newKeyring(s.StoreKey, s.StoreOtherKeys)
	if err != nil {
		return nil, err
	}
	return &sharedStore{
		db: db, keys: keys, copies: copyStore{files: files},
		isPersons: server.Subject != "", turn: make(chan struct{}, 1),
	}, nil
}

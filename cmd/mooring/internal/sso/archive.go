package sso

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2/maybe"
	"github.com/hashicorp/go-hclog"

	"github.com/mooring/mooring/internal/state/folders"
)

const (
	archiveVersion = 1
	// archivedFor bounds how long ago a key may have been withdrawn that a restart during an outage takes up again.
	archivedFor = 7 * 24 * time.Hour
)

// An Archive keeps what providers have published, so that a restart during their outage locks nobody out.
// It is a host.Store. Whoever can write to it can sign tokens.
type Archive interface {
	Get(ctx context.Context, key string) ([]byte, error)
	Update(ctx context.Context, key string, ttl time.Duration, change func(old []byte) ([]byte, error)) error
}

type archived[T any] struct {
	Version int        `json:"version"`
	Edition edition[T] `json:"edition"`
}

func save[T any](ctx context.Context, a Archive, name string, e edition[T], log hclog.Logger) {
	encode := func([]byte) ([]byte, error) { return json.Marshal(archived[T]{archiveVersion, e}) }
	if err := a.Update(ctx, name, archivedFor, encode); err != nil && ctx.Err() == nil {
		log.Info("a restart would need the provider, since nothing of it can be kept", "error", err)
	}
}

// load takes what is unreadable for absent, since the next fetch that works replaces it.
func load[T any](ctx context.Context, a Archive, name string) (_ edition[T], ok bool) {
	var kept archived[T]
	data, err := a.Get(ctx, name)
	isRead := err == nil && json.Unmarshal(data, &kept) == nil && kept.Version == archiveVersion
	return kept.Edition, isRead && time.Since(kept.Edition.Fetched) < archivedFor
}

// A Folder is the [Archive] of a gateway that has no database.
type Folder string

func (f Folder) path(key string) string {
	return filepath.Join(string(f), folders.NameFor(key)+".json")
}

// Get is that of [Archive].
func (f Folder) Get(_ context.Context, key string) ([]byte, error) { return os.ReadFile(f.path(key)) }

// Update shows change no old value, and takes no lock: of two writers, either will do.
func (f Folder) Update(_ context.Context, key string, _ time.Duration, change func([]byte) ([]byte, error)) error {
	value, err := change(nil)
	if err == nil {
		err = os.MkdirAll(string(f), 0o700)
	}
	if err != nil {
		return err
	}
	return maybe.WriteFile(f.path(key), value, 0o600)
}

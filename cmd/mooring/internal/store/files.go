package store

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/hashicorp/go-hclog"

	"github.com/mooring/mooring/internal/secret/seal"
)

const lockPoll = 10 * time.Millisecond

// Files is a [host.Store] that outlasts a restart, for the processes of one machine. Each value is a file that is
// named by a SHA-256. The file has the format's version, and then a [fileValue] under AES-256-GCM.
//
// A value that the key does not open counts as none, and stays as it is until it is given a new value.
type Files struct {
	dir  string
	key  seal.Key
	lost *lostValues
}

type fileValue struct {
	Value   []byte    `json:"value"`
	Expires time.Time `json:"expires"`
}

// NewFiles makes its folder at the first update.
func NewFiles(dir, key string, log hclog.Logger) *Files {
	const advice = "$MOORING_SERVE_KEY has changed; unless it is set back, people must enter their keys again"
	return &Files{dir, seal.NewKey(key, "mooring files 1"), newLostValues(log, advice)}
}

func (f *Files) path(key string) string {
	return filepath.Join(f.dir, fmt.Sprintf("%x", sha256.Sum256([]byte(key))))
}

// Get is that of [host.Store].
func (f *Files) Get(_ context.Context, key string) ([]byte, error) {
	sealed, err := os.ReadFile(f.path(key))
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && len(sealed) == 0:
		return nil, nil
	case err != nil:
		return nil, err
	case sealed[0] != formatVersion:
		return nil, fmt.Errorf("%s has format %d, from a newer Mooring", f.path(key), sealed[0])
	}
	var stored fileValue
	if plain, ok := f.key.Open([]byte(key), sealed[1:]); !ok || json.Unmarshal(plain, &stored) != nil {
		f.lost.warn()
	} else if time.Now().Before(stored.Expires) {
		return stored.Value, nil
	}
	return nil, nil
}

// Update is that of [host.Store].
func (f *Files) Update(ctx context.Context, key string, ttl time.Duration, change changeFunc) error {
	if err := os.MkdirAll(f.dir, 0o700); err != nil {
		return err
	}
	lock, err := f.lock(ctx)
	if err != nil {
		return err
	}
	defer lock.Close()
	value, err := f.Get(ctx, key)
	if err == nil {
		value, err = change(value)
	}
	if err != nil {
		return err
	} else if value != nil {
		return f.write(key, fileValue{value, time.Now().Add(ttl)})
	} else if err := os.Remove(f.path(key)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// RemoveOlderThan removes the values that have not been written for that long. It goes by the files' times,
// since only whoever knows a value's name can read when that value expires.
func (f *Files) RemoveOlderThan(ctx context.Context, age time.Duration) error {
	files, err := os.ReadDir(f.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	lock, err := f.lock(ctx)
	if err != nil {
		return err
	}
	defer lock.Close()
	var failures []error
	for _, file := range files {
		path, isValue := filepath.Join(f.dir, file.Name()), len(file.Name()) == 2*sha256.Size
		if info, err := os.Stat(path); isValue && err == nil && time.Since(info.ModTime()) > age {
			failures = append(failures, os.Remove(path))
		}
	}
	return errors.Join(failures...)
}

func (f *Files) lock(ctx context.Context) (*flock.Flock, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	lock := flock.New(filepath.Join(f.dir, "lock"), flock.SetPermissions(0o600))
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return nil, fmt.Errorf("locking %s: %w", lock.Path(), err)
	}
	return lock, nil
}

// write goes by way of a draft, so that a reader never sees half of a value.
func (f *Files) write(key string, stored fileValue) error {
	plain, err := json.Marshal(stored)
	if err != nil {
		return err
	}
	draft, err := os.OpenFile(filepath.Join(f.dir, "draft"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = draft.Write(append([]byte{formatVersion}, f.key.Seal([]byte(key), plain)...))
	if err = errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), f.path(key))
}

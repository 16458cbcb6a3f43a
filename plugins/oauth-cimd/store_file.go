package oauthcimd

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"sync/atomic"
	"time"
)

// A fileStore keeps one server's record in the state folder.
//
// If a token was spent and its successor cannot be saved, the store serves that from
// memory and tries again. It keeps the file locked meanwhile, since another process
// would spend the old token again, for which a provider may revoke the login.
type fileStore struct {
	folder  folder
	unsaved atomic.Pointer[[]byte]

	// turn is held for an update, and guards what follows it.
	turn chan struct{}
	// file is set during an update, and while there is something unsaved.
	file     *lockedFile
	reserved bool
}

func newFileStore(f folder) *fileStore { return &fileStore{folder: f, turn: make(chan struct{}, 1)} }

func (s *fileStore) read(_ context.Context, key string) ([]byte, error) {
	if data := s.unsaved.Load(); data != nil {
		return *data, nil
	}
	return s.folder.read(key)
}

func (s *fileStore) recent(ctx context.Context, key string) ([]byte, error) { return s.read(ctx, key) }

func (*fileStore) patience() time.Duration { return lockWait }

func (s *fileStore) put(ctx context.Context, key string, change func([]byte) ([]byte, error)) error {
	return s.update(ctx, key, change)
}

func (s *fileStore) update(ctx context.Context, key string, change func([]byte) ([]byte, error)) error {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := s.saveUnsaved(); err != nil {
		return fmt.Errorf("the last token is still not saved: %w", err)
	}
	file, err := s.folder.lock(ctx, key)
	if err != nil {
		return err
	}
	s.file, s.reserved = file, false
	data, err := change(file.data)
	if err == nil && !bytes.Equal(data, file.data) {
		err = file.save(data)
		if err != nil && s.reserved {
			s.keep(data, err)
			return nil
		}
	}
	file.unlock()
	return err
}

func (s *fileStore) reserve() error {
	if s.reserved {
		return nil
	}
	err := s.file.reserve()
	s.reserved = err == nil
	return err
}

// keep tries to save data until that works, or the process ends.
func (s *fileStore) keep(data []byte, cause error) {
	s.unsaved.Store(&data)
	fmt.Fprintln(os.Stderr, "a new token is in memory alone, until it can be saved:", cause)
	go func() {
		for s.unsaved.Load() == &data {
			time.Sleep(retryInterval)
			s.turn <- struct{}{}
			_ = s.saveUnsaved()
			<-s.turn
		}
	}()
}

// saveUnsaved is called with the turn held.
func (s *fileStore) saveUnsaved() error {
	data := s.unsaved.Load()
	if data == nil {
		return nil
	}
	if err := s.file.save(*data); err != nil {
		return err
	}
	s.unsaved.Store(nil)
	s.file.unlock()
	return nil
}

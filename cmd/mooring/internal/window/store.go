package window

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/mooring/mooring/internal/state/folders"
)

const (
	// An update waits for another at this interval, and for this long.
	lockInterval, lockWait = time.Millisecond, 2 * time.Second
	// keepFor protects the files of a process that cannot be seen from here, such as one in a container.
	keepFor = 24 * time.Hour
)

// A Store keeps the labels and rates of one window in files, for as long as its process runs. So they hold
// whichever process serves a connection of that window, and outlast a worker. It is a host.Store.
type Store struct {
	// prefix begins the path of each of its files.
	prefix string
}

// OpenStore returns the store of a window under one config, and removes the old files of windows that are gone.
func OpenStore(w Window, configPath string) (*Store, error) {
	state, err := folders.State()
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(state, "windows")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	sweep(dir)
	return &Store{filepath.Join(dir, w.filePrefix()+folders.NameForConfig(configPath))}, nil
}

func (w Window) filePrefix() string { return fmt.Sprintf("%d-%s-", w.PID, folders.NameFor(w.Start)) }

func sweep(dir string) {
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		if info, err := file.Info(); err != nil || time.Since(info.ModTime()) < keepFor {
			continue
		}
		digits, _, _ := strings.Cut(file.Name(), "-")
		pid, _ := strconv.Atoi(digits)
		if w, isRunning := Find(pid); !isRunning || !strings.HasPrefix(file.Name(), w.filePrefix()) {
			_ = os.Remove(filepath.Join(dir, file.Name()))
		}
	}
}

func (s *Store) path(key string) string { return s.prefix + "-" + folders.NameFor(key) + ".json" }

// Get returns nil if the key has no value.
func (s *Store) Get(ctx context.Context, key string) (value []byte, err error) {
	err = s.locked(ctx, func() error {
		value, err = s.read(key)
		return err
	})
	return value, err
}

// Update keeps the result of change for as long as the window's process runs, whatever the time that is asked for.
func (s *Store) Update(ctx context.Context, key string, _ time.Duration, change func([]byte) ([]byte, error)) error {
	return s.locked(ctx, func() error {
		value, err := s.read(key)
		if err == nil {
			value, err = change(value)
		}
		if err != nil {
			return err
		}
		// Nothing is flushed to the disk, since no window outlasts the machine's memory.
		next := s.path(key) + ".next"
		if err := os.WriteFile(next, value, 0o600); err != nil {
			return err
		}
		return os.Rename(next, s.path(key))
	})
}

func (s *Store) read(key string) ([]byte, error) {
	value, err := os.ReadFile(s.path(key))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return value, err
}

func (s *Store) locked(ctx context.Context, f func() error) error {
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	lock := flock.New(s.prefix + ".lock")
	if _, err := lock.TryLockContext(ctx, lockInterval); err != nil {
		return err
	}
	return errors.Join(f(), lock.Close())
}

// String tells the store from that of any other window.
func (s *Store) String() string { return s.prefix }

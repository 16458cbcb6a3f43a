package control

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strconv"

	"github.com/gofrs/flock"
)

// ErrTaken means that another worker serves the config.
var ErrTaken = errors.New("a worker is already running for this config; see it with: mooring status")

// maxSlots bounds the agents on one config that restart and approve can reach.
const maxSlots = 100

// atAddress calls use with an address for path. One may be only about 100 bytes
// long, which Linux lets us get round by naming the folder's descriptor.
func atAddress[T any](path string, use func(*net.UnixAddr) (T, error)) (socket T, err error) {
	if len(path) > 100 && runtime.GOOS == "linux" {
		dir, err := os.Open(filepath.Dir(path))
		if err != nil {
			return socket, err
		}
		defer dir.Close()
		path = fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), filepath.Base(path))
	}
	return use(&net.UnixAddr{Net: "unix", Name: path})
}

// A Socket is the right to one of a config's places.
type Socket struct {
	Path     string
	lock     *flock.Flock
	listener *net.UnixListener
	// file tells the socket from another process's, which takes its path if the state folder is deleted.
	file fs.FileInfo
}

// ListenBeside claims a socket for a mooring serve that is not a worker, and that no command shares.
func ListenBeside(configPath string) (s *Socket, err error) {
	for slot := 1; slot <= maxSlots; slot++ {
		if s, err = Listen(configPath, Place(strconv.Itoa(slot))); !errors.Is(err, ErrTaken) {
			break
		}
	}
	return s, err
}

func makePrivate(dir string) error { return errors.Join(os.MkdirAll(dir, 0o700), os.Chmod(dir, 0o700)) }

// Listen claims a socket of a config, and replaces one that a killed worker left.
func Listen(configPath string, place Place) (*Socket, error) {
	path, err := socketPath(configPath, place)
	if err == nil {
		err = makePrivate(filepath.Dir(path))
	}
	if err != nil {
		return nil, err
	}
	s := &Socket{Path: path, lock: flock.New(path + ".lock")}
	if locked, err := s.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, ErrTaken
	}
	_ = os.Remove(path)
	listenAt := func(a *net.UnixAddr) (*net.UnixListener, error) { return net.ListenUnix("unix", a) }
	s.listener, err = atAddress(path, listenAt)
	if err != nil {
		err = fmt.Errorf("%w; set MOORING_STATE_DIR to a short path on a local disk", err)
		return nil, errors.Join(err, s.lock.Close())
	}
	s.listener.SetUnlinkOnClose(false)
	s.file, err = os.Stat(path)
	return s, errors.Join(err, os.Chmod(path, 0o600))
}

// Close stops listening, and lets another worker take over. It may be called again.
func (s *Socket) Close() {
	atPath, _ := os.Stat(s.Path)
	if s.listener.Close() == nil {
		if os.SameFile(atPath, s.file) {
			_ = os.Remove(s.Path)
		}
		_ = s.lock.Close()
	}
}

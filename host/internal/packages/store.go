package packages

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/hashicorp/go-hclog"
	"golang.org/x/sync/singleflight"

	"github.com/mooring/mooring/host/internal/clock"
	"github.com/mooring/mooring/internal/async"
	"github.com/mooring/mooring/internal/secret/redact"
	"github.com/mooring/mooring/internal/state/folders"
	"github.com/mooring/mooring/internal/state/lockfile"
	"github.com/mooring/mooring/sdk"
)

// timeLimit bounds the resolving or the install of one package.
const timeLimit = 15 * time.Minute

var errTooSlow = errors.New("it did not finish within 15 minutes")

// A Store has the installs in the state folder. Its methods may be called concurrently, and from many processes.
type Store struct {
	StateDir func() (string, error)
	Redactor *redact.Redactor
	Log      hclog.Logger
	// Life bounds the installs. One goes on when those who wait for it give up, so that their next try can succeed.
	Life *async.Life
	// IsTrial means that servers are started only to be listed. Such a start gets a copy of the files that the
	// server has made, and the install that has them stays the current one.
	IsTrial bool

	preparing singleflight.Group
}

// Resolve returns the newest tree that a request allows. Its error may be an [*UnlockableError].
func (s *Store) Resolve(ctx context.Context, e Entry, r *Request) (pin *lockfile.Package, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeLimit, errTooSlow)
	defer cancel()
	dir, err := s.temporaryFolder()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	err = s.inWorkshop(e, dir, func(w *workshop) (err error) {
		pin, err = managerOf(e, r).resolve(ctx, w)
		return err
	})
	return pin, err
}

// Command returns what starts the program of a pin directly, and installs that first if it must. The timeouts of
// ctx stand still meanwhile. An entry that has no pin, or that is not started by npx or uvx, keeps its command.
func (s *Store) Command(ctx context.Context, e Entry, pin *lockfile.Package) (*sdk.Command, error) {
	if pin == nil {
		return e.Command, nil
	}
	r, err := Parse(e.Command)
	if r == nil && err == nil {
		return e.Command, nil
	} else if err != nil || !r.Matches(pin) {
		return nil, ErrStale
	}
	root, err := s.root()
	if err != nil {
		return nil, err
	}
	p := preparation{store: s, entry: e, manager: managerOf(e, r), pin: pin, owner: ownerOf(e)}
	p.family = filepath.Join(root, folders.NameFor(string(r.manager)+" "+r.wanted[0].name))
	p.tree = folders.NameFor(lockfile.Platform + pin.Digest())
	in, err := s.await(ctx, p)
	if err != nil {
		return nil, fmt.Errorf("installing %s: %w", r.wanted[0].name, err)
	}
	dir := filepath.Join(p.shelfOf(p.owner), in.Name)
	c, err := p.manager.command(dir, pin)
	if err == nil && e.isConfined() {
		c.Sandbox = granting(e.Command.Sandbox, in.Layout.Reads, dir)
	}
	return c, err
}

func (s *Store) await(ctx context.Context, p preparation) (install, error) {
	if in, isReady := p.ready(); isReady {
		return in, nil
	}
	defer clock.Pause(ctx)()
	var (
		in   install
		err  error
		done = make(chan struct{})
	)
	s.Life.Go(func() {
		defer close(done)
		bounded, cancel := context.WithTimeoutCause(s.Life, timeLimit, errTooSlow)
		defer cancel()
		shared, failure, _ := s.preparing.Do(p.shelfOf(p.owner)+p.tree, func() (any, error) { return p.run(bounded) })
		in, err = shared.(install), failure
	})
	select {
	case <-done:
		return in, err
	case <-ctx.Done():
		return install{}, context.Cause(ctx)
	}
}

func (s *Store) root() (string, error) {
	dir, err := s.StateDir()
	return filepath.Join(dir, "packages"), err
}

// temporaryFolder lies in the state folder, which no sandboxed server can reach.
func (s *Store) temporaryFolder() (string, error) {
	root, err := s.root()
	if err == nil {
		err = os.MkdirAll(root, 0o700)
	}
	if err != nil {
		return "", err
	}
	return os.MkdirTemp(root, temporaryPrefix)
}

func (s *Store) inWorkshop(e Entry, dir string, work func(*workshop) error) error {
	scratch, err := s.temporaryFolder()
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	return work(&workshop{store: s, entry: e, dir: dir, scratch: scratch})
}

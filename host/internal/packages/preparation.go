package packages

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/mooring/mooring/internal/state/lockfile"
)

// A preparation makes one tree ready to start for one owner.
type preparation struct {
	store   *Store
	entry   Entry
	manager manager
	pin     *lockfile.Package
	owner   owner
	// family is the folder with the shelves of all who run this package, and tree is that of [install].
	family, tree string
}

func ownerOf(e Entry) owner {
	o := owner{Lock: e.Lock, Server: e.Name, IsConfined: e.isConfined()}
	if dir, err := filepath.EvalSymlinks(filepath.Dir(e.Lock)); err == nil {
		o.Lock = filepath.Join(dir, filepath.Base(e.Lock))
	}
	if e.Subject != "" {
		sum := sha256.Sum256([]byte(e.Subject))
		o.Person = hex.EncodeToString(sum[:])
	}
	return o
}

func (p preparation) shelfOf(o owner) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %t", o.Lock, o.Server, o.Person, o.IsConfined))
	return filepath.Join(p.family, hex.EncodeToString(sum[:12]))
}

// ready takes no lock. It is all that a start needs, unless it is the first of its tree.
func (p preparation) ready() (install, bool) {
	s, err := readShelf(p.shelfOf(p.owner))
	if err != nil {
		return install{}, false
	}
	in, isUsable := s.usable(p.tree)
	if !isUsable || in.Name != s.Current {
		return install{}, false
	}
	s.noteUse(in)
	return in, true
}

func (p preparation) run(ctx context.Context) (in install, err error) {
	err = changeShelf(ctx, p.shelfOf(p.owner), func(s *shelf) (err error) {
		s.Owner = p.owner
		var isUsable bool
		if in, isUsable = s.usable(p.tree); !isUsable {
			if in, err = p.install(ctx, s); err != nil {
				return err
			}
		}
		if s.noteUse(in); in.Name == s.Current {
			return nil
		}
		return p.moveTo(s, in)
	})
	if err == nil {
		sweep(filepath.Dir(p.family), time.Now())
	}
	return in, err
}

// install works in the final place, since installs hold their own paths. Each try has a folder of its own.
func (p preparation) install(ctx context.Context, s *shelf) (in install, err error) {
	p.store.Log.Info("installing its locked package", "server", p.entry.Name)
	dir, err := os.MkdirTemp(s.dir, "")
	if err != nil {
		return in, err
	}
	in = install{Name: filepath.Base(dir), Tree: p.tree}
	err = p.store.inWorkshop(p.entry, dir, func(w *workshop) (err error) {
		in.Layout, err = p.manager.install(ctx, w, p.pin)
		return err
	})
	if err == nil {
		err = s.add(in)
	}
	if err != nil {
		_ = os.RemoveAll(dir) // A later sweep tries again.
	}
	return in, err
}

// moveTo gives an install the files that the server has made until now. That is done at the install's first real
// start, and not when it is made, since the earlier one may run for a long time in between.
func (p preparation) moveTo(s *shelf, in install) error {
	made, err := p.madeSoFar(s)
	if err == nil {
		err = s.receive(in, made)
	}
	if err != nil {
		return fmt.Errorf("copying the files that the server has made beside its code: %w", err)
	}
	if p.store.IsTrial {
		return nil
	}
	if earlier, found := s.current(); found {
		s.noteUse(earlier) // It may still be running.
	}
	s.Current = in.Name
	return s.save()
}

// madeSoFar never takes another person's files, nor those from a sandbox, unless they are this owner's own.
func (p preparation) madeSoFar(s *shelf) (madeFiles, error) {
	unconfined := p.owner
	unconfined.IsConfined = false
	before, err := readShelf(p.shelfOf(unconfined))
	if err != nil {
		return madeFiles{}, err
	}
	for _, own := range []*shelf{s, before} {
		if in, found := own.current(); found {
			return own.made(in)
		}
	}
	all := append(p.manager.madeUnderLauncher(p.entry.Command.Env), madeFiles{})
	if p.owner.Person == "" && p.owner.IsConfined {
		all = append(all, p.manager.madeUnderLauncher(p.entry.OwnEnv)...)
	} else if p.owner.Person == "" {
		all = append(all, p.madeByOtherEntries()...)
	}
	return slices.MaxFunc(all, func(a, b madeFiles) int { return a.newest.Compare(b.newest) }), nil
}

// madeByOtherEntries finds the files of an entry that has been renamed, or whose config has moved.
// Under npx, too, all entries of one package had the same files.
func (p preparation) madeByOtherEntries() (all []madeFiles) {
	for _, dir := range below(p.family, "*") {
		other, err := readShelf(dir)
		if err != nil || other.Owner.IsConfined || other.Owner.Person != "" {
			continue
		}
		if in, found := other.current(); found {
			made, _ := other.made(in) // Another entry's damage does not stop this one.
			all = append(all, made)
		}
	}
	return all
}

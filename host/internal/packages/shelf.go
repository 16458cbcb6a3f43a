package packages

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2/maybe"
)

const shelfVersion = 1

// A shelf is the folder with the installs of one owner:
//
//	shelf.json  this type. An install counts once it is listed there, so one that was cut short never runs
//	lock        held by whoever changes the shelf
//	NAME/       an install, which is all that a sandbox is granted
//	NAME.json   the files that the install came with. Its time is that of the install's last start
type shelf struct {
	dir string

	Version int   `json:"version"`
	Owner   owner `json:"owner"`
	// Current names the install that was last started for real, and so has the files that the server has made.
	Current  string    `json:"current,omitempty"`
	Installs []install `json:"installs"`
}

// An owner has installs that nobody else runs. What a sandboxed server has written never runs outside a sandbox.
type owner struct {
	Lock   string `json:"lock"`
	Server string `json:"server"`
	// Person is a hash of the subject, or "".
	Person     string `json:"person,omitempty"`
	IsConfined bool   `json:"confined,omitempty"`
}

// An install is one tree, in a folder of a shelf.
type install struct {
	Name string `json:"name"`
	// Tree stands for the pin and the platform.
	Tree   string `json:"tree"`
	Layout layout `json:"layout"`
}

// readShelf returns an empty shelf if there is none.
func readShelf(dir string) (*shelf, error) {
	s, path := &shelf{dir: dir}, filepath.Join(dir, "shelf.json")
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	} else if err == nil {
		err = json.Unmarshal(data, s)
	}
	if err == nil && s.Version != shelfVersion {
		err = fmt.Errorf("its format is version %d, and this Mooring reads version %d", s.Version, shelfVersion)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w; to install the package again, move its folder away", path, err)
	}
	return s, nil
}

// changeShelf calls change with the shelf as it is once no other process or goroutine is changing it.
func changeShelf(ctx context.Context, dir string, change func(*shelf) error) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return fmt.Errorf("waiting for another install in %s: %w", dir, errors.Join(context.Cause(ctx), err))
	}
	defer lock.Close()
	s, err := readShelf(dir)
	if err != nil {
		return err
	}
	return change(s)
}

func (s *shelf) save() error {
	s.Version = shelfVersion
	data, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return maybe.WriteFile(filepath.Join(s.dir, "shelf.json"), data, 0o600)
}

func (s *shelf) folder(in install) string   { return filepath.Join(s.dir, in.Name) }
func (s *shelf) fileList(in install) string { return s.folder(in) + ".json" }

// usable returns the install of a tree, unless that has lost its files or its Python.
func (s *shelf) usable(tree string) (install, bool) {
	for _, in := range slices.Backward(s.Installs) {
		if in.Tree == tree && exists(filepath.Join(s.folder(in), in.Layout.Witness)) {
			return in, true
		}
	}
	return install{}, false
}

func (s *shelf) current() (install, bool) {
	if at := slices.IndexFunc(s.Installs, func(in install) bool { return in.Name == s.Current }); at >= 0 {
		return s.Installs[at], true
	}
	return install{}, false
}

// add lists an install that is complete, and that no server has run yet.
func (s *shelf) add(in install) error {
	var shipped []string
	walkFiles(s.folder(in), in.Layout.Code, func(name string, _ fs.DirEntry) { shipped = append(shipped, name) })
	data, err := json.Marshal(shipped)
	if err == nil {
		err = maybe.WriteFile(s.fileList(in), data, 0o600)
	}
	if err != nil {
		return err
	}
	s.Installs = append(s.Installs, in)
	return s.save()
}

// shipped returns the files that an install came with, by their names from the folder of its code.
func (s *shelf) shipped(in install) (map[string]bool, error) {
	var names []string
	data, err := os.ReadFile(s.fileList(in))
	if err == nil {
		err = json.Unmarshal(data, &names)
	}
	shipped := make(map[string]bool, len(names))
	for _, name := range names {
		shipped[name] = true
	}
	return shipped, err
}

func (s *shelf) made(in install) (madeFiles, error) {
	shipped, err := s.shipped(in)
	if err != nil {
		return madeFiles{}, err
	}
	return findMade(s.folder(in), in.Layout.Code, func(name string, _ time.Time) bool { return !shipped[name] }), nil
}

// receive gives an install that is not the current one exactly the files of made, if there are any. A file from an
// earlier start of that install, such as a database's journal, would not fit them.
func (s *shelf) receive(in install, made madeFiles) error {
	if made.names == nil {
		return nil
	}
	shipped, err := s.shipped(in)
	if err != nil {
		return err
	}
	to, err := openBelow(s.folder(in), in.Layout.Code)
	if err != nil {
		return err
	}
	defer to.Close()
	isOutdated := func(name string, _ time.Time) bool { return !shipped[name] }
	for _, name := range findMade(s.folder(in), in.Layout.Code, isOutdated).names {
		if err := to.Remove(filepath.FromSlash(name)); err != nil {
			return err
		}
	}
	return made.copyInto(to, shipped)
}

func (s *shelf) noteUse(in install) {
	now := time.Now()
	_ = os.Chtimes(s.fileList(in), now, now) // At worst an install is made again.
}

package packages

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/mooring/mooring/internal/state/lockfile"
)

const (
	temporaryPrefix = "tmp-"
	// keptFor is how long an install that is no longer needed stays after its last start. A process may still
	// run it, and a change of branch may ask for it again.
	keptFor = 14 * 24 * time.Hour
)

// sweep removes what has not been needed for some time. It waits for nobody, and leaves what it cannot remove.
func sweep(root string, now time.Time) {
	for _, dir := range below(root, temporaryPrefix+"*") {
		if now.Sub(changedAt(dir)) > 4*timeLimit { // Its process was killed.
			_ = os.RemoveAll(dir)
		}
	}
	for _, path := range below(root, "*/*/lock") {
		if strings.HasPrefix(path, filepath.Join(root, temporaryPrefix)) {
			continue // A sandboxed step may have made it.
		}
		lock := flock.New(path)
		if isHeld, _ := lock.TryLock(); !isHeld {
			continue
		}
		if s, err := readShelf(filepath.Dir(path)); err == nil {
			sweepShelf(s, now)
		}
		_ = lock.Close()
	}
}

func sweepShelf(s *shelf, now time.Time) {
	if s.Version == 0 { // Without its list, nothing says which folder has the server's files.
		return
	}
	isIdle := func(in install) bool { return now.Sub(changedAt(s.fileList(in))) > keptFor }
	if in, found := s.current(); found && isIdle(in) && !isStillLocked(s.Owner) {
		removeCode(s, in)
	}
	// The newest install may have been made for a server that has yet to start.
	awaitsStart := func(in install) bool {
		return in.Name == s.Installs[len(s.Installs)-1].Name && isStillLocked(s.Owner)
	}
	kept := slices.DeleteFunc(slices.Clone(s.Installs), func(in install) bool {
		return in.Name != s.Current && isIdle(in) && !awaitsStart(in)
	})
	if len(kept) < len(s.Installs) {
		if s.Installs = kept; s.save() != nil {
			return
		}
	}
	for _, path := range below(s.dir, "[0-9]*") {
		name := strings.TrimSuffix(filepath.Base(path), ".json")
		if !slices.ContainsFunc(kept, func(in install) bool { return in.Name == name }) {
			_ = os.RemoveAll(path)
		}
	}
}

// isStillLocked is true if that cannot be told.
func isStillLocked(o owner) bool {
	lock, err := lockfile.Read(o.Lock)
	return err != nil || lock.Package(o.Server) != nil
}

// removeCode leaves only the files that the server has made, for the day when its entry comes back.
func removeCode(s *shelf, in install) {
	root, err := os.OpenRoot(s.folder(in))
	if err != nil {
		return
	}
	defer root.Close()
	made, err := s.made(in)
	if err != nil || root.Remove(in.Layout.Witness) != nil { // Without its witness it is never started again.
		return
	}
	if made.names == nil {
		s.Current = ""
		return
	}
	walkFiles(s.folder(in), in.Layout.Code, func(name string, _ fs.DirEntry) {
		if !slices.Contains(made.names, name) {
			_ = root.Remove(filepath.Join(in.Layout.Code, name))
		}
	})
}

// Package layers finds the files of a config's layers. It reads none of them.
package layers

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// FileName is the name of each layer's own file.
const FileName = "mooring.hcl"

// ManagedVariable names a second managed file, which comes below the system's.
const ManagedVariable = "MOORING_MANAGED_CONFIG"

// A Choice has the fields of config.LayerOptions that say where the layers are.
type Choice struct {
	File, UserFile, Folder string
	NoProject              bool
}

// Places has absolute paths.
type Places struct {
	// System and Extra are the managed files. Each is empty if there is none.
	System, Extra string
	// Main is the file that was named, or else the user's, which need not exist. It may be a managed file.
	Main    string
	IsNamed bool
	// Project is empty if there is none. Root is the folder that its files must stay in.
	Project, Root string
}

// UserFile returns where the user's own config is, or would be.
func UserFile() (string, error) {
	folder, err := os.UserConfigDir()
	return filepath.Join(folder, "mooring", FileName), err
}

// Find fails only if no file is named and the user has no config folder.
func Find(c Choice) (Places, error) {
	p := Places{Main: cmp.Or(c.File, c.UserFile), IsNamed: c.File != ""}
	if p.Main == "" {
		var err error
		if p.Main, err = UserFile(); err != nil {
			return p, err
		}
	}
	p.Main = absolute(p.Main)
	if system := systemFile(); mayExist(system) {
		p.System = system
	}
	if extra := os.Getenv(ManagedVariable); extra != "" && !sameFile(extra, p.System) {
		p.Extra = absolute(extra)
	}
	for _, managed := range []string{p.System, p.Extra} {
		if sameFile(managed, p.Main) { // By another path, it would include other files.
			p.Main = managed
		}
	}
	if !p.IsNamed && !c.NoProject {
		p = p.In(c.Folder)
	}
	return p, nil
}

// In returns the places of a caller in another folder. The project's file is the nearest from there up to
// the root of its repository. Outside a repository only the folder itself counts.
func (p Places) In(folder string) Places {
	p.Project, p.Root = "", ""
	folders := upToRoot(folder)
	for _, dir := range folders {
		path := filepath.Join(dir, FileName)
		if !mayExist(path) {
			continue
		}
		if !p.IsNamed && !sameFile(path, p.Main) && !sameFile(path, p.System) && !sameFile(path, p.Extra) {
			p.Project, p.Root = path, folders[len(folders)-1]
		}
		break
	}
	return p
}

// NewProjectFile returns where a folder's project has its file, or would get one.
func NewProjectFile(folder string) string {
	folders := upToRoot(folder)
	return cmp.Or(Places{}.In(folder).Project, filepath.Join(folders[len(folders)-1], FileName))
}

// upToRoot returns a folder and those above it in its repository.
func upToRoot(folder string) (folders []string) {
	start := absolute(folder)
	if resolved, err := filepath.EvalSymlinks(start); err == nil {
		start = resolved
	}
	for dir := start; ; dir = filepath.Dir(dir) {
		folders = append(folders, dir)
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return folders
		} else if dir == filepath.Dir(dir) {
			return folders[:1]
		}
	}
}

func absolute(path string) string {
	full, _ := filepath.Abs(path) // Without a working folder, reading the path says what is wrong.
	return cmp.Or(full, path)
}

// mayExist is true of a file that cannot be looked at, so that such a file is an error and is not passed over.
func mayExist(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, errNotAFolder)
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

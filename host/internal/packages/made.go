package packages

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// madeFiles are those that a server has made beside its own code, such as server-memory's graph.
type madeFiles struct {
	// The files lie in the folder code below dir. The server may have put links anywhere below dir.
	dir, code string
	// names are from the folder of the code, with slashes.
	names  []string
	newest time.Time
}

// findMade returns the regular files that isMade takes, but for code, which only the lock may supply.
func findMade(dir, code string, isMade func(name string, changed time.Time) bool) madeFiles {
	made := madeFiles{dir: dir, code: code}
	walkFiles(dir, code, func(name string, file fs.DirEntry) {
		const anyoneRuns = 0o111
		info, err := file.Info()
		if err == nil && !isCode(name) && info.Mode()&anyoneRuns == 0 && isMade(name, info.ModTime()) {
			if made.names = append(made.names, name); info.ModTime().After(made.newest) {
				made.newest = info.ModTime()
			}
		}
	})
	return made
}

func isCode(name string) bool {
	switch path.Ext(name) {
	case ".js", ".mjs", ".cjs", ".node", ".py", ".pyc", ".pyd", ".pth", ".so":
		return true
	}
	// A node_modules holds only packages, and a .bin only programs.
	folder := path.Base(path.Dir(name))
	return path.Base(name) == "package.json" || name == ".package-lock.json" ||
		folder == "node_modules" || folder == ".bin"
}

// shadowsCode reports whether Node.js would load a file of this name in place of one that a package has come with.
func shadowsCode(name string, shipped map[string]bool) bool {
	stem := strings.TrimSuffix(name, ".json")
	for ending := range strings.FieldsSeq("/package.json /index.js /index.json .node") {
		if shipped[name+ending] || shipped[stem+ending] {
			return true
		}
	}
	return shipped[name+".js"] || shipped[name+".json"]
}

// walkFiles visits each regular file in the folder code below dir, and follows no link out of dir.
func walkFiles(dir, code string, visit func(name string, file fs.DirEntry)) {
	root, err := openBelow(dir, code)
	if err != nil {
		return
	}
	defer root.Close()
	_ = fs.WalkDir(root.FS(), ".", func(name string, file fs.DirEntry, err error) error {
		if err == nil && file.Type().IsRegular() {
			visit(name, file)
		}
		return nil // A folder that cannot be read does not hide the others.
	})
}

func openBelow(dir, folder string) (*os.Root, error) {
	outer, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer outer.Close()
	return outer.OpenRoot(folder)
}

// copyInto leaves out each file in whose place the package has come with its own.
func (m madeFiles) copyInto(to *os.Root, shipped map[string]bool) error {
	from, err := openBelow(m.dir, m.code)
	if err != nil {
		return err
	}
	defer from.Close()
	for _, name := range m.names {
		if shipped[name] || shadowsCode(name, shipped) {
			continue
		}
		// A server that still runs may have removed a temporary file since it was found.
		if err := copyFile(from, to, filepath.FromSlash(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// copyFile keeps the file's time, and replaces the old one in one step.
func copyFile(from, to *os.Root, name string) error {
	source, err := from.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // It may have become a pipe.
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return err
	}
	partial := name + ".mooring-copy"
	if err := cmp.Or(to.MkdirAll(filepath.Dir(name), 0o700), to.RemoveAll(partial)); err != nil {
		return err
	}
	target, err := to.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	if err = cmp.Or(err, target.Sync(), target.Close(), to.Chtimes(partial, time.Time{}, info.ModTime())); err != nil {
		return errors.Join(err, to.Remove(partial))
	}
	return to.Rename(partial, name)
}

// below returns the paths in a folder that match a pattern. The folder's own name is no pattern.
func below(folder, pattern string) (paths []string) {
	if folder == "" {
		return nil
	}
	names, _ := fs.Glob(os.DirFS(folder), pattern)
	for _, name := range names {
		paths = append(paths, filepath.Join(folder, name))
	}
	return paths
}

// changedAt returns the zero time for a file that is missing.
func changedAt(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

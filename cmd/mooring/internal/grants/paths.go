package grants

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mooring/mooring/internal/fspath"
	"github.com/mooring/mooring/internal/secret/wellknown"
)

const (
	// onlyRead has the words in the name of a flag or a variable whose path the server has no need to change.
	onlyRead = "config cert key credential token identity executable browsers _home"
	// A server keeps its data in such files. It often needs their folder, for a journal or for a new copy.
	dataExtensions   = ".db .sqlite .sqlite3 .duckdb .json .jsonl .log"
	scriptExtensions = ".js .mjs .cjs .ts .py .rb .php .jar .dll"
	// systemFolders are readable in every sandbox.
	systemFolders = "/usr /bin /sbin /lib /lib64 /etc /opt /nix/store /snap /proc /sys /dev"
)

func isOneOf(item, list string) bool { return slices.Contains(strings.Fields(list), item) }

// addPaths adds the grants for the paths that the entry mentions.
func (e Entry) addPaths(read, write []string) (_, _ []string) {
	user := wellknown.OfUser()
	if e.NamesDir {
		write = append(write, Portable(e.Dir))
	}
	for _, m := range append(e.mentions(), e.browsers()...) {
		switch path, isWritten := grantFor(m, e.pathIn(m, user.Home), user); {
		case path == "":
		case isWritten && !fspath.WithinAny(path, user.Credentials()):
			write = append(write, Portable(path))
		default:
			read = append(read, Portable(path))
		}
	}
	if command := e.Words[0]; isOneOf(filepath.Ext(command), scriptExtensions) && filepath.IsAbs(command) {
		read = append(read, Portable(codeAround(command, user.Home)))
	}
	return read, write
}

// Unsaved returns the data files that the entry mentions and whose folders are too wide to grant unasked.
// A server that saves such a file by replacing it will fail.
func (e Entry) Unsaved() (paths []string) {
	user := wellknown.OfUser()
	for _, m := range e.mentions() {
		if path := e.pathIn(m, user.Home); m.isData(path) && !isNarrow(filepath.Dir(path), user) {
			paths = append(paths, Portable(path))
		}
	}
	return paths
}

func (m mention) isData(path string) bool {
	return isOneOf(filepath.Ext(path), dataExtensions) && !m.isNamed(onlyRead)
}

// isNarrow is false of a folder that many programs share, and of one with credentials.
func isNarrow(folder string, user wellknown.Folders) bool {
	isInIt := func(path string) bool { return fspath.Within(path, folder) }
	return !slices.ContainsFunc([]string{user.Home, user.Config, user.Data, user.Cache}, isInIt) &&
		!fspath.WithinAny(folder, user.Credentials())
}

// browsers returns the folder into which Playwright downloads, which the entry does not mention.
func (e Entry) browsers() []mention {
	if !strings.Contains(strings.Join(e.Words, " "), "playwright") {
		return nil
	}
	usual := filepath.Join(wellknown.OfUser().Cache, "ms-playwright")
	return []mention{{"browsers", cmp.Or(os.Getenv("PLAYWRIGHT_BROWSERS_PATH"), usual)}}
}

// pathIn returns "" for a value that is no path, and for one that starts at the project.
func (e Entry) pathIn(m mention, home string) string {
	path := m.value
	for _, scheme := range []string{"file://", "unix://", "sqlite:///"} {
		path = strings.TrimPrefix(path, scheme)
	}
	switch {
	case m.name == "path" || m.name == "home" || path == "":
		return ""
	case path == "~" || strings.HasPrefix(path, "~/"):
		return filepath.Join(home, path[1:])
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	case e.Dir == "":
		return ""
	}
	if _, err := os.Stat(filepath.Join(e.Dir, path)); err != nil && !strings.HasPrefix(path, "./") {
		return ""
	}
	return filepath.Join(e.Dir, path)
}

// grantFor returns what to grant for a path, or "".
func grantFor(m mention, path string, user wellknown.Folders) (grant string, isWritten bool) {
	info, err := os.Stat(path)
	folder := filepath.Dir(path)
	_, folderErr := os.Stat(folder)
	switch {
	case path == "" || fspath.WithinAny(path, strings.Fields(systemFolders)) && !m.isData(path):
		return "", false
	case m.isData(path) && folderErr == nil && isNarrow(folder, user) && (err != nil || !info.IsDir()):
		return folder, true
	case err != nil:
		return "", false
	case info.IsDir(), info.Mode().Type() == fs.ModeSocket, m.isData(path):
		return path, !m.isNamed(onlyRead)
	case isOneOf(filepath.Ext(path), scriptExtensions):
		return codeAround(path, user.Home), false
	}
	return path, false
}

// codeAround returns the folder with the code that a script loads, or the script alone if that would be the home.
func codeAround(script, home string) string {
	if before, _, isInPackage := strings.Cut(script, "/node_modules/"); isInPackage {
		return before + "/node_modules"
	}
	for folder := filepath.Dir(script); folder != "/" && !fspath.Within(home, folder); folder = filepath.Dir(folder) {
		for marker := range strings.FieldsSeq("package.json pyproject.toml setup.py Gemfile composer.json") {
			if _, err := os.Stat(filepath.Join(folder, marker)); err == nil {
				return folder
			}
		}
	}
	if fspath.Within(home, filepath.Dir(script)) {
		return script
	}
	return filepath.Dir(script)
}

// Portable spells an absolute path in the home folder with a ~.
func Portable(path string) string {
	home, err := os.UserHomeDir()
	if err != nil || home == "/" || !fspath.Within(path, home) {
		return path
	}
	rest, _ := filepath.Rel(home, path)
	return filepath.Join("~", rest)
}

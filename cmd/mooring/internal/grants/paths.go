package grants

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mooring/mooring/internal/fspath"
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
	home, _ := os.UserHomeDir()
	if e.NamesDir {
		write = append(write, Portable(e.Dir))
	}
	for _, m := range append(e.mentions(), e.browsers()...) {
		switch path, isWritten := grantFor(m, e.pathIn(m, home), home); {
		case path == "":
		case isWritten:
			write = append(write, Portable(path))
		default:
			read = append(read, Portable(path))
		}
	}
	if command := e.Words[0]; isOneOf(filepath.Ext(command), scriptExtensions) && filepath.IsAbs(command) {
		read = append(read, Portable(codeAround(command, home)))
	}
	return read, write
}

// browsers returns the folder into which Playwright downloads, which the entry does not mention.
func (e Entry) browsers() []mention {
	if !strings.Contains(strings.Join(e.Words, " "), "playwright") {
		return nil
	}
	cache, _ := os.UserCacheDir()
	return []mention{{"browsers", cmp.Or(os.Getenv("PLAYWRIGHT_BROWSERS_PATH"), filepath.Join(cache, "ms-playwright"))}}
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

// grantFor returns what to grant for a path, or "". The whole home folder is granted only if it is the path itself.
func grantFor(m mention, path, home string) (grant string, isWritten bool) {
	info, err := os.Stat(path)
	folder, extension := filepath.Dir(path), filepath.Ext(path)
	_, folderErr := os.Stat(folder)
	isData := isOneOf(extension, dataExtensions) && !m.isNamed(onlyRead)
	switch {
	case path == "" || fspath.WithinAny(path, strings.Fields(systemFolders)) && !isData:
		return "", false
	case isData && folderErr == nil && !fspath.Within(home, folder) && (err != nil || !info.IsDir()):
		return folder, true
	case err != nil:
		return "", false
	case info.IsDir(), info.Mode().Type() == fs.ModeSocket, isData:
		return path, !m.isNamed(onlyRead)
	case isOneOf(extension, scriptExtensions):
		return codeAround(path, home), false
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

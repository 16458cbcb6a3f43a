package formats

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mooring/mooring/internal/text/lazyregexp"
)

// isAt reports whether an absolute path ends in one of the places.
func isAt(path string, places ...string) bool {
	path = filepath.ToSlash(path)
	return slices.ContainsFunc(places, func(place string) bool { return strings.HasSuffix(path, "/"+place) })
}

// workspace returns the folder that holds .vscode and the like, if dir is in one, and otherwise dir.
func workspace(dir, ownFolder string) string {
	folders := strings.Fields(".vscode .cursor .claude .codex .gemini .roo .kiro .kilocode .amazonq .windsurf")
	name, parent := filepath.Base(dir), filepath.Dir(dir)
	parentName := filepath.Base(parent)
	switch {
	case name == ownFolder, slices.Contains(folders, name):
		return parent
	case parentName == ownFolder, name == "settings" && slices.Contains(folders, parentName):
		return filepath.Dir(parent)
	}
	return dir
}

// userFileOfVSCode matches the file of the default profile and of any other, also in Insiders.
var userFileOfVSCode = lazyregexp.New(`/Code( - Insiders)?/User/(profiles/.+/)?mcp\.json$`)

// isInUsersFolder knows the files whose owners let a variable say where the user's settings are.
func isInUsersFolder(path string) bool {
	home, _ := os.UserHomeDir()
	below := func(variable, otherwise, folder string) string {
		if base := cmp.Or(os.Getenv(variable), otherwise); base != "" {
			return filepath.Join(base, folder)
		}
		return ""
	}
	var folder string
	switch filepath.Base(path) {
	case ".config.json":
		folder = below("CLAUDE_CONFIG_DIR", "", "")
	case "config.toml":
		folder = below("CODEX_HOME", filepath.Join(home, ".codex"), "")
	case "settings.json":
		folder = below("GEMINI_CLI_HOME", home, ".gemini")
	case "config.json", "opencode.json", "opencode.jsonc":
		folder = below("XDG_CONFIG_HOME", filepath.Join(home, ".config"), "opencode")
	}
	return isSameFolder(folder, filepath.Dir(path))
}

func isSameFolder(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// isUserLevel reports whether a file is the one that its owner reads for every project.
func isUserLevel(path string) bool {
	if isAt(path, ".claude.json", ".claude/.config.json") ||
		userFileOfVSCode().MatchString(filepath.ToSlash(path)) || isInUsersFolder(path) {
		return true
	}
	if !isAt(path, ".codex/config.toml", ".cursor/mcp.json", ".gemini/settings.json") {
		return false
	}
	home, _ := os.UserHomeDir()
	return isSameFolder(home, filepath.Dir(filepath.Dir(path)))
}

func isRegularFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

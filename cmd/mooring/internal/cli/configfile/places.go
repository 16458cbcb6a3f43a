package configfile

import (
	"os"
	"path/filepath"
	"slices"
)

// Other programs keep their servers in these files.
var (
	othersInProject = []string{
		".mcp.json", ".vscode/mcp.json", ".cursor/mcp.json", ".roo/mcp.json", ".gemini/settings.json",
		".codex/config.toml", ".kiro/settings/mcp.json", "opencode.json", "opencode.jsonc", "crush.json",
	}
	othersInHome = []string{
		".hermes/config.yaml", ".codex/config.toml", ".claude.json", ".cursor/mcp.json", ".gemini/settings.json",
		".kiro/settings/mcp.json", ".config/opencode/opencode.json", ".config/goose/config.yaml",
		".continue/config.yaml",
	}
	othersInConfigFolder = []string{"Claude/claude_desktop_config.json", "Code/User/mcp.json"}
)

// otherConfigs returns the files of other programs that exist here.
func otherConfigs() []string {
	paths := slices.Clone(othersInProject)
	if home, err := os.UserHomeDir(); err == nil {
		for _, path := range othersInHome {
			paths = append(paths, filepath.Join(home, path))
		}
	}
	if folder, err := os.UserConfigDir(); err == nil {
		for _, path := range othersInConfigFolder {
			paths = append(paths, filepath.Join(folder, path))
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !exists(path) })
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// SameFile reports whether two paths lead to one file that exists.
func SameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
